import { RETURNS_EARLY } from "../../sdks/tools.js";
import {
  callOf,
  closest,
  type FunctionNode,
  isCall,
  isFunction,
  keyOf,
  type Node,
  ownCode,
  propertyOf,
  returnsOf,
  unwrap,
  wrapped,
} from "../ast.js";
import type { LlmCall } from "../calls/llm-call.js";
import { llmCallOf } from "../calls/recognise.js";
import { readsOf, variableOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import { functionWritten } from "./context.js";

// Some calls return before their work is done. A retry sees their failures only if it reads the result too.

/** What becomes of such a result in one place where it is used. */
interface Fate {
  /** `read`: its end is waited for. `returned`: it leaves the function unread. */
  ending: "read" | "returned" | "dropped" | "unknown";
  /** The last part of it that was taken, such as `textStream`. */
  part?: string;
}

/** Parts of a result that pass the stream on without waiting for it. */
const PASSES_ON = /^(stream|(full|text|element|partial\w+)Stream|to\w*(Stream|StreamResponse))$/;
/** Methods that add a listener, and give the helper back. */
const LISTENS = /^(on|once)$/;
/** Streams of the answer alone, which leave out tool calls and errors. */
const ANSWER_ONLY = /^(text|element|partial\w+)Stream$/;
const MAX_STEPS = 12;

/** The code of the call's `stream` option, which in a framework may turn a stream on or off. */
function streamOptionOf({ node }: LlmCall): Node | undefined {
  return node.arguments.map((options) => propertyOf(options, "stream")?.value).find(Boolean);
}

/** Whether the call may give its result while the model is still answering. */
export function returnsEarly(call: LlmCall): boolean {
  const { shape, method } = call;
  if (shape === "agent" && RETURNS_EARLY.test(method)) return true;
  const option = streamOptionOf(call);
  if (option) return option.type !== "Literal" || option.value !== false;
  return shape !== "agent" && shape !== "promise";
}

/** Whether it certainly does not wait for the response to begin. A runnable's `stream` waits for a first chunk. */
function returnsAtOnce(call: LlmCall): boolean {
  const { shape, sdk, method } = call;
  if (shape === "agent") return RETURNS_EARLY.test(method) && !sdk.isRunnable;
  return shape === "helper" || (shape === "quiet-stream" && !streamOptionOf(call));
}

function fatesOfBinding(binding: Node, part: string | undefined, steps: number): Fate[] {
  if (binding.type === "ObjectPattern") {
    return binding.properties.flatMap((field) =>
      field.type === "Property" ? fatesOfBinding(field.value, keyOf(field), steps) : { ending: "unknown" },
    );
  }
  const variable = variableOf(binding);
  if (!variable) return [{ ending: "unknown" }];
  const fn = closest(binding, isFunction);
  return readsOf(variable).flatMap((read) =>
    closest(read, isFunction) === fn ? fatesOf(read, part, steps) : { ending: "unknown" },
  );
}

function fatesOf(node: Node, part?: string, steps = 0): Fate[] {
  const self = wrapped(node);
  const parent = self.parent!;
  const isPromise = part !== undefined && !PASSES_ON.test(part);
  if (steps > MAX_STEPS) return [{ ending: "unknown" }];
  switch (parent.type) {
    case "AwaitExpression":
      return isPromise ? [{ ending: "read" }] : fatesOf(parent, part, steps + 1);
    case "ReturnStatement":
    case "ArrowFunctionExpression":
      return [{ ending: isPromise ? "read" : "returned", part }];
    case "ForOfStatement":
      return [{ ending: "read" }];
    case "ExpressionStatement":
      return [{ ending: part ? "unknown" : "dropped" }];
    case "VariableDeclarator":
      return fatesOfBinding(parent.id, part, steps + 1);
    case "MemberExpression": {
      const name = keyOf(parent);
      if (name === undefined || (part && !isPromise)) return [{ ending: "unknown" }];
      return fatesOf(callOf(parent) ?? parent, LISTENS.test(name) ? part : name, steps + 1);
    }
    default:
      return [{ ending: "unknown" }];
  }
}

/** Whether the function that makes the call waits for its end. */
export function isReadInPlace({ node }: LlmCall): boolean {
  return fatesOf(node).some(({ ending }) => ending === "read");
}

/** The function that makes the callback's result: itself, or the one to which it leaves everything. */
function producerOf(callback: FunctionNode): FunctionNode {
  const [returned, other] = returnsOf(callback).map(unwrap);
  const value = returned?.type === "AwaitExpression" ? unwrap(returned.argument) : returned;
  return (!other && isCall(value) && functionWritten(value.callee)) || callback;
}

/** The calls to a model that are written in a function itself, and not in a function inside it. */
export function llmCallsIn(project: Project, fn: FunctionNode): LlmCall[] {
  return project.once(llmCallsIn, fn, [], [], () =>
    ownCode(fn.body)
      .filter(isCall)
      .flatMap((call) => llmCallOf(project, call) ?? []),
  );
}

/** A stream that a callback returns before anything has waited for it. */
export interface UnreadStream {
  call: LlmCall;
  /** The name of the part that is returned, if that leaves out tool calls and errors. */
  answerOnly?: string;
}

export function unreadStreamOf(project: Project, callback: FunctionNode): UnreadStream | undefined {
  return project.once(unreadStreamOf, callback, undefined, undefined, () => {
    for (const call of llmCallsIn(project, producerOf(callback)).filter(returnsAtOnce)) {
      const fates = fatesOf(call.node).filter(({ ending }) => ending !== "dropped");
      if (!fates.length || fates.some(({ ending }) => ending !== "returned")) continue;
      // Other frameworks have parts of these names, which have not been seen to hide errors.
      const isAnswerOnly =
        call.sdk.takesModelObject && fates.every(({ part = "" }) => ANSWER_ONLY.test(part));
      return { call, answerOnly: isAnswerOnly ? fates[0]!.part : undefined };
    }
    return undefined;
  });
}
