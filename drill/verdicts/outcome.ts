import { hasAnswer, mayGoOn, type PolicyRun, type Request, type Trace } from "../trace.js";
import { isAnswered, isDiscarded, keyOf, type Run } from "./runs.js";

export interface Time {
  now: number;
  /** The command has ended. */
  isOver: boolean;
  patienceMs: number;
}

/** How one run went. */
export interface Outcome extends Run {
  verdict: "answered" | "degraded" | "failed" | "hung" | "untouched";
  /** Until its answer began, or its end. */
  durationMs: number;
  /** It has no answer, and has not ended. */
  isWaiting: boolean;
  /** It has no answer yet, and more may come of it. */
  isGoingOn: boolean;
  answer: Answer | undefined;
}

/** It sent nothing that met the fault, but a breaker that the fault had opened decided its way. */
function wasDiverted({ end, attempts }: PolicyRun): boolean {
  return Boolean(end?.simulated) && ![...attempts.values()].some(({ simulated }) => simulated);
}

interface Answer {
  by: string;
  at: number;
  /** Absent if it did not come over HTTP, or not in sight. */
  request?: Request;
}

function unseenAnswerOf(trace: Trace, { requests, policyRuns }: Run): Answer | undefined {
  const attempted = new Set([...requests, ...policyRuns].map(({ within }) => within && keyOf(within)));
  for (const { id: runId, attempts, end, within } of policyRuns) {
    const winner = [...attempts.values()].find(({ reason }) => reason === "ok");
    if (
      end &&
      winner &&
      !attempted.has(keyOf({ runId, number: winner.number })) &&
      !isDiscarded(trace, within)
    )
      return { by: winner.model ?? winner.tier, at: end.time };
  }
  return undefined;
}

/**
 * An answer saves a run only if each of its failures was followed by something else. It may be of an earlier
 * step. What the app does with it cannot be seen, so one counts even if it comes after the app's own
 * deadline, or if a `catch` has asked for it only to word an apology.
 */
function answerOf(trace: Trace, run: Run, replaced: Set<Request>): Answer | undefined {
  const isLooseEnd = (request: Request): boolean =>
    !hasAnswer(request) && !request.next && !replaced.has(request) && !isDiscarded(trace, request.within);
  if (run.requests.some(isLooseEnd)) return undefined;
  const request = run.requests.findLast((one) => isAnswered(trace, one));
  return request
    ? { by: request.model ?? request.host, at: request.response!.time, request }
    : unseenAnswerOf(trace, run);
}

/** Absent while it is too early to say. */
export function outcomeOf(trace: Trace, run: Run, replaced: Set<Request>, time: Time): Outcome | undefined {
  const { now, isOver, patienceMs } = time;
  const { requests, policyRuns } = run;
  const parts = [...requests, ...policyRuns];
  const last = requests.at(-1);
  const answer = answerOf(trace, run, replaced);
  const isDegraded = policyRuns.some(
    ({ end, within }) =>
      (end?.status === "cached" || end?.status === "degraded") && !isDiscarded(trace, within),
  );
  const isWaiting = !answer && parts.some(({ end }) => !end);
  const isGoingOn = !isOver && !answer && !isDegraded && (last ? mayGoOn(last, now) : isWaiting);
  // A stream that has begun is no longer waited for, however long it takes.
  const begunAt = answer?.at ?? (last?.end ? undefined : last?.response?.time);
  const endedAt = begunAt ?? parts.reduce((latest, { end }) => Math.max(latest, end?.time ?? now), 0);
  const durationMs = Math.max(
    0,
    endedAt - parts.reduce((first, part) => Math.min(first, part.time), Infinity),
  );
  const outcome = { ...run, durationMs, isWaiting, isGoingOn, answer };

  if (!requests.some(({ hit }) => hit) && !policyRuns.some(wasDiverted))
    return { ...outcome, verdict: "untouched" };
  const givenUpAt = requests.findIndex(({ end }) => end?.wasHung && end.time <= endedAt);
  // What the app does once the drill has ended the wait, it would not have done in a real hang.
  if (givenUpAt >= 0) return { ...outcome, requests: requests.slice(0, givenUpAt + 1), verdict: "hung" };
  if (durationMs > patienceMs) return { ...outcome, verdict: "hung" };
  if (answer || isDegraded) return { ...outcome, verdict: answer ? "answered" : "degraded" };
  return isGoingOn ? undefined : { ...outcome, verdict: "failed" };
}
