import {
  type Call,
  closest,
  isFunction,
  lastName,
  type Node,
  type NodeOf,
  ownCode,
  receiverOf,
  unwrap,
} from "../ast.js";
import { type Variable, variableOf } from "../files/source-file.js";
import { playRecursion } from "../paths/play.js";
import type { Project } from "../project.js";
import { chooseWork, possibleWork } from "../work/work.js";
import { judgeCycle, withinLimits } from "./cycle.js";
import type { Retry } from "./retry.js";
import { countsAttempts } from "./signs.js";

export const ADDS_TO_QUEUE: RegExp = /^(push|unshift|enqueue)$/;
/** A list by another name is more likely a record of what has failed, from which nothing takes work. */
export const QUEUE_NAME: RegExp = /queue|backlog|pending|todo|tasks|jobs/i;

const isCatch = (node: Node): node is NodeOf<"CatchClause"> => node.type === "CatchClause";

/** The `job` of `job` or of `{ ...job, at }`. */
function taskIn(argument: Node): Variable | undefined {
  const value = unwrap(argument);
  const [first] = value.type === "ObjectExpression" ? value.properties : [];
  return variableOf(first?.type === "SpreadElement" ? first.argument : value);
}

function limitsAttempts(handler: Node): boolean {
  return ownCode(handler).some((node) => node.type === "IfStatement" && countsAttempts(node.test));
}

/** The retry that a call is, if a catch counts a failed task's attempts and puts it back on a queue. */
export function requeueRetry(project: Project, node: Call): Retry | undefined {
  const queue = ADDS_TO_QUEUE.test(lastName(node.callee)) ? receiverOf(node) : undefined;
  const handler = queue && closest(node, isCatch);
  const task = handler && node.arguments[0] && taskIn(node.arguments[0]);
  const fn = task && closest(handler, isFunction);
  if (!fn || !QUEUE_NAME.test(lastName(queue)) || !limitsAttempts(handler)) return undefined;
  const found = chooseWork(project, possibleWork(handler.parent.block), fn);
  if (!found?.uses.has(task)) return undefined;
  // A task's own method is work that was handed in.
  const isOwnMethod = found.kind === "other" && variableOf(receiverOf(found.path[0]!) ?? node) === task;
  const work = isOwnMethod ? { ...found, kind: "passed-in" as const } : found;
  const place = { node, subject: "This queue", scope: fn };
  const cycle = withinLimits(() =>
    judgeCycle(project, work, (scenario) => playRecursion(project, fn, [node], work, scenario), place),
  );
  // The queue decides when the task runs again, and no edit of the catch is known to suit it.
  return cycle?.retry && { ...cycle.retry, wait: "unknown", isUnbounded: false, written: undefined };
}
