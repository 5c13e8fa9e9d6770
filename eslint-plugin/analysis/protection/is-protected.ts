import { contains, type FunctionNode, isCall, isFunction, isLoop, lastName, type Node } from "../ast.js";
import type { LlmCall } from "../calls/llm-call.js";
import { mayBeChosenElsewhere, sdkRetriesOf } from "../calls/sdk-retries.js";
import { fileOf } from "../files/source-file.js";
import { liesTooDeep } from "../nesting.js";
import type { Project } from "../project.js";
import type { Cycle } from "../retries/cycle.js";
import { hasRetryDecorator, protectsArgument } from "../retries/helpers.js";
import { cycleOfLoop } from "../retries/loops.js";
import { isRetriedStep, retriesWhatItIsHanded } from "../retries/platforms.js";
import { cycleOfFunction } from "../retries/recursion.js";
import { functionUsesElsewhere } from "../values/importers.js";
import { throughTables } from "../values/tables.js";
import { usesOf } from "../values/uses.js";
import { clientGuardOf } from "./client-guards.js";
import { fallsBackAt } from "./fallbacks.js";
import { meetsOutage, turnAfterFailure } from "./other-models.js";

/** One step up from a call, or from a mention of a function that leads to it. */
interface Step {
  /** What holds the start, and what holds that. */
  node: Node;
  parent: Node;
  /** `node` is a function to be called, or holds one, rather than a result. */
  isDeferred: boolean;
}

/** Whether a loop or a recursion may do its work again in an outage, and not only after a poor answer. */
function survivesErrors(project: Project, cycle: Cycle | undefined): boolean {
  if (cycle?.isTooComplex) return true;
  return !cycle?.retry?.isForBadOutput && meetsOutage(project, cycle?.retry);
}

function retriesAt(project: Project, { node, parent, isDeferred }: Step): boolean {
  if (isLoop(parent)) return node === parent.body && survivesErrors(project, cycleOfLoop(project, parent));
  if (isFunction(parent))
    return (
      survivesErrors(project, cycleOfFunction(project, parent)) ||
      hasRetryDecorator(parent) ||
      isRetriedStep(project, parent)
    );
  if (!isDeferred || !("callee" in parent) || parent.callee === node) return false;
  return isCall(parent)
    ? protectsArgument(project, parent, parent.arguments.indexOf(node as never))
    : retriesWhatItIsHanded(project, parent);
}

/** A fallback, or a loop or a recursion that is more than a retry but goes on after a failure. */
function carriesOnAt(project: Project, { node, parent }: Step): boolean {
  const cycle = isFunction(parent)
    ? cycleOfFunction(project, parent)
    : isLoop(parent) && node === parent.body && cycleOfLoop(project, parent);
  return cycle ? !cycle.retry : fallsBackAt(project, node, parent);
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
    const isDeferred = node.type !== "AwaitExpression" && (!isCall(node) || lastName(node.callee) === "bind");
    const step = { node, parent, isDeferred };
    if (retriesAt(view, step)) return true;
    // In another file, a catch that asks no model mostly guards a whole request, of which the call is a small part.
    if (canCatch && ((isHere && carriesOnAt(project, step)) || turnAfterFailure(view, node, call)))
      return true;
    if (isCall(parent)) call ??= parent;
    if (!isFunction(parent)) continue;
    const fn = parent;
    const uses = usesOf(view, fn).filter((use) => !contains(fn, use));
    if (uses.length) return waysIn(fn, uses);
    const fromTable = throughTables(project.searcher, [fn]);
    if (fromTable.length) return waysIn(fn, fromTable);
    elsewhere.push(fn);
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
  if (state === "chosen" || state === "unknown" || clientGuardOf(project, call)) return true;
  if (state === "default" && mayBeChosenElsewhere(project.searcher, call)) return true;
  return isAlwaysProtected(project, call.node, call.shape !== "quiet-stream");
}
