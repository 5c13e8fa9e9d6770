import { type Call, closest, descendants, isCall, isFunction, isLoop, lastName, type Node } from "../ast.js";
import { llmCallOf } from "../calls/recognise.js";
import { playLoop, playRecursion } from "../paths/play.js";
import type { Project } from "../project.js";
import { triesAlternatives } from "../retries/alternatives.js";
import { withinLimits } from "../retries/cycle.js";
import { triesInTurn } from "../retries/helpers.js";
import { cycleOfFunction } from "../retries/recursion.js";
import type { Retry } from "../retries/retry.js";
import { isConsumed, llmCallsReached } from "../work/reached.js";
import type { Work } from "../work/work.js";
import { rescuesAt } from "./fallbacks.js";

const OUTAGES = [429, 500, 503];

type NextAttempt = "fallback" | "retry" | undefined;
type Ways = Pick<NonNullable<Retry["written"]>, "scope" | "again">;

/** Whether `call`, failing with `status`, may lead round a loop or to one of `again`. What it calls is not played. */
function leadsOn(project: Project, call: Call, { scope, again }: Ways, status?: number): boolean {
  const work: Work = { path: [call], kind: "other", isFetch: false, uses: new Set() };
  return (["throws", "returns a failure"] as const).some((way) => {
    const turn = withinLimits(() =>
      isLoop(scope)
        ? playLoop(project, scope, work, { work: way, status })
        : playRecursion(project, scope, again, work, { work: way, status }),
    );
    const isNoticed = way === "throws" || turn?.machine.readsStatus || turn?.machine.readsOutcome;
    return !turn || (turn.repeats && isNoticed);
  });
}

/** False for a retry that is only for other errors, such as a model that is not found. */
export function meetsOutage(project: Project, { written }: Retry): boolean {
  const repeats = (status?: number): boolean => leadsOn(project, written!.work.path[0]!, written!, status);
  return project.once(meetsOutage, written, true, true, () => OUTAGES.some(repeats) || !repeats());
}

function wordsOf(code: Node): string {
  return descendants(code)
    .map((node) => (node.type === "Literal" ? node.raw : lastName(node) || node.type))
    .join();
}

/** How a catch goes on from one call of a model to the next, if an outage makes it do so. */
function turnBetween(project: Project, first: Call, second: Call): NextAttempt {
  const scope = closest(first, isFunction);
  if (scope && !OUTAGES.some((status) => leadsOn(project, first, { scope, again: [second] }, status)))
    return undefined;
  const startsOver = scope && cycleOfFunction(project, scope)?.retry?.written?.again.includes(second);
  return startsOver || wordsOf(first) === wordsOf(second) ? "retry" : "fallback";
}

/** Whether the code right round `node` asks another model, or the same again, when one fails. `call` is one of them. */
export function turnAfterFailure(project: Project, node: Node, call: Call | undefined): NextAttempt {
  const parent = node.parent!;
  const isInTurn = isLoop(parent)
    ? call && node === parent.body && triesAlternatives(project, parent, call)
    : isCall(parent) &&
      isFunction(node) &&
      triesInTurn(project, parent, parent.arguments.indexOf(node as never));
  if (isInTurn) return "fallback";
  const mayFail = (one: Call): boolean =>
    isConsumed(one) || one.parent.type === "ReturnStatement" || llmCallOf(project, one) !== undefined;
  const rescues = rescuesAt(node);
  if (!rescues.length || !call || !mayFail(call)) return undefined;
  // Behind an interface, another provider is known only as the same method with the same request.
  const isAlike = (other: Call): boolean =>
    lastName(other.callee) === lastName(call.callee) &&
    !llmCallOf(project, call) &&
    other.arguments.map(wordsOf).some((words) => call.arguments.map(wordsOf).includes(words));
  const turns = rescues.flatMap(({ attempt, aftermath }) =>
    (attempt === node ? aftermath : [attempt])
      .flatMap((code) => descendants(code).filter(isCall).filter(mayFail))
      .filter((other) => isAlike(other) || llmCallsReached(project, other).length)
      .map((other) =>
        attempt === node ? turnBetween(project, call, other) : turnBetween(project, other, call),
      ),
  );
  return turns.includes("fallback") ? "fallback" : turns.find(Boolean);
}
