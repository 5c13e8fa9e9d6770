import { mayGoOn, type PolicyRun, type Trace } from "../trace.js";
import { isAnswered, isDiscarded, type Run } from "./runs.js";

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
  /** Who gave the live answer. */
  answeredBy?: string;
}

/** It sent nothing that met the fault, but a breaker that the fault had opened decided its way. */
function wasDiverted({ end, attempts }: PolicyRun): boolean {
  return Boolean(end?.simulated) && ![...attempts.values()].some(({ simulated }) => simulated);
}

/** A live answer that did not come over HTTP, or not in sight. */
function unseenAnswerOf(trace: Trace, { requests, policyRuns }: Run): { by: string; at: number } | undefined {
  const attempted = new Set(
    [...requests, ...policyRuns].map(({ within }) => `${within?.runId} ${within?.number}`),
  );
  for (const { id, attempts, end, within } of policyRuns) {
    const winner = [...attempts.values()].find(({ reason }) => reason === "ok");
    if (end && winner && !attempted.has(`${id} ${winner.number}`) && !isDiscarded(trace, within))
      return { by: winner.model ?? winner.tier, at: end.time };
  }
  return undefined;
}

function answerOf(trace: Trace, run: Run): { by: string; at: number } | undefined {
  const live = run.requests.findLast((request) => isAnswered(trace, request));
  return live ? { by: live.model ?? live.host, at: live.answeredAt! } : unseenAnswerOf(trace, run);
}

/** Absent while it is too early to say. */
export function outcomeOf(trace: Trace, run: Run, { now, isOver, patienceMs }: Time): Outcome | undefined {
  const { requests, policyRuns } = run;
  const parts = [...requests, ...policyRuns];
  const answer = answerOf(trace, run);
  const isDegraded = policyRuns.some(
    ({ end, within }) =>
      (end?.status === "cached" || end?.status === "degraded") && !isDiscarded(trace, within),
  );
  const isWaiting = !answer && parts.some(({ end }) => !end);
  const startedAt = parts.reduce((first, { time }) => Math.min(first, time), Infinity);
  const endedAt = answer?.at ?? parts.reduce((last, { end }) => Math.max(last, end?.time ?? now), 0);
  const last = requests.at(-1);
  const isGoingOn = !isOver && !answer && !isDegraded && (last ? mayGoOn(last, now) : isWaiting);
  const durationMs = Math.max(0, endedAt - startedAt);
  const outcome = { ...run, durationMs, isWaiting, isGoingOn, answeredBy: answer?.by };

  if (!requests.some(({ hit }) => hit) && !policyRuns.some(wasDiverted))
    return { ...outcome, verdict: "untouched" };
  const givenUpAt = requests.findIndex(({ end }) => end?.wasHung);
  // What the app does once the drill has ended the wait, it would not have done in a real hang.
  if (givenUpAt >= 0) return { ...outcome, requests: requests.slice(0, givenUpAt + 1), verdict: "hung" };
  if (durationMs > patienceMs) return { ...outcome, verdict: "hung" };
  if (answer || isDegraded) return { ...outcome, verdict: answer ? "answered" : "degraded" };
  return isGoingOn ? undefined : { ...outcome, verdict: "failed" };
}
