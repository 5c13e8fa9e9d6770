import { type Call, contains, descendants, isCall, lastName, type Loop, type Node, ownCode } from "../ast.js";
import { isReference, type Variable, variableOf, writesOf } from "../files/source-file.js";
import { playLoop, playToEnd } from "../paths/play.js";
import type { Project } from "../project.js";
import { sourcesOf } from "../work/sources.js";
import { chooseWork, noticesFailure, possibleWork } from "../work/work.js";
import { COUNTER_NAME, type Cycle, judgeCycle, withinLimits } from "./cycle.js";

const TAKES_NEXT = /^(shift|pop|next|splice|dequeue|read)$/;

function changesIn(loop: Loop, variable: Variable): boolean {
  if (contains(loop.body, variable.identifiers[0]!)) return false;
  return writesOf(variable).some(({ identifier }) => contains(loop, identifier));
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

/** Whether each go round gives the call another item: a model, a page, a task. */
export function takesNextItem(loop: Loop, call: Call): boolean {
  const { variables, code } = sourcesOf(call, loop);
  if (
    "left" in loop &&
    descendants(loop.left).some(
      (node) => isReference(node) && variables.has(variableOf(node)!) && !COUNTER_NAME.test(node.name),
    )
  )
    return true;
  if ([...code].some((node) => isCall(node) && TAKES_NEXT.test(lastName(node.callee)))) return true;
  return picksByIndex(code, loop, (variable) => changesIn(loop, variable));
}

/** A cheap first test: a counted loop that nothing ends early does its work a set number of times. */
function canEndEarly(loop: Loop): boolean {
  const isCounted =
    "left" in loop || (loop.type === "ForStatement" && loop.test?.type === "BinaryExpression");
  return (
    !isCounted ||
    ownCode(loop.body).some(({ type }) => type === "ReturnStatement" || type === "BreakStatement")
  );
}

function analyse(project: Project, loop: Loop): Cycle | undefined {
  if (!canEndEarly(loop) || (loop.type === "ForOfStatement" && loop.await)) return undefined;
  const calls = possibleWork(loop.body);
  if (!calls.length || !noticesFailure(project, loop) || calls.every((call) => takesNextItem(loop, call)))
    return undefined;
  const work = chooseWork(project, calls, loop);
  if (!work || takesNextItem(loop, work.path[0]!)) return undefined;
  // Local work on a value that the loop changes is a search: the next port, the parent folder.
  const searches =
    work.kind === "other" &&
    [...work.uses].some(
      (variable) => variable && changesIn(loop, variable) && !COUNTER_NAME.test(variable.name),
    );
  const url = work.kind === "http" ? work.path[0]!.arguments[0] : undefined;
  const address = url && variableOf(url);
  if (searches || (address && changesIn(loop, address))) return undefined;

  const cycle = judgeCycle(project, work, (scenario) => playLoop(project, loop, work, scenario), {
    node: loop,
    subject: "This loop",
    scope: loop,
  });
  if (cycle?.retry)
    cycle.retry.attempts = () =>
      withinLimits(() => playToEnd(project, loop, work, { work: "throws" }))?.attempts;
  return cycle;
}

export function cycleOfLoop(project: Project, loop: Loop): Cycle | undefined {
  return project.once(cycleOfLoop, loop, undefined, undefined, () =>
    withinLimits(() => analyse(project, loop)),
  );
}
