import { closest, descendants, isCallOf, isFunction, lastName, nameOfFunction, type Node } from "../ast.js";
import type { Project } from "../project.js";
import { resolve } from "../values/resolve.js";
import { textsIn } from "../values/text.js";
import { isInHandler } from "../work/handlers.js";
import { sourcesOf } from "../work/sources.js";
import { RETRY_WORD, type Work } from "../work/work.js";

// What the names and the form of a loop say of its purpose, where playing it cannot tell.

export const COUNTER_NAME: RegExp =
  /[aA]ttempt|ATTEMPT|[rR]etr(?!\w*able|iev)|RETR(?!\w*ABLE|IEV)|(?<![a-zA-Z])(tries|TRIES)|Tries/;
const WAITING_NAME =
  /^ (wait|poll(ing|er)?|await|probe|ping|until|eventually) | (wait for|ready|readiness|health\w*|alive) /;
const POLLING_WORD =
  / (poll\w*|status|state|ready|pending|processing|running|complete[d]?|done|finished|exists?|found|lock\w*|visible|loaded|check\w*|waiting|selector) /;
const PROBE_URL = / (health\w*|readyz?|readiness|ping) /;

/** ` already sent ` for `alreadySent`, so that a pattern can ask for whole words. */
export function wordsOf(text: string): string {
  return ` ${text
    .replace(/([a-z])(?=[A-Z])/g, "$1 ")
    .replace(/[^a-zA-Z]+/g, " ")
    .trim()
    .toLowerCase()} `;
}

export function isNamedRetry(scope: Node): boolean {
  const fn = isFunction(scope) ? scope : closest(scope, isFunction);
  return fn !== undefined && / retr(y|ies) /.test(wordsOf(nameOfFunction(fn)));
}

/** Whether `scope` is, or lies in, a function such as `waitForPort`. */
export function isNamedWait(scope: Node): boolean {
  if (isNamedRetry(scope)) return false;
  for (let up: Node | undefined = scope; up; up = up.parent)
    if (isFunction(up) && WAITING_NAME.test(wordsOf(nameOfFunction(up)))) return true;
  return false;
}

/** Whether the code speaks of retries, and of nothing that a poll or a search would. */
export function saysItRetries(scope: Node): boolean {
  const words = descendants(scope).map((node) =>
    node.type === "Literal" ? String(node.value) : lastName(node),
  );
  const isPolling = (word: string): boolean => POLLING_WORD.test(wordsOf(word));
  return words.some((word) => RETRY_WORD.test(word)) && !words.some(isPolling) && !isNamedWait(scope);
}

export function countsAttempts(scope: Node): boolean {
  return descendants(scope).some((node) => node.type === "Identifier" && COUNTER_NAME.test(node.name));
}

/** `for (let attempt = 0; attempt < 3; ...)`, which an agent's turns are not called. */
export function hasAttemptsInHead(scope: Node): boolean {
  return scope.type === "ForStatement" && scope.update !== null && countsAttempts(scope.update);
}

/** Whether the work is given something that is awaited anew each time: a question, a screenshot, an earlier result. */
export function hasFreshInput(scope: Node, { path: [call] }: Work): boolean {
  return call!.arguments.some((argument) =>
    [...sourcesOf(argument, scope).code].some(({ type }) => type === "AwaitExpression"),
  );
}

export function isPower(node: Node): boolean {
  return (node.type === "BinaryExpression" && node.operator === "**") || isCallOf(node, "pow");
}

export function backsOff(scope: Node): boolean {
  return descendants(scope).some(isPower);
}

function changesCount(node: Node): boolean {
  return node.type === "UpdateExpression" || (node.type === "AssignmentExpression" && node.operator !== "=");
}

export function countsFailures(scope: Node): boolean {
  return descendants(scope).some((node) => changesCount(node) && isInHandler(node, scope));
}

/** Watching the clock without counting attempts is how code waits for something to appear. */
function isTimedOnly(scope: Node): boolean {
  const code = descendants(scope);
  return !code.some(changesCount) && !countsAttempts(scope) && code.some((node) => isCallOf(node, "now"));
}

/** A start-up wait has the form of a retry, but there "failure" only means "not yet". */
export function isReadinessProbe(project: Project, scope: Node, { kind, path }: Work): boolean {
  if (kind === "llm") return false;
  if (kind !== "http" && isTimedOnly(scope)) return true;
  // OAuth's device flow answers "not yet" with an error.
  const awaitsUser = (node: Node): boolean =>
    node.type === "Literal" && node.value === "authorization_pending";
  if (isNamedWait(scope) || descendants(scope).some(awaitsUser)) return true;
  const [url, options] = path.at(-1)!.arguments;
  return (
    kind === "http" &&
    textsIn(resolve(project, url)).some(
      (text) => PROBE_URL.test(wordsOf(text)) || (!options && /localhost|127\.0/.test(text)),
    )
  );
}
