import {
  type Call,
  closest,
  contains,
  descendants,
  dottedName,
  isCall,
  isCallOf,
  isReturnOrBreak,
  isTryBlock,
  lastName,
  type Loop,
  type Node,
  ownCode,
} from "../ast.js";
import { isReference, type Variable, variableOf, writesOf } from "../files/source-file.js";
import { liesTooDeep } from "../nesting.js";
import { playLoop, playToEnd } from "../paths/play.js";
import type { Project } from "../project.js";
import { sourcesOf } from "../work/sources.js";
import { isInHandler } from "../work/handlers.js";
import { chooseWork, noticesFailure, possibleWork, type Work } from "../work/work.js";
import { type Cycle, judgeCycle, withinLimits } from "./cycle.js";
import { COUNTER_NAME, countsAttempts, hasFreshInput } from "./signs.js";

const TAKES_NEXT = /^(shift|pop|next|splice|dequeue|read|question)$/;

/** Whether the write to `node` comes after `call` in the block of a `try`, so that a failure of the call skips it. */
function isSkippedByFailure(node: Node, call: Call): boolean {
  const block = closest(call, isTryBlock);
  return block !== undefined && contains(block, node) && node.parent!.range[1] >= call.range[1];
}

/** `i--` in a catch, which undoes the `i++` of the loop's head. */
function stepsBack(loop: Loop, { parent }: Node): boolean {
  const step = loop.type === "ForStatement" ? loop.update : null;
  return (
    parent?.type === "UpdateExpression" &&
    step?.type === "UpdateExpression" &&
    step.operator !== parent.operator &&
    dottedName(step.argument) === dottedName(parent.argument) &&
    isInHandler(parent, loop)
  );
}

/** Whether a variable has another value in the go round that follows a failure of `call`. */
function changesIn(loop: Loop, variable: Variable, call: Call): boolean {
  if (contains(loop.body, variable.identifiers[0]!)) return false;
  const writes = writesOf(variable).flatMap(({ identifier }) =>
    contains(loop, identifier) ? (identifier as Node) : [],
  );
  return (
    !writes.some((write) => stepsBack(loop, write)) &&
    writes.some((write) => !isSkippedByFailure(write, call))
  );
}

/** Whether `code` picks an item from a collection by something that `changes`. */
export function picksByIndex(
  code: Set<Node>,
  scope: Node,
  changes: (variable: Variable) => boolean,
): boolean {
  return [...code].some((node) => {
    const isSlice = isCall(node) && /^(at|slice|get|subarray)$/.test(lastName(node.callee));
    const index =
      node.type === "MemberExpression" && node.computed
        ? node.property
        : isSlice
          ? node.arguments[0]
          : undefined;
    return index !== undefined && [...sourcesOf(index, scope).variables].some(changes);
  });
}

/** What the branches between a loop and its call turn on, as in `switch (provider)`. */
function choicesOf(loop: Loop, call: Call): Node[] {
  const choices: Node[] = [];
  for (let up: Node | undefined = call.parent; up && up !== loop; up = up.parent) {
    if (up.type === "SwitchStatement") choices.push(up.discriminant);
    if (up.type === "IfStatement" || up.type === "ConditionalExpression") choices.push(up.test);
  }
  return choices;
}

/** Whether each go round gives the call another item: a model, a page, a task. */
export function takesNextItem(loop: Loop, call: Call): boolean {
  return [call, ...choicesOf(loop, call)].some((part) => dependsOnItem(loop, part, call));
}

function dependsOnItem(loop: Loop, part: Node, call: Call): boolean {
  const { variables, code } = sourcesOf(part, loop);
  if (
    "left" in loop &&
    descendants(loop.left).some(
      (node) => isReference(node) && variables.has(variableOf(node)!) && !COUNTER_NAME.test(node.name),
    )
  )
    return true;
  // Work such as `feed.read(cursor)` is told which item to take.
  const takesNext = (node: Node): boolean =>
    isCall(node) &&
    TAKES_NEXT.test(lastName(node.callee)) &&
    !(node === call && isCallOf(call, "read") && call.arguments.length);
  if ([...code].some(takesNext)) return true;
  return picksByIndex(code, loop, (variable) => changesIn(loop, variable, call));
}

/** A cheap first test: a counted loop that nothing ends early or sets back does its work a set number of times. */
function canEndEarly(loop: Loop): boolean {
  const isCounted =
    "left" in loop || (loop.type === "ForStatement" && loop.test?.type === "BinaryExpression");
  return !isCounted || ownCode(loop.body).some((node) => isReturnOrBreak(node) || stepsBack(loop, node));
}

/** Work on a value that the loop changes: the next port, the parent folder, another address. */
function searches(loop: Loop, { kind, path: [call] }: Work): boolean {
  const changes = (variable: Variable | undefined): boolean =>
    variable !== undefined && changesIn(loop, variable, call!) && !COUNTER_NAME.test(variable.name);
  const [first] = call!.arguments;
  if (kind === "http") return first !== undefined && changes(variableOf(first));
  // Not its receiver: a connection that is made anew is asked for the same thing.
  return (
    kind === "other" &&
    call!.arguments.some((argument) => [...sourcesOf(argument, loop).variables].some(changes))
  );
}

/** Whether the work goes through pages, turns or counted attempts, and only a success moves it on. */
function keepsItsPlace(loop: Loop, work: Work): boolean {
  const [call] = work.path;
  const cursors = [...sourcesOf(call!, loop).variables].filter((variable) =>
    writesOf(variable).some(({ identifier }) => contains(loop, identifier)),
  );
  if (cursors.some((cursor) => changesIn(loop, cursor, call!))) return false;
  const isCounted = "test" in loop && loop.test !== null && countsAttempts(loop.test);
  return cursors.length > 0 || isCounted || (work.kind === "llm" && !hasFreshInput(loop, work));
}

function analyse(project: Project, loop: Loop): Cycle | undefined {
  if (liesTooDeep(loop) || !canEndEarly(loop) || (loop.type === "ForOfStatement" && loop.await))
    return undefined;
  const calls = possibleWork(loop.body);
  if (!calls.length || !noticesFailure(project, loop) || calls.every((call) => takesNextItem(loop, call)))
    return undefined;
  const work = chooseWork(project, calls, loop);
  if (!work || takesNextItem(loop, work.path[0]!) || searches(loop, work)) return undefined;

  const cycle = judgeCycle(project, work, (scenario) => playLoop(project, loop, work, scenario), {
    node: loop,
    subject: "This loop",
    scope: loop,
    keepsItsPlace: keepsItsPlace(loop, work),
  });
  if (cycle?.retry)
    cycle.retry.attempts = () =>
      withinLimits(() => playToEnd(project, loop, work, { work: "throws" }))?.attempts;
  return cycle;
}

export function cycleOfLoop(project: Project, loop: Loop): Cycle | undefined {
  return project.once(cycleOfLoop, loop, undefined, undefined, () => analyse(project, loop));
}
