import { SDKS } from "../../sdks/index.js";
import { teamCall } from "../../sdks/others.js";
import type { Sdk } from "../../sdks/sdk.js";
import { type Call, dottedName, lastName, type Node, propertyOf, receiverOf, unwrap } from "../ast.js";
import type { Project } from "../project.js";
import { isGuess, optionOf } from "../values/options.js";
import { originOf } from "../values/origin.js";
import { resolve } from "../values/resolve.js";
import { textsIn } from "../values/text.js";
import { type External, externalsIn, isOpaque } from "../values/value.js";
import { assemble } from "./assembly.js";
import { mayBeLlmCall } from "./candidates.js";
import { inferenceRequest } from "./http.js";
import { langchainCall } from "./langchain.js";
import type { LlmCall } from "./llm-call.js";
import { asReleased } from "./releases.js";
import { argumentsBehind } from "./settings.js";

const MOCK_MODULES = /^(ai\/test|@langchain\/core\/(utils\/)?testing)$/;

/** Whether a callee is one of the functions that a setting lists, as "name" or as "object.name". */
export function isListed(names: readonly string[], callee: Node): boolean {
  if (!names.length) return false;
  const written = `.${dottedName(callee)}`;
  return names.some((name) => written.endsWith(`.${name}`) || originOf(unwrap(callee)).name === name);
}

function methodOn(sdk: Sdk, { module, path }: External): string | undefined {
  if (!sdk.modules.test(module)) return undefined;
  return Object.keys(sdk.methods).find((method) => {
    if (!method) return sdk.client.test(path);
    if (path === method) return sdk.client.test("");
    return path.endsWith(`.${method}`) && sdk.client.test(path.slice(0, -method.length - 1));
  });
}

function tracedCall(node: Call, callees: External[]): LlmCall | undefined {
  const matches = callees.flatMap((callee) =>
    SDKS.flatMap((sdk) => {
      const method = sdk.isRunnable ? undefined : methodOn(sdk, callee);
      return method !== undefined ? [{ sdk, method, callee }] : [];
    }),
  );
  const [first] = matches;
  if (!first) return undefined;
  const { sdk, method } = first;
  return {
    node,
    sdk,
    method,
    shape: sdk.methods[method]!,
    origins: matches.flatMap(({ callee }) => callee.calls),
  };
}

/** A call on a client that a platform hands in, known by how the client is spelled or by its model's id. */
function callBySpelling(project: Project, node: Call, callees: External[]): LlmCall | undefined {
  const method = lastName(node.callee);
  const receiver = receiverOf(node);
  if (!receiver || !callees.length) return undefined;
  const origins = callees.flatMap(({ calls }) => calls);
  const spellings = [
    dottedName(receiver),
    ...callees.map(({ path }) => path.slice(0, -method.length - 1)),
    ...callees.flatMap(({ path, calls }) =>
      path.endsWith(`().${method}`) ? calls.slice(-1).map(({ callee }) => `${dottedName(callee)}()`) : [],
    ),
  ];
  const sdk = SDKS.find(
    ({ methods, spelling, modelIds }) =>
      Object.hasOwn(methods, method) &&
      (spellings.some((written) => spelling?.test(written)) ||
        (modelIds && textsIn(resolve(project, node.arguments[0])).some((id) => modelIds.test(id)))),
  );
  return sdk && { node, sdk, method, shape: sdk.methods[method]!, origins };
}

/** A call on a client that nobody can trace, known by a method path and arguments that only an SDK has. */
function callBySignature(project: Project, node: Call): LlmCall | undefined {
  const written = dottedName(node.callee);
  const has = (field: string): boolean =>
    resolve(project, node.arguments[0]).some(
      (value) => value.kind === "object" && propertyOf(value.node, field),
    );
  for (const sdk of SDKS) {
    for (const [method, fields] of Object.entries(sdk.signatures ?? {})) {
      if (!written.endsWith(`.${method}`) || !fields.every(has)) continue;
      const named = { ...sdk, name: sdk.untracedName ?? sdk.name };
      return { node, sdk: named, method, shape: sdk.methods[method]!, origins: [] };
    }
  }
  return undefined;
}

/** A method that sends commands of any kind is inference only with certain ones. */
function lacksCommand(project: Project, { node, method, sdk: { commands, modules } }: LlmCall): boolean {
  return (
    commands?.method === method &&
    !externalsIn(resolve(project, node.arguments[0])).some(
      ({ module, path }) => modules.test(module) && commands.classes.test(path),
    )
  );
}

function hasMockModel(project: Project, call: LlmCall): boolean {
  const models = argumentsBehind(call)
    .flatMap((options) => optionOf(project, options, "model"))
    .filter((model) => !isGuess([model], "model"));
  return (
    models.length > 0 && models.every((model) => model.kind === "external" && MOCK_MODULES.test(model.module))
  );
}

function recognise(project: Project, node: Call): LlmCall | undefined {
  const callees = resolve(project, node.callee);
  const call =
    tracedCall(node, externalsIn(callees)) ??
    langchainCall(project, node, resolve(project, receiverOf(node))) ??
    inferenceRequest(project, node) ??
    callBySpelling(project, node, externalsIn(callees)) ??
    (callees.every(isOpaque) ? callBySignature(project, node) : undefined);
  const assembled = call && !lacksCommand(project, call) && assemble(project, call);
  return assembled && !hasMockModel(project, assembled) ? asReleased(project, assembled) : undefined;
}

export function llmCallOf(project: Project, node: Call): LlmCall | undefined {
  if (isListed(project.settings.calls, node.callee))
    return { node, sdk: teamCall, method: "", shape: "promise", origins: [] };
  if (!mayBeLlmCall(node)) return undefined;
  return project.once(llmCallOf, node, undefined, undefined, () => recognise(project, node));
}
