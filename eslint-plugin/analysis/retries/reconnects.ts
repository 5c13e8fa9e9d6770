import {
  type Call,
  closest,
  contains,
  descendants,
  type FunctionNode,
  isCall,
  isFunction,
  lastName,
  nameOfFunction,
  type Node,
} from "../ast.js";
import type { Project } from "../project.js";
import { resolve } from "../values/resolve.js";
import { usesOf } from "../values/uses.js";
import { functionsIn } from "../values/value.js";
import { isWait } from "../work/waits.js";
import { spreadOfWaits } from "./randomness.js";
import type { Retry } from "./retry.js";
import { isNamedWait, wordsOf } from "./signs.js";

// A connection that opens itself again when it drops. All its clients lose it at the same moment.

const DROP_EVENT = /^(on)?(close|error|disconnect)$/i;
export const CONNECTING_WORD: RegExp = / (socket|ws|event source|(re)?connect(ion)?|dial) /;
const DROPPED_STATE = /^(failed|closed?|disconnected)$/i;

const textOf = (node: Node | undefined): string => (node?.type === "Literal" ? String(node.value) : "");

function eventOf({ parent }: FunctionNode): string | undefined {
  if (parent.type === "AssignmentExpression")
    return /^on/.test(lastName(parent.left)) ? lastName(parent.left) : undefined;
  const isListener = isCall(parent) && /^(on|once|addEventListener)$/.test(lastName(parent.callee));
  return isListener ? textOf(parent.arguments[0]) : undefined;
}

/** Whether `node` runs when a connection that `connect` opens is lost. */
function runsOnDrop(node: Node, connect: FunctionNode): boolean {
  let testsForDrop = false;
  for (let up = node.parent; up && up !== connect && contains(connect, up); up = up.parent) {
    if (up.type === "IfStatement")
      testsForDrop ||=
        contains(up.consequent, node) &&
        descendants(up.test).some((part) => DROPPED_STATE.test(textOf(part)));
    const event = isFunction(up) ? eventOf(up) : undefined;
    if (event !== undefined) return testsForDrop || DROP_EVENT.test(event);
  }
  return false;
}

/** A process, a dialog and a file have a `close` event too. */
function opensConnection(fn: FunctionNode): boolean {
  const callees = descendants(fn).flatMap((node) => ("callee" in node ? lastName(node.callee) : []));
  return [nameOfFunction(fn), ...callees].some((name) => CONNECTING_WORD.test(wordsOf(name)));
}

/** The named functions that a timer starts. */
function startedBy(project: Project, { arguments: [callback] }: Call): FunctionNode[] {
  const callees = isFunction(callback)
    ? descendants(callback)
        .filter(isCall)
        .map(({ callee }) => callee)
    : [callback];
  return functionsIn(callees.flatMap((callee) => resolve(project, callee))).filter(nameOfFunction);
}

/** The retry that a timer is, if it opens a dropped connection again. Only its wait is judged. */
export function reconnectRetry(project: Project, timer: Call): Retry | undefined {
  if (lastName(timer.callee) !== "setTimeout" || !timer.arguments[1]) return undefined;
  const scheduler = closest(timer, isFunction);
  if (!scheduler || isNamedWait(scheduler)) return undefined;
  const triggers = [timer, ...usesOf(project, scheduler)];
  const reconnects = startedBy(project, timer).some(
    (connect) => triggers.some((trigger) => runsOnDrop(trigger, connect)) && opensConnection(connect),
  );
  if (!reconnects || !isWait(project, timer)) return undefined;
  return {
    node: timer,
    subject: "This connection",
    isRemote: false,
    wait: spreadOfWaits(project, [timer]),
    timer,
    llmCalls: () => [],
  };
}
