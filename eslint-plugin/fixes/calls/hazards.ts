import {
  callOf,
  chainedCall,
  closest,
  descendants,
  type FunctionNode,
  isCall,
  isFunction,
  keyOf,
  lastName,
  type Node,
  propertyOf,
  wrapped,
} from "../../analysis/ast.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { sdkRetriesOf } from "../../analysis/calls/sdk-retries.js";
import { isSwitchedOn, returnsFailures } from "../../analysis/calls/settings.js";
import { hasRunnableTools } from "../../analysis/calls/runnable-tools.js";
import { runsTools } from "../../analysis/calls/tools.js";
import { fileOf, readsOf, variableOf } from "../../analysis/files/source-file.js";
import type { Project } from "../../analysis/project.js";
import { isGuess, isSet, optionOf } from "../../analysis/values/options.js";
import { functionUsesElsewhere } from "../../analysis/values/importers.js";
import { resolve } from "../../analysis/values/resolve.js";
import { callsOf } from "../../analysis/values/uses.js";
import type { Draft } from "../draft.js";
import { Unsafe } from "../edit.js";
import { checkRunnable } from "./chains.js";
import { checkCallableTools, MAY_RUN_TOOLS, RUNS_TOOLS } from "./tools.js";
import { checkUpload } from "./uploads.js";

/** Methods that exist only on the SDK's own promise or stream helper, and so have to move with the call. */
const SDK_METHODS = /^(withResponse|asResponse|withRawResponse|final[A-Z]\w*)$/;

/** Options that are functions, but are asked for a value and do nothing. */
const ONLY_COMPUTES = /^(validateStatus|paramsSerializer)$/;
/** Hooks that are looked for by name too, since they may be added to the options later. */
const HOOKS = [
  "onStart",
  "onStepStart",
  "onStepFinish",
  "onFinish",
  "prepareStep",
  "onUploadProgress",
  "hooks",
];

/** Where ky, got and ofetch take code that runs for each request. */
const CLIENT_HOOKS = ["hooks", "onResponse", "onResponseError", "onRequestError"];

export function isAwaited(node: Node): boolean {
  let self = wrapped(node);
  for (
    let next = chainedCall(self);
    next && /^(then|catch|finally)$/.test(lastName(next.callee));
    next = chainedCall(self)
  )
    self = next;
  return /^(AwaitExpression|ReturnStatement|ArrowFunctionExpression)$/.test(self.parent!.type);
}

function isSdkMethod({ sdk }: LlmCall, name: string): boolean {
  return (sdk.promiseMethods ?? SDK_METHODS).test(name);
}

/** The calls of a function in any file. Those of an async one do not matter, since it makes a promise of its own. */
function callsAnywhere(project: Project, fn: FunctionNode): Node[] {
  if (fn.async) return [];
  return [
    ...callsOf(project, fn),
    ...functionUsesElsewhere(project.searcher, fn).flatMap((use) => callOf(use) ?? []),
  ];
}

/** Whether the SDK's own promise is needed: for one of its methods, or to suit a function's declared type. */
function usesSdkPromiseLater(project: Project, call: LlmCall, node: Node): boolean {
  const { parent } = wrapped(node);
  const fn = closest(node, isFunction);
  const isReturned = parent?.type === "ReturnStatement" || parent === fn;
  const type = isReturned && !fn?.async && fn?.returnType;
  if (type && descendants(type).some((part) => /.Promise$/.test(lastName(part)))) return true;
  const variable = parent?.type === "VariableDeclarator" ? variableOf(parent.id) : undefined;
  const uses = variable ? readsOf(variable) : isReturned && fn ? callsAnywhere(project, fn) : [];
  return [node, ...uses].some((use) => isSdkMethod(call, lastName(wrapped(use).parent!)));
}

function hasCallback(project: Project, { node: call }: LlmCall): boolean {
  const isHandler = (node: Node): boolean =>
    isFunction(node) &&
    (node.parent === call ||
      (node.parent.type === "Property" && !ONLY_COMPUTES.test(keyOf(node.parent) ?? "")));
  const isHook = (part: Node): boolean => /^(experimental_)?on[A-Z]/.test(keyOf(part) ?? "");
  const objects = call.arguments
    .flatMap((argument) => resolve(project, argument))
    .flatMap((value) => (value.kind === "object" ? value.node : []));
  return (
    [...call.arguments, ...objects].some((argument) =>
      descendants(argument, (node) => !isFunction(node) && !isCall(node)).some(isHandler),
    ) ||
    objects.some(({ properties }) => properties.some(isHook)) ||
    call.arguments.some((argument) => HOOKS.some((name) => isSet(project, argument, name)))
  );
}

