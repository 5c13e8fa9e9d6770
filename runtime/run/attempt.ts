import { failureOf } from "../classify/classify.js";
import type { FailureKind, RunFailure } from "../classify/kinds.js";
import { recourseError } from "../errors.js";
import { comesFromSimulation, simulatedFailure } from "../faults.js";
import type { Attempt } from "../log/records.js";
import { noteReportedUsage, noteUsage } from "../log/usage.js";
import { detach, isObject } from "../shape.js";
import { RequestSignal } from "./abort.js";
import { discardValue } from "./live-value.js";
import type { Run } from "./run.js";
import { settle, type Settled } from "./settle.js";
import type { AnyCall, CallContext } from "./types.js";

interface Accepted<A> {
  answer: A;
  /** It is a stream, which has begun well and may yet break. */
  isArriving?: boolean;
}

export type Verdict<A> = Accepted<A> | { failure: RunFailure };

/** Makes an answer of what a call returned, or finds it wanting. A stream is read up to its first content. */
export type Judge<A> = (
  run: Run,
  value: unknown,
  attempt: Attempt,
  request: RequestSignal,
) => Promise<Verdict<A>>;

export type AttemptEnd<A> = { request: RequestSignal } & (
  | ({ ending: "answered" } & Accepted<A>)
  /** An `inconclusive` failure says nothing about the provider's health. */
  | { ending: "failed" | "inconclusive"; failure: RunFailure }
);

export interface AttemptPlan<A> {
  run: Run;
  /** The attempt's log entry, which is filled in here. */
  attempt: Attempt;
  call: AnyCall;
  context: Omit<CallContext<unknown, string | undefined>, "signal" | "reportUsage">;
  judge: Judge<A>;
  signal: AbortSignal | undefined;
  /** The tier's last error, which becomes the cause of a timeout. */
  earlierError: unknown;
  /** The kind with which it is to fail on purpose. */
  fault: FailureKind | undefined;
}

async function callAndJudge<A>(plan: AttemptPlan<A>, request: RequestSignal): Promise<Verdict<A>> {
  const { run, attempt, call, context, judge, fault } = plan;
  if (fault) {
    const failure = simulatedFailure(fault);
    return { failure: run.hooks.disguise?.(failure) ?? failure };
  }
  const pending = call({
    get signal() {
      return request.signal;
    },
    reportUsage: (usage) => noteReportedUsage(attempt, usage),
    ...context,
  });
  const value = await pending;
  // A stream of openai, Anthropic or Groq has no headers, but the promise that gave it does.
  if (isObject(pending) && pending.responsePromise && !request.isCancelled)
    noteUsage(attempt, await pending.responsePromise);
  if (!request.isCancelled) return judge(run, value, attempt, request);
  // It came too late, and the attempt has already ended.
  discardValue(value, request);
  throw request.signal.reason;
}

function verdictOf<A>(
  settled: Settled<Verdict<A>>,
  plan: AttemptPlan<A>,
  request: RequestSignal,
  limitMs: number,
): Verdict<A> {
  const { run, attempt, signal, earlierError } = plan;
  switch (settled.ending) {
    case "returned":
      return settled.value;
    case "aborted":
      return { failure: run.abortFailure(settled.error, signal?.reason) };
    case "timeout": {
      const option = run.nameOfLimit(limitMs);
      const message = `no answer in ${attempt.durationMs} ms, which is all that ${option} allows`;
      const error = recourseError("TIMEOUT", "timeout", message, earlierError);
      request.cancel(error);
      return { failure: { ...failureOf("timeout"), error } };
    }
    case "threw": {
      const failure = run.classify(settled.error);
      // The call took our signal and the caller's has not fired: some SDKs report their own timeout so.
      const isSdkTimeout = failure.kind === "aborted" && run.options.signal && request.isTaken;
      return { failure: { ...(isSdkTimeout ? failureOf("timeout") : failure), error: settled.error } };
    }
  }
}

function noteFailure(attempt: Attempt, { kind, httpStatus, retryAfterMs, error }: RunFailure): void {
  attempt.status = kind === "aborted" ? "aborted" : "failed";
  attempt.kind = kind;
  attempt.httpStatus = httpStatus ?? attempt.httpStatus;
  if (retryAfterMs !== undefined) attempt.retryAfterMs = retryAfterMs;
  detach(() => noteUsage(attempt, error));
}

/** Makes the call once, within the attempt's time, and says how that ended. Never rejects. */
export async function makeAttempt<A>(plan: AttemptPlan<A>): Promise<AttemptEnd<A>> {
  const { run, attempt, signal } = plan;
  const { clock } = run.settings;
  const request = new RequestSignal();
  const startedAt = clock.now();
  const limitMs = run.attemptMsFrom(startedAt);
  const work = (): Promise<Verdict<A>> => run.callWithin(attempt, () => callAndJudge(plan, request));
  const settled = await settle(work, { clock, limitMs, signal, request });
  attempt.durationMs = clock.now() - startedAt;

  const verdict = verdictOf(settled, plan, request, limitMs);
  if ("answer" in verdict) return { ending: "answered", ...verdict, request };

  const { failure } = verdict;
  noteFailure(attempt, failure);
  detach(() => comesFromSimulation(failure.error) && (attempt.simulated = run.isSimulated = true));
  const wasCutShort = settled.ending === "timeout" && limitMs < run.fairAttemptMs;
  const isInconclusive = wasCutShort || failure.kind === "aborted" || failure.kind === "unknown";
  return { ending: isInconclusive ? "inconclusive" : "failed", failure, request };
}
