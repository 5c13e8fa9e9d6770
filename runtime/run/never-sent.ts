import { failureOf } from "../classify/classify.js";
import type { FailureKind, RunFailure } from "../classify/kinds.js";
import { type ErrorCode, recourseError } from "../errors.js";
import type { QueuedFor } from "../log/records.js";
import type { Run } from "./run.js";
import type { TierRun } from "./tier-run.js";

const WAITING_FOR: Record<QueuedFor, string> = {
  breaker: "its breaker to close",
  concurrency: "a place under maxConcurrent",
  cooldown: "its turn after 429s",
  rate_limit: "its turn under rateLimit",
};

function explain({ run, tier, stopped: reason, waits }: TierRun<unknown>): [ErrorCode, FailureKind, string] {
  const { maxQueued = "its default of 1000" } = run.settings;
  const { obstacle = "rate_limit" } = waits;
  const awaited = WAITING_FOR[obstacle];
  const isRateLimit = obstacle !== "concurrency";
  if (reason === "disabled") return ["DISABLED", "overloaded", "disable() has switched it off"];
  if (reason === "too_large") {
    const size = run.options.tokens ?? `about ${run.hooks.guess?.inputTokens}`;
    const limit = tier.identity.limits?.tokens;
    return ["TOO_LARGE", "token_limit", `${size} tokens can never fit rateLimit.tokensPerMinute of ${limit}`];
  }
  if (reason === "circuit_open" || obstacle === "breaker")
    return ["CIRCUIT_OPEN", "overloaded", "its breaker is open"];
  if (reason === "queue_full") {
    const why = `the calls that wait for ${awaited} have reached maxQueued (${maxQueued})`;
    return ["QUEUE_FULL", isRateLimit ? "rate_limit" : "overloaded", why];
  }
  if (reason === "deadline") return ["TIMEOUT", "timeout", `${run.deadlineName} left no time`];
  return ["TIMEOUT", isRateLimit ? "rate_limit" : "timeout", `waitMs is too short to wait for ${awaited}`];
}

/** The failure of a run in which nothing could be sent. It names the option that ended the run. */
export function neverSent(run: Run, tiers: TierRun<unknown>[]): RunFailure {
  const tier =
    tiers.find(({ stopped }) => stopped && stopped !== "disabled" && stopped !== "not_carried") ?? tiers[0]!;
  const [code, kind, why] = explain(tier);
  const mark = run.isSimulated ? ", after simulated failures" : "";
  const message = `${tier.tier.name} was not tried (${tier.stopped}): ${why}${mark}`;
  // The provider's own error is not kept, since it may hold another run's prompt.
  const { cause } = tier.target.breaker;
  const latest =
    cause &&
    Object.assign(new Error(`Its latest failure: ${cause.kind}`), {
      kind: cause.kind,
      status: cause.httpStatus,
    });
  return { ...failureOf(kind), error: recourseError(code, kind, message, latest) };
}
