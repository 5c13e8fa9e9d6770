import {
  type Call,
  callOf,
  contains,
  descendants,
  isCall,
  isFunction,
  isLoop,
  isReturnOrBreak,
  keyOf,
  lastName,
  type Loop,
  type Node,
  ownCode,
  unwrap,
} from "../ast.js";
import type { Project } from "../project.js";
import { COUNTER_NAME } from "../retries/signs.js";
import { cycleOfLoop, takesNextItem } from "../retries/loops.js";
import { isWait } from "../work/waits.js";
import { usesAnywhere } from "../values/importers.js";
import { readsOfHolder, throughTables } from "../values/tables.js";
import { cycleRound, isRetriedAt } from "./is-protected.js";
import { turnAfterFailure } from "./other-models.js";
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

/** A loop that the rules would not call a retry, but that can end early and either waits or counts attempts. */
function mayRetryIn(project: Project, loop: Loop, start: Node): boolean {
  const call = isCall(start) ? start : callOf(start);
  return (
    call !== undefined &&
    !cycleOfLoop(project, loop)?.retry &&
    !takesNextItem(loop, call) &&
    ownCode(loop).some(isReturnOrBreak) &&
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

/** `isPending` means that nothing on the way from `start` up to `node` has awaited it. */
function conflictAt(
  project: Project,
  start: Node,
  node: Node,
  isPending: boolean,
): Conflict["kind"] | undefined {
  const parent = node.parent!;
  if (isRetriedAt(project, node) || cycleRound(project, node)?.retry?.isForBadOutput) return "retry";
  if (isLoop(parent)) return node === parent.body && mayRetryIn(project, parent, start) ? "retry" : undefined;
  // TanStack Query retries its query function by default.
  if (parent.type === "Property" && keyOf(parent) === "queryFn") return "retry";
  if (isFunction(parent)) return racesByHand(parent, start) ? "race" : undefined;
  if (!isCall(parent)) return undefined;
  if (parent.callee === node) return lastName(node) === "pipe" ? conflictInPipe(parent) : undefined;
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
      const kind = turnAfterFailure(project, node, call) ?? conflictAt(project, start, node, isPending);
      if (kind === "fallback") return { kind, node: parent, distance };
      if (kind === "retry" || (kind && distance <= MAX_RACE_DISTANCE))
        nearest ??= { kind, node: parent, distance };
      // Where a part of a table leads is for `throughTables` to say.
      const isPart =
        unwrap(node).type === "ObjectExpression" ||
        isLoop(parent) ||
        ("id" in parent && !lastName(parent.id ?? parent));
      if (distance < MAX_DISTANCE && isPending && !isPart)
        visit(readsOfHolder(project, node), distance + (isInFunction ? 1 : 0));
      if (parent.type === "AwaitExpression") isPending = false;
      if (isCall(parent)) call ??= parent;
      if (!isFunction(parent)) continue;

      const uses = distance < MAX_DISTANCE ? usesAnywhere(project, parent) : [];
      const ways = throughTables(project, [parent, ...uses]).filter((use) => !contains(parent, use));
      visit(ways, distance + 1);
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
