import { lastName, type Node, unwrap, wrapped } from "../../analysis/ast.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";

// The names to try, in order, for a part of a call that is evaluated ahead of it.

const RESERVED = /^(default|function|class|new|in|delete|case|package|interface|static|private|public)$/;
const SAYS_NOTHING = /^(.{1,4}|result|response|completion|client)$/;

const canName = (name: string): boolean => /^[a-z]\w*$/.test(name) && !RESERVED.test(name);

/** `summary` in `const summary = await call()`. */
export function resultName(call: Node): string | undefined {
  const { parent } = wrapped(call);
  const holder = parent?.type === "AwaitExpression" ? wrapped(parent).parent : parent;
  const name = holder?.type === "VariableDeclarator" ? lastName(holder.id) : "";
  return canName(name) && !SAYS_NOTHING.test(name)
    ? name.replace(/(Res|Result|Response|Promise)$/, "")
    : undefined;
}

/** `request`, then `summaryRequest`, then `llmRequest`. `words` may be in snake case. */
export function namesFor(call: LlmCall, words: string): string[] {
  const camel = words.replace(/[\W_]+(\w)/g, (_, letter: string) => letter.toUpperCase());
  const noun = canName(camel) ? camel : "value";
  const prefixed = (prefix: string): string => prefix + noun[0]!.toUpperCase() + noun.slice(1);
  const result = resultName(call.node);
  return [noun, ...(result ? [prefixed(result)] : []), prefixed("llm")];
}

function nounFor({ sdk }: LlmCall, argument: Node, index: number): string {
  if (argument.type === "NewExpression" && lastName(argument.callee).endsWith("Command")) return "command";
  if (sdk.takesModelFirst) return ["model", "request"][index] ?? "options";
  if (!sdk.http) return index > 0 && index === sdk.options?.argument ? "options" : "request";
  if (index === 0 && unwrap(argument).type !== "ObjectExpression") return "url";
  return index > 1 ? "options" : "request";
}

export function namesForArgument(call: LlmCall, argument: Node, index: number): string[] {
  return namesFor(call, nounFor(call, argument, index));
}

/** A field keeps its own name: `api` for `this.#api`. */
export function namesForClient(call: LlmCall, client: Node): string[] {
  const field = client.type === "MemberExpression" ? lastName(client).replace(/^[#_]/, "") : "";
  const kind = call.sdk.clientIsModel ? "model" : "client";
  return [
    ...(canName(field) && field.length > 1 ? [field] : []),
    ...namesFor(call, call.isChain ? "chain" : kind),
  ];
}
