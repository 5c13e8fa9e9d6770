import { failureOf } from "../classify/classify.js";
import type { RunFailure } from "../classify/kinds.js";
import { comesFromSimulation, recourseError } from "../errors.js";
import type { Finding } from "../health/target.js";
import type { Attempt } from "../log/records.js";
import { isModelId, noteReportedUsage, noteUsage } from "../log/usage.js";
import { detach, isObject, type Loose } from "../shape.js";
import { RequestSignal } from "./abort.js";
import { discardValue, type FailedAttempt } from "./live-value.js";
import type { Run } from "./run.js";
import { settle, type Settled } from "./settle.js";
import type { KnownTier } from "./tiers.js";
import type { CallContext } from "./types.js";

const SAME_MOMENT_MS = 250;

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
  Accepted<A> | { failure: RunFailure; finding: Finding }
);

export interface AttemptPlan<A> {
  run: Run;
  /** The attempt's log entry, which is filled in here. */
  attempt: Attempt;
  tier: KnownTier;
  context: Omit<CallContext<unknown, string | undefined>, "signal" | "reportUsage">;
  judge: Judge<A>;
  signal: AbortSignal | undefined;
  /** The tier's last failure, whose error becomes the cause of a timeout. */
  previous: FailedAttempt | undefined;
}

async function callAndJudge<A>(plan: AttemptPlan<A>, request: RequestSignal): Promise<Verdict<A>> {
  const { run, attempt, tier, context, judge } = plan;
  const pending = tier.call({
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

/**
 * Whether the attempt began and ended with the retries that an SDK above `protectedFetch` has just ended. Its error for a timeout
 * keeps nothing of what `fetch` threw, so only the times can tell.
 */
function wasRetriedBySdk({ settings: { clock, endedBySdk } }: Run, { durationMs }: Attempt): boolean {
  if (!endedBySdk) return false;
  const [endedSinceMs, beganBeforeMs] = [clock.now() - endedBySdk.at, durationMs - endedBySdk.tookMs];
  return endedSinceMs < SAME_MOMENT_MS && beganBeforeMs >= 0 && beganBeforeMs < SAME_MOMENT_MS;
}

function verdictOf<A>(
  settled: Settled<Verdict<A>>,
  plan: AttemptPlan<A>,
  request: RequestSignal,
  limitMs: number,
): Verdict<A> {
  const { run, attempt, signal, previous } = plan;
  switch (settled.ending) {
    case "returned":
      return settled.value;
    case "aborted":
      return { failure: run.abortFailure(settled.error, signal?.reason) };
    case "timeout": {
      const option = run.nameOfLimit(limitMs);
      const message = `no answer in ${attempt.durationMs} ms, which is all that ${option} allows`;
      const error = recourseError("TIMEOUT", "timeout", message, previous?.failure.error);
      request.cancel(error);
      return { failure: { ...failureOf("timeout"), error } };
    }
    case "threw": {
      const failure = run.classify(settled.error);
      if (
        (settled.error as Loose)?.constructor?.name === "APIConnectionTimeoutError" &&
        wasRetriedBySdk(run, attempt)
      )
        failure.retryable = false;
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

/** What a failure says about the provider's health. */
function findingOf(run: Run, failure: RunFailure, { simulated, durationMs }: Attempt): Finding {
  const { kind, httpStatus, retryAfterMs, isAboutRequest } = failure;
  if (kind === "aborted") return run.hasTimedOut ? { kind: "timeout" } : "unknown";
  const wasCutShort = run.settings.clock.now() >= run.deadline && durationMs < run.fairAttemptMs;
  if (kind === "unknown" || wasCutShort || (run.hooks.isLookup && kind === "not_found")) return "unknown";
  return isAboutRequest ? "up" : { kind, httpStatus, retryAfterMs, isSimulated: simulated };
}

/** Makes the call once, within the attempt's time, and says how that ended. Never rejects. */
export async function makeAttempt<A>(plan: AttemptPlan<A>): Promise<AttemptEnd<A>> {
  const { run, attempt, signal } = plan;
  const { clock } = run.settings;
  const request = new RequestSignal();
  const startedAt = clock.now();
  const limitMs = run.attemptMsFrom(startedAt);
  const work = (): Promise<Verdict<A>> =>
    run.callWithin(attempt, plan.tier, () => callAndJudge(plan, request));
  const settled = await settle(work, { clock, limitMs, signal, request });
  attempt.durationMs = clock.now() - startedAt;

  const verdict = verdictOf(settled, plan, request, limitMs);
  const { model } = plan.tier.identity;
  if (!plan.tier.address && isModelId(model)) attempt.model ??= model;
  if ("answer" in verdict) return { ...verdict, request };

  const { failure } = verdict;
  noteFailure(attempt, failure);
  detach(() => comesFromSimulation(failure.error) && (attempt.simulated = true));
  if (attempt.simulated) run.isSimulated = true;
  return { failure, request, finding: findingOf(run, failure, attempt) };
}