/** An interceptor may retry, act or hide the status, and `validateStatus` may let a failure pass for an answer. */
function checkInterceptors(draft: Draft, { node, origins }: LlmCall): void {
  const { project } = draft.analysis;
  const files = new Set([project.file, ...origins.map(fileOf)]);
  if (
    [...files].some((file) =>
      file.membersNamed("interceptors").some(({ parent }) => keyOf(parent) === "response"),
    )
  )
    draft.check(
      "its response interceptors neither retry nor replace the error, and may run for each attempt",
    );
  const acceptsAll = [...node.arguments, ...origins.flatMap((origin) => origin.arguments)]
    .map((options) => propertyOf(options, "validateStatus")?.value)
    .some((test) => (isFunction(test) ? !test.params.length : test?.type === "Literal"));
  if (acceptsAll) draft.check("`validateStatus` rejects a 429 and a 5xx, or nothing will be retried");
}

function checkObstacles(draft: Draft, { sdk, node }: LlmCall): void {
  const { project } = draft.analysis;
  for (const { argument, option, reason, isCommon } of sdk.obstacles ?? []) {
    const given = node.arguments[argument];
    if (given && isSwitchedOn(project, given, option)) throw new Unsafe(reason);
    if (isCommon && isGuess(optionOf(project, given, option), option))
      draft.check(`it is not given \`${option}\``);
  }
}

/** An SDK that retries takes this risk already. For one that sends once, the edit would bring it in. */
export function jobChecks(project: Project, call: LlmCall): string[] {
  return call.sdk.jobs?.test(call.method) && sdkRetriesOf(project, call).attempts === 1
    ? ["it may be done twice, if a request fails after the provider has acted on it"]
    : [];
}

/** Grades a wrap by what repeating the whole call would repeat besides its request. */
function checkRepeatable(draft: Draft, call: LlmCall): void {
  const { project } = draft.analysis;
  const { sdk, shape, method, isChain, origins } = call;
  if (shape === "agent" || runsTools(project, call))
    throw new Unsafe(hasRunnableTools(project, call) ? RUNS_TOOLS : MAY_RUN_TOOLS);
  if (sdk.noWrap) throw new Unsafe(sdk.noWrap);
  if (sdk.keepsFailures && returnsFailures(project, call))
    throw new Unsafe(
      `with \`${sdk.keepsFailures.option}\` it returns a failure, which a policy could take for an answer`,
    );
  if (shape === "quiet-stream") throw new Unsafe("its errors arrive inside the stream, past a policy");
  checkObstacles(draft, call);
  draft.check(...jobChecks(project, call));
  checkCallableTools(draft, call);
  if (sdk.isRunnable) checkRunnable(project, call);
  if (hasCallback(project, call)) throw new Unsafe("it has a callback, whose effects a retry would repeat");
  checkUpload(draft, call);
  if (sdk.http?.hasInterceptors) checkInterceptors(draft, call);
  if (
    sdk.http &&
    origins.some(({ arguments: [settings] }) => CLIENT_HOOKS.some((name) => isSet(project, settings, name)))
  )
    draft.check("its client's hooks neither retry nor replace the error, and may run for each attempt");
  if (sdk.timeoutSpansRetries && isSet(project, call.node.arguments[sdk.options?.argument ?? 1], "timeout"))
    draft.check("its timeout may hold for each attempt, and no longer for all together");
  if (sdk.batches?.test(method) || (isChain && new Set(origins).size > 1))
    draft.check("it makes few requests, since a retry of the whole sends them all again");
}

/** The expression to move into the policy. Throws when repeating it would do harm. */
export function expressionToWrap(draft: Draft, call: LlmCall, isIterated = false): Node {
  const { project } = draft.analysis;
  checkRepeatable(draft, call);
  const next = chainedCall(call.node);
  const node = next && isSdkMethod(call, lastName(next.callee)) ? next : call.node;
  if (call.shape === "helper" && node === call.node && !isIterated)
    throw new Unsafe("it returns a stream helper at once and fails later, past a policy");
  if (usesSdkPromiseLater(project, call, node))
    throw new Unsafe("methods of the SDK's own promise are used on its result");
  const isOptional = node.parent!.type === "ChainExpression";
  if (isOptional ? !isAwaited(node) : wrapped(chainedCall(node) ?? node).type === "ChainExpression")
    throw new Unsafe("it is part of an optional chain");
  return isOptional ? node.parent! : node;
}
