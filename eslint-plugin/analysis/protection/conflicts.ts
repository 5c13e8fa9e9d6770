import {
  type Call,
  callOf,
  contains,
  descendants,
  isCall,
  isFunction,
  isLoop,
  keyOf,
  lastName,
  type Loop,
  type Node,
  ownCode,
  unwrap,
} from "../ast.js";
import type { Project } from "../project.js";
import { COUNTER_NAME } from "../retries/signs.js";
import { hasRetryDecorator, protectsArgument } from "../retries/helpers.js";
import { cycleOfLoop, takesNextItem } from "../retries/loops.js";
import { isRetriedStep, retriesWhatItIsHanded } from "../retries/platforms.js";
import { cycleOfFunction } from "../retries/recursion.js";
import { isWait } from "../work/waits.js";
import { functionUsesElsewhere } from "../values/importers.js";
import { readsOfHolder, throughTables } from "../values/tables.js";
import { usesOf } from "../values/uses.js";
import { meetsOutage, turnAfterFailure } from "./other-models.js";
import { isRace, racesByHand } from "./races.js";

/** Code above a call that a policy round the call would work against. */
export interface Conflict {
  /** A `retry` would multiply the policy's attempts, and a `fallback` wait for them. They would outlive a `race`. */
  kind: "retry" | "race" | "fallback";
  node: Node;
  /** How many functions lie between it and the call. */
  distance: number;
}

const MAX_DISTANCE = 5;
/** A race further up is most likely a deadline for a whole job, of which the call is a small part. */
const MAX_RACE_DISTANCE = 2;

/** Also a loop that the rules would not call a retry, if it can end early and either waits or counts attempts. */
function mayRetryIn(project: Project, loop: Loop, call: Call | undefined): boolean {
  const retry = cycleOfLoop(project, loop)?.retry;
  if (retry) return meetsOutage(project, retry);
  return (
    call !== undefined &&
    !takesNextItem(loop, call) &&
    ownCode(loop).some(({ type }) => type === "ReturnStatement" || type === "BreakStatement") &&
    descendants(loop).some((node) =>
      isCall(node) ? isWait(project, node) : COUNTER_NAME.test(lastName(node)),
    )
  );
}

/** RxJS: `.pipe(retry(3))` or `.pipe(timeout(ms))` after what holds the call. */
function conflictInPipe(pipe: Call): Conflict["kind"] | undefined {
  const operators = pipe.arguments.filter(isCall).map(({ callee }) => lastName(callee));
  if (operators.some((name) => name.startsWith("retry"))) return "retry";
  return operators.includes("timeout") ? "race" : undefined;
}

/** One step up from a call or a mention of its function. */
interface Step {
  start: Node;
  /** What holds `start`, and what holds that. */
  node: Node;
  parent: Node;
  /** The innermost call on the way, in the function that `parent` is in. */
  call: Call | undefined;
  /** Nothing on the way has awaited it. */
  isPending: boolean;
}

function conflictAt(
  project: Project,
  { start, node, parent, call, isPending }: Step,
): Conflict["kind"] | undefined {
  const turn = turnAfterFailure(project, node, call);
  if (turn) return turn;
  if (isLoop(parent))
    return node === parent.body && mayRetryIn(project, parent, isCall(start) ? start : callOf(start))
      ? "retry"
      : undefined;
  // TanStack Query retries its query function by default.
  if (parent.type === "Property" && keyOf(parent) === "queryFn") return "retry";
  if (isFunction(parent)) {
    if (
      meetsOutage(project, cycleOfFunction(project, parent)?.retry) ||
      hasRetryDecorator(parent) ||
      isRetriedStep(project, parent)
    )
      return "retry";
    return racesByHand(parent, start) ? "race" : undefined;
  }
  if (parent.type === "NewExpression" && node !== parent.callee && retriesWhatItIsHanded(project, parent))
    return "retry";
  if (!isCall(parent)) return undefined;
  const index = parent.arguments.indexOf(node as never);
  if (index < 0) return lastName(parent.callee) === "pipe" ? conflictInPipe(parent) : undefined;
  const isResult = isCall(node) ? lastName(node.callee) !== "bind" : node.type === "AwaitExpression";
  if (!isResult && protectsArgument(project, parent, index)) return "retry";
  return isPending && isRace(project, parent) ? "race" : undefined;
}

function search(project: Project, root: Node): Conflict | undefined {
  const distances = new Map<Node, number>([[root, 0]]);
  const visit = (nodes: Node[], distance: number): void => {
    for (const node of nodes) if (!distances.has(node)) distances.set(node, distance);
  };
  let nearest: Conflict | undefined;
  for (const [start, distance] of distances) {
    let isPending = true;
    let isInFunction = false;
    let call = isCall(start) ? start : undefined;
    for (let node = start, parent = node.parent; parent; node = parent, parent = node.parent) {
      const kind = conflictAt(project, { start, node, parent, call, isPending });
      if (kind === "fallback") return { kind, node: parent, distance };
      if (kind === "retry" || (kind && distance <= MAX_RACE_DISTANCE))
        nearest ??= { kind, node: parent, distance };
      // Which of an object's functions a read leads to is for `throughTables` to say.
      if (distance < MAX_DISTANCE && isPending && unwrap(node).type !== "ObjectExpression")
        visit(readsOfHolder(project, node), distance + (isInFunction ? 1 : 0));
      if (parent.type === "AwaitExpression") isPending = false;
      if (isCall(parent)) call ??= parent;
      if (!isFunction(parent)) continue;

      const fn = parent;
      const uses =
        distance < MAX_DISTANCE ? [...usesOf(project, fn), ...functionUsesElsewhere(project, fn)] : [];
      visit(
        throughTables(project, [fn, ...uses]).filter((use) => !contains(fn, use)),
        distance + 1,
      );
      // A function with no uses of its own is a callback, and runs as part of the code round it.
      if (uses.length) break;
      isPending = isInFunction = true;
      call = undefined;
    }
  }
  return nearest;
}

/** A fallback to another model, or else the nearest retry or race, in any file through which `call` is reached. */
export function conflictAbove(project: Project, call: Node): Conflict | undefined {
  return project.once(conflictAbove, call, undefined, undefined, () => search(project.searcher, call));
}
