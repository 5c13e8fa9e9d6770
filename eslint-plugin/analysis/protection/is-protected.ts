import {
  type Call,
  contains,
  type FunctionNode,
  isCall,
  isFunction,
  isLoop,
  lastName,
  type Loop,
  type Node,
  ownCode,
} from "../ast.js";
import type { LlmCall } from "../calls/llm-call.js";
import { sdkRetriesOf } from "../calls/sdk-retries.js";
import { playLoop } from "../paths/play.js";
import { MAX_DEPTH, type Project } from "../project.js";
import { withinLimits } from "../retries/cycle.js";
import { protectsArgument } from "../retries/helpers.js";
import { cycleOfLoop, takesNextItem } from "../retries/loops.js";
import { cycleOfFunction } from "../retries/recursion.js";
import { usesOf } from "../values/uses.js";
import { llmCallsReached } from "../work/reached.js";
import { chooseWork } from "../work/work.js";
import { clientGuardOf } from "./client-guards.js";
import { catchFallsBack, handlerFallsBack } from "./fallbacks.js";

/** A loop over models, keys or providers: success leaves it, and a failure moves on to the next. */
function triesAlternatives(project: Project, loop: Loop, call: Call): boolean {
  const canLeave = ownCode(loop.body).some(
    ({ type }) => type === "ReturnStatement" || type === "BreakStatement",
  );
  const work = canLeave && takesNextItem(loop, call) ? chooseWork(project, [call], loop) : undefined;
  if (!work) return false;
  const verdict = withinLimits(() => {
    const succeeds = playLoop(project, loop, work, { work: "succeeds" });
    const leaves = succeeds.exits.some(
      ({ state, type, isLoopTest }) => state.worked && !isLoopTest && type !== "throw",
    );
    return (
      leaves &&
      (["throws", "returns a failure"] as const).some(
        (way) => (way === "throws" || work.isFetch) && playLoop(project, loop, work, { work: way }).repeats,
      )
    );
  });
  return verdict ?? true;
}

function everyUseIsProtected(project: Project, fn: FunctionNode, uses: Node[], canCatch: boolean): boolean {
  // A cycle of callers proves nothing, but neither does it spoil what the other callers do.
  return project.once(fn, `protected ${canCatch}`, true, true, () =>
    uses.every((use) => isInsideProtection(project, use, canCatch)),
  );
}

/** `canCatch` is false for a stream whose errors never reach a catch. */
function isInsideProtection(project: Project, start: Node, canCatch: boolean): boolean {
  let call = isCall(start) ? start : undefined;
  for (let node = start, parent = node.parent; parent; node = parent, parent = node.parent) {
    if (isCall(parent)) {
      const index = parent.arguments.indexOf(node as never);
      const isDeferred = node === start ? !isCall(start) : node.type !== "AwaitExpression" && !isCall(node);
      if (index >= 0 && isDeferred && protectsArgument(project, parent, index)) return true;
      const name = lastName(parent.callee);
      const handler =
        name === "catch" ? parent.arguments[0] : name === "then" ? parent.arguments[1] : undefined;
      if (
        canCatch &&
        handler &&
        (node === handler
          ? llmCallsReached(project, parent.callee).length
          : handlerFallsBack(project, handler))
      )
        return true;
      call ??= parent;
    } else if (parent.type === "TryStatement" && canCatch) {
      if (
        node === parent.block &&
        project.once(catchFallsBack, parent, false, false, () => catchFallsBack(project, parent as never))
      )
        return true;
      // The call is itself the fallback.
      if (node === parent.handler && llmCallsReached(project, parent.block).length) return true;
    } else if (isLoop(parent) && node === parent.body) {
      if (cycleOfLoop(project, parent) || (canCatch && call && triesAlternatives(project, parent, call)))
        return true;
    } else if (isFunction(parent)) {
      const fn = parent;
      // Further callers could not be traced, and one of them may protect it.
      if (project.depth > MAX_DEPTH / 2 || cycleOfFunction(project, fn)) return true;
      const uses = usesOf(project, fn).filter((use) => !contains(fn, use));
      if (uses.length) return everyUseIsProtected(project, fn, uses, canCatch);
      call = undefined;
    }
  }
  return false;
}

/** Whether the call has a retry or a fallback that its author chose, or may have one that we cannot see. */
export function isProtected(project: Project, call: LlmCall): boolean {
  const { state } = sdkRetriesOf(project, call);
  if (state === "chosen" || state === "unknown" || clientGuardOf(project, call)) return true;
  return isInsideProtection(project, call.node, call.shape !== "quiet-stream");
}
