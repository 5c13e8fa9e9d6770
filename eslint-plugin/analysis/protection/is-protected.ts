import { contains, type FunctionNode, isCall, isCallOf, isFunction, isLoop, type Node } from "../ast.js";
import type { LlmCall } from "../calls/llm-call.js";
import { mayBeChosenElsewhere, sdkRetriesOf } from "../calls/sdk-retries.js";
import { argumentsBehind, isSwitchedOn } from "../calls/settings.js";
import { fileOf } from "../files/source-file.js";
import { liesTooDeep } from "../nesting.js";
import type { Project } from "../project.js";
import type { Cycle } from "../retries/cycle.js";
import { hasRetryDecorator, protectsArgument } from "../retries/helpers.js";
import { cycleOfLoop } from "../retries/loops.js";
import { isRetriedStep, retriesWhatItIsHanded } from "../retries/platforms.js";
import { cycleOfFunction } from "../retries/recursion.js";
import { functionUsesElsewhere } from "../values/importers.js";
import { resolve } from "../values/resolve.js";
import { throughTables } from "../values/tables.js";
import { usesOf } from "../values/uses.js";
import { functionsIn } from "../values/value.js";
import { clientGuardOf } from "./client-guards.js";
import { degradesAt } from "./fallbacks.js";
import { meetsOutage, turnAfterFailure } from "./other-models.js";

export function cycleRound(project: Project, node: Node): Cycle | undefined {
  const parent = node.parent!;
  if (isFunction(parent)) return cycleOfFunction(project, parent);
  return isLoop(parent) && node === parent.body ? cycleOfLoop(project, parent) : undefined;
}

/** Whether the code right round `node` runs it again in an outage. */
export function isRetriedAt(project: Project, node: Node): boolean {
  const parent = node.parent!;
  const { retry, isTooComplex } = cycleRound(project, node) ?? {};
  if (isTooComplex || (retry && !retry.isForBadOutput && meetsOutage(project, retry))) return true;
  if (isFunction(parent)) return hasRetryDecorator(parent) || isRetriedStep(project, parent);
  if (!("callee" in parent) || parent.callee === node || node.type === "AwaitExpression") return false;
  const retries = isCall(parent)
    ? protectsArgument(project, parent, parent.arguments.indexOf(node as never))
    : retriesWhatItIsHanded(project, parent);
  // A call gives a result, which nothing can run again, unless what it gives is a function.
  return (
    retries && (!isCall(node) || isCallOf(node, "bind") || functionsIn(resolve(project, node)).length > 0)
  );
}

/** A fallback, or a loop or a recursion that is more than a retry but goes on after a failure. */
function carriesOnAt(project: Project, node: Node): boolean {
  const cycle = cycleRound(project, node);
  return cycle ? !cycle.retry : degradesAt(project, node);
}

/** `true` if the code round `start` protects it. Otherwise the uses of its function, of which there may be none. */
function protectionAround(project: Project, start: Node, canCatch: boolean): true | Node[] {
  const isHere = fileOf(start) === project.file;
  const view = isHere ? project : project.searcher;
  const elsewhere: FunctionNode[] = [];
  const waysIn = (fn: FunctionNode, uses: Node[] = []): Node[] =>
    throughTables(project.searcher, [...uses, ...functionUsesElsewhere(project.searcher, fn)]);
  let call = isCall(start) ? start : undefined;
  for (let node = start, parent = node.parent; parent; node = parent, parent = node.parent) {
    // What is too deep to be looked into may be protection.
    if ((isLoop(parent) || parent.type === "TryStatement") && liesTooDeep(parent)) return true;
    if (isRetriedAt(view, node)) return true;
    // In another file, a catch that asks no model mostly guards a whole request, of which the call is a small part.
    if (canCatch && ((isHere && carriesOnAt(project, node)) || turnAfterFailure(view, node, call)))
      return true;
    if (isCall(parent)) call ??= parent;
    if (!isFunction(parent)) continue;
    const uses = usesOf(view, parent).filter((use) => !contains(parent, use));
    if (!uses.length) uses.push(...throughTables(project.searcher, [parent]));
    if (uses.length) return waysIn(parent, uses);
    elsewhere.push(parent);
    call = undefined;
  }
  return elsewhere.flatMap((fn) => waysIn(fn));
}

/** Whether every way to `call` leads through protection. `canCatch` is false if its errors never reach a catch. */
function isAlwaysProtected(project: Project, call: Node, canCatch: boolean): boolean {
  // What other calls have found out about the code above them.
  const known = project.once(
    isAlwaysProtected,
    canCatch,
    new Map(),
    new Map(),
    () => new Map<Node, boolean>(),
  );
  const cameFrom = new Map<Node, Node | undefined>([[call, undefined]]);
  const pending = [call];
  let meetsProtection = false;
  for (let start = pending.pop(); start; start = pending.pop()) {
    const found: boolean | Node[] = known.get(start) ?? protectionAround(project, start, canCatch);
    if (found === true) meetsProtection = true;
    else if (found === false || !found.length) {
      for (let below: Node | undefined = start; below; below = cameFrom.get(below)) known.set(below, false);
      return false;
    } else {
      for (const use of found.filter((node) => !cameFrom.has(node))) {
        cameFrom.set(use, start);
        pending.push(use);
      }
    }
  }
  // Functions that only call each other are protected by nothing.
  for (const node of cameFrom.keys()) known.set(node, meetsProtection);
  return meetsProtection;
}

/** Whether the call has a retry or a fallback that its author chose, or may have one that we cannot see. */
export function isProtected(project: Project, call: LlmCall): boolean {
  const { state } = sdkRetriesOf(project, call);
  // What is spread into a call of the AI SDK or a LangChain model is nearly always about the request.
  const mayBeChosen = (): boolean =>
    !(call.sdk.takesModelObject || call.sdk.isRunnable) ||
    argumentsBehind(call).some((options) => isSwitchedOn(project, options, "maxRetries"));
  if (state === "chosen" || (state === "unknown" && mayBeChosen()) || clientGuardOf(project, call))
    return true;
  if (state === "default" && mayBeChosenElsewhere(project.searcher, call)) return true;
  return isAlwaysProtected(project, call.node, call.shape !== "quiet-stream");
}
