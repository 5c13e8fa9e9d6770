import { aiSdk } from "../../sdks/ai-sdk.js";
import { axios } from "../../sdks/http.js";
import { langchain } from "../../sdks/langchain.js";
import {
  chainedCall,
  closest,
  descendants,
  isCall,
  isFunction,
  lastName,
  type Node,
  ownCode,
  wrapped,
} from "../../analysis/ast.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { optionOf } from "../../analysis/calls/options.js";
import { isReference, readsOf, variableOf } from "../../analysis/files/source-file.js";
import type { Project } from "../../analysis/project.js";
import { resolve } from "../../analysis/values/resolve.js";
import { callsOf } from "../../analysis/values/uses.js";
import { externalsIn } from "../../analysis/values/value.js";
import { Unsafe } from "../edit.js";
import { checkRunnable } from "./chains.js";

/** Methods that exist only on the SDK's own promise or stream helper, and so have to move with the call. */
const SDK_METHODS = /^(withResponse|asResponse|withRawResponse|final[A-Z]\w*)$/;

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

/** Whether an AI SDK call can run tools, and so take several steps. */
export function runsTools(project: Project, call: LlmCall): boolean {
  return (
    call.sdk === aiSdk &&
    ["tools", "stopWhen", "maxSteps"].some(
      (name) => optionOf(project, call.node.arguments[0], name).length > 0,
    )
  );
}

function usesSdkPromiseLater(project: Project, node: Node): boolean {
  const { parent } = wrapped(node);
  const fn = closest(node, isFunction);
  const isReturned = parent?.type === "ReturnStatement" || parent === fn;
  if (
    isReturned &&
    fn &&
    !fn.async &&
    fn.returnType &&
    descendants(fn.returnType).some((part) => part.type === "Identifier" && /.Promise$/.test(part.name))
  )
    return true;
  const variable = parent?.type === "VariableDeclarator" ? variableOf(parent.id) : undefined;
  const uses = variable ? readsOf(variable) : isReturned && fn ? callsOf(project, fn) : [];
  return uses.some((use) => SDK_METHODS.test(lastName(chainedCall(use)?.callee ?? node)));
}

function hasCallback({ node: call }: LlmCall): boolean {
  const isHandler = (node: Node): boolean =>
    isFunction(node) && (node.parent.type === "Property" || node.parent === call);
  return call.arguments.some((argument) =>
    descendants(argument, (node) => !isFunction(node) && !isCall(node)).some(isHandler),
  );
}

function readsOneShotBody(project: Project, call: LlmCall): boolean {
  return call.node.arguments.flatMap(ownCode).some((node) => {
    if (node.type === "Property" && lastName(node.key) === "duplex") return true;
    const holder = node.parent!;
    const isUpload =
      holder.type === "Property"
        ? holder.value === node && /^(file|image|mask|body|data)$/.test(lastName(holder.key))
        : holder === call.node && call.sdk === axios;
    return (
      isUpload &&
      isReference(node) &&
      externalsIn(resolve(project, node)).some(
        ({ module, path }) =>
          /(createReadStream|Readable\w*(\.\w+)?)\(\)$/.test(path) ||
          (module === "form-data" && path === "()"),
      )
    );
  });
}

/** The expression to move into the policy. Throws when repeating it could do harm. */
export function expressionToWrap(project: Project, call: LlmCall, isIterated = false): Node {
  if (call.shape === "agent" || runsTools(project, call))
    throw new Unsafe("it runs tools, and a retry of the whole call would run them again");
  if (call.shape === "quiet-stream") throw new Unsafe("its errors arrive inside the stream, past a policy");
  if (call.sdk === langchain) checkRunnable(project, call);
  if (hasCallback(call)) throw new Unsafe("it has a callback, whose effects a retry would repeat");
  if (readsOneShotBody(project, call)) throw new Unsafe("it uploads a stream, which can be read only once");

  const next = chainedCall(call.node);
  const node = next && SDK_METHODS.test(lastName(next.callee)) ? next : call.node;
  if (call.shape === "helper" && node === call.node && !isIterated)
    throw new Unsafe("it returns a stream helper at once and fails later, past a policy");
  if (usesSdkPromiseLater(project, node))
    throw new Unsafe("methods of the SDK's own promise are used on its result");
  const isOptional = node.parent!.type === "ChainExpression";
  if (isOptional ? !isAwaited(node) : wrapped(chainedCall(node) ?? node).type === "ChainExpression")
    throw new Unsafe("it is part of an optional chain");
  return isOptional ? node.parent! : node;
}
