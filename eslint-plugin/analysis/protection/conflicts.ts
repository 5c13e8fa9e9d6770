import {
  type Call,
  callOf,
  closest,
  contains,
  descendants,
  isCall,
  isCallOf,
  isFunction,
  isLoop,
  keyOf,
  lastName,
  type Loop,
  type Node,
  ownCode,
  receiverOf,
  unwrap,
} from "../ast.js";
import { readsOf, type Variable, variableOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import { COUNTER_NAME } from "../retries/signs.js";
import { hasRetryDecorator, protectsArgument } from "../retries/helpers.js";
import { cycleOfLoop, takesNextItem } from "../retries/loops.js";
import { isRetriedStep, retriesWhatItIsHanded } from "../retries/platforms.js";
import { cycleOfFunction } from "../retries/recursion.js";
import { isWait } from "../work/waits.js";
import { functionUsesElsewhere, variableUsesElsewhere } from "../values/importers.js";
import { usesOf } from "../values/uses.js";
import { isRace, racesByHand } from "./races.js";

/** Code above a call that a policy round the call would work against. */
export interface Conflict {
  /** A `retry` would multiply the policy's attempts. After a `race` is lost, they would go on unheard. */
  kind: "retry" | "race";
  node: Node;
  /** How many functions lie between it and the call. */
  distance: number;
}

const MAX_DISTANCE = 5;
/** A race further up is most likely a deadline for a whole job, of which the call is a small part. */
const MAX_RACE_DISTANCE = 2;

/** Also a loop that the rules would not call a retry, if it can end early and either waits or counts attempts. */
function mayRetryIn(project: Project, loop: Loop, start: Node): boolean {
  if (cycleOfLoop(project, loop)?.retry) return true;
  const call = isCall(start) ? start : callOf(start);
  return (
    call !== undefined &&
    !takesNextItem(loop, call) &&
    ownCode(loop).some(({ type }) => type === "ReturnStatement" || type === "BreakStatement") &&
    descendants(loop).some((node) =>
      isCall(node) ? isWait(project, node) : COUNTER_NAME.test(lastName(node)),
    )
  );
}

/** The second of two calls with the same arguments in one function, where it is made only in some cases. */
function repeatAmong(uses: Node[]): Node | undefined {
  const wordsOf = (call: Call): string =>
    call.arguments
      .flatMap((argument) => descendants(argument))
      .map((node) => (node.type === "Literal" ? node.raw : lastName(node) || node.type))
      .join();
  const isBranch = (node: Node): node is Node => node.type === "IfStatement" || node.type === "CatchClause";
  // After a tool's result has been added to the messages, the same words make another request.
  const addsToList = (branch: Node): boolean => ownCode(branch).some((node) => isCallOf(node, "push"));
  const firsts = new Map<Node | undefined, Map<string, Call>>();
  return uses
    .flatMap((use) => callOf(use) ?? [])
    .find((call) => {
      const fn = closest(call, isFunction);
      const known = firsts.get(fn) ?? new Map<string, Call>();
      const first = known.get(wordsOf(call));
      firsts.set(fn, known.set(wordsOf(call), first ?? call));
      const branch = closest(call, isBranch);
      return first !== undefined && branch !== undefined && !contains(branch, first) && !addsToList(branch);
    });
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
  /** Nothing on the way has awaited it. */
  isPending: boolean;
}

function conflictAt(
  project: Project,
  { start, node, parent, isPending }: Step,
): Conflict["kind"] | undefined {
  if (isLoop(parent)) return node === parent.body && mayRetryIn(project, parent, start) ? "retry" : undefined;
  // TanStack Query retries its query function by default.
  if (parent.type === "Property" && keyOf(parent) === "queryFn") return "retry";
  if (isFunction(parent)) {
    if (
      cycleOfFunction(project, parent)?.retry ||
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

/** The variable that `node` is put in: by a declaration, an assignment or a `push`. */
function variableFilledBy({ node, parent }: Step): Variable | undefined {
  if (parent.type === "VariableDeclarator") return variableOf(parent.id);
  if (parent.type === "AssignmentExpression") return variableOf(parent.left);
  const list =
    isCall(parent) && parent.callee !== node && lastName(parent.callee) === "push" && receiverOf(parent);
  return list ? variableOf(list) : undefined;
}

/** The reads through which what `step` puts in a variable can be reached. */
function readsOfHolder(project: Project, step: Step): Node[] {
  const holder = step.isPending ? variableFilledBy(step) : undefined;
  if (!holder) return [];
  const object = unwrap(step.node);
  const field =
    object.type === "ObjectExpression"
      ? object.properties.find((part) => contains(part, step.start))
      : undefined;
  const isOfOtherField = ({ parent }: Node): boolean =>
    field !== undefined &&
    parent?.type === "MemberExpression" &&
    !parent.computed &&
    keyOf(parent) !== keyOf(field);
  return [...readsOf(holder), ...variableUsesElsewhere(project, holder)].filter(
    (read) => !isOfOtherField(read),
  );
}

function search(project: Project, call: Node): Conflict | undefined {
  const distances = new Map<Node, number>([[call, 0]]);
  const visit = (nodes: Node[], distance: number): void => {
    for (const node of nodes) if (!distances.has(node)) distances.set(node, distance);
  };
  for (const [start, distance] of distances) {
    let isPending = true;
    let isInFunction = false;
    for (let node = start, parent = node.parent; parent; node = parent, parent = node.parent) {
      const step = { start, node, parent, isPending };
      const kind = conflictAt(project, step);
      if (kind === "retry" || (kind && distance <= MAX_RACE_DISTANCE))
        return { kind, node: parent, distance };
      if (distance < MAX_DISTANCE) visit(readsOfHolder(project, step), distance + (isInFunction ? 1 : 0));
      if (parent.type === "AwaitExpression") isPending = false;
      if (!isFunction(parent)) continue;

      const fn = parent;
      const uses =
        distance < MAX_DISTANCE ? [...usesOf(project, fn), ...functionUsesElsewhere(project, fn)] : [];
      const repeat = repeatAmong(uses);
      if (repeat) return { kind: "retry", node: repeat, distance: distance + 1 };
      visit(
        uses.filter((use) => !contains(fn, use)),
        distance + 1,
      );
      // A function with no uses of its own is a callback, and runs as part of the code round it.
      if (uses.length) break;
      isPending = isInFunction = true;
    }
  }
  return undefined;
}

/** The nearest retry or race, in any file of the project, through which `call` is reached. */
export function conflictAbove(project: Project, call: Node): Conflict | undefined {
  return project.once(conflictAbove, call, undefined, undefined, () => search(project.searcher, call));
}
