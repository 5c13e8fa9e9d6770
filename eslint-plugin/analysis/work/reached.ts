import { type Call, chainedCall, descendants, isCall, lastName, type Node, wrapped } from "../ast.js";
import type { LlmCall } from "../calls/llm-call.js";
import { llmCallOf } from "../calls/recognise.js";
import { Project } from "../project.js";
import { resolve } from "../values/resolve.js";
import { functionsIn } from "../values/value.js";
import { isLogging } from "./logging.js";

/** The project's own functions are followed this many calls deep. */
export const MAX_REACH = 4;

/** Whether the call's outcome is waited for, so that its failure is seen. */
export function isConsumed(call: Call): boolean {
  const { parent } = wrapped(call);
  const next = chainedCall(call);
  const method = next && lastName(next.callee);
  if (next)
    return (
      /^(then|catch)$/.test(method!) ||
      (/^(withResponse|asResponse|json|text|final\w+)$/.test(method!) && isConsumed(next))
    );
  return (
    /^(AwaitExpression|ArrowFunctionExpression)$/.test(parent!.type) ||
    (parent!.type === "ArrayExpression" && isCall(parent!.parent) && isConsumed(parent!.parent))
  );
}

/** The calls to a model that running `root` leads to, through callbacks and the project's own functions. */
export function llmCallsReached(project: Project, root: Node): LlmCall[] {
  const found: LlmCall[] = [];
  const levels = new Map<Node, number>([[root, 0]]);
  for (const [code, depth] of levels) {
    for (const call of descendants(code).filter(isCall)) {
      const llm = llmCallOf(project, call);
      if (llm) found.push(llm);
      const isFollowed =
        call === root || isConsumed(call) || wrapped(call).parent!.type === "ReturnStatement";
      if (llm || !isFollowed || depth >= MAX_REACH || isLogging(call)) continue;
      for (const fn of functionsIn(resolve(project, call.callee)))
        if (!levels.has(fn)) levels.set(fn, depth + 1);
    }
  }
  return [...new Set(found)];
}
