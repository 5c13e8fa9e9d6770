import { chainedCall, descendants, isCall, lastName, type Node, wrapped } from "../ast.js";
import type { LlmCall } from "../calls/llm-call.js";
import { llmCallOf } from "../calls/recognise.js";
import { readsOf, variableOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import { resolve } from "../values/resolve.js";
import { functionsIn } from "../values/value.js";
import { isLogging } from "./logging.js";

/** The project's own functions are followed this many calls deep. */
export const MAX_REACH = 4;

/** Functions whose promise fails when one that they are given does. */
const PASSES_FAILURES_ON = /^(all|race)$|timeout|deadline/i;

/** Whether a promise is waited for, so that its failure is seen. It is followed through one variable. */
export function isConsumed(promise: Node, followsVariable = true): boolean {
  const self = wrapped(promise);
  const parent = self.parent!;
  const next = chainedCall(promise);
  if (next) {
    const method = lastName(next.callee);
    return (
      /^(then|catch)$/.test(method) ||
      (/^(withResponse|asResponse|json|text|final\w+)$/.test(method) && isConsumed(next, followsVariable))
    );
  }
  switch (parent.type) {
    case "AwaitExpression":
    case "ArrowFunctionExpression":
      return true;
    case "YieldExpression":
      return parent.delegate;
    case "ForOfStatement":
      return parent.await;
    case "ConditionalExpression":
      return parent.test !== self && isConsumed(parent, followsVariable);
    case "ArrayExpression":
      return isCall(parent.parent) && isConsumed(parent.parent, followsVariable);
    case "CallExpression":
      return (
        parent.arguments[0] === self &&
        PASSES_FAILURES_ON.test(lastName(parent.callee)) &&
        isConsumed(parent, followsVariable)
      );
    case "VariableDeclarator": {
      const variable = followsVariable ? variableOf(parent.id) : undefined;
      const isAwaited = (read: Node): boolean =>
        read.parent!.type !== "ArrowFunctionExpression" && !chainedCall(read) && isConsumed(read, false);
      return variable !== undefined && readsOf(variable).some(isAwaited);
    }
    default:
      return false;
  }
}

export function isConsumedOrReturned(promise: Node): boolean {
  return isConsumed(promise) || wrapped(promise).parent!.type === "ReturnStatement";
}

/** The calls to a model that running `root` leads to, through callbacks and the project's own functions. */
export function llmCallsReached(project: Project, root: Node): LlmCall[] {
  const found: LlmCall[] = [];
  const levels = new Map<Node, number>([[root, 0]]);
  for (const [code, depth] of levels) {
    for (const call of descendants(code).filter(isCall)) {
      const llm = llmCallOf(project, call);
      if (llm) found.push(llm);
      const isFollowed = call === root || isConsumedOrReturned(call);
      if (llm || !isFollowed || depth >= MAX_REACH || isLogging(call)) continue;
      for (const fn of functionsIn(resolve(project, call.callee)))
        if (!levels.has(fn)) levels.set(fn, depth + 1);
    }
  }
  return [...new Set(found)];
}
