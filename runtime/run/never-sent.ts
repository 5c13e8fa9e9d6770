import { failureOf } from "../classify/classify.js";
import type { FailureKind, RunFailure } from "../classify/kinds.js";
import { type ErrorCode, recourseError } from "../errors.js";
import type { QueuedFor } from "../log/records.js";
import type { Run } from "./run.js";
import type { Tier } from "./tier.js";

// Options are named without "timeout.", since an SDK that finds that word in an error of `fetch` drops the error.

const WAITING_FOR: Record<QueuedFor, string> = {
  breaker: "its breaker to close",
  concurrency: "a place under maxConcurrent",
  cooldown: "the end of a pause that the provider asked for",
  rate_limit: "its turn under rateLimit",
};

function explain(run: Run, { end, obstacle = "cooldown" }: Tier<unknown>): [ErrorCode, FailureKind, string] {
  const { rateLimit, maxQueued = "its default of 1000" } = run.settings;
  const reason = end?.ending === "answered" ? undefined : end?.reason;
  const isLearnt = obstacle === "rate_limit" && !rateLimit;
  const awaited = isLearnt ? "its turn under the limit in the provider's headers" : WAITING_FOR[obstacle];
  const isRateLimit = obstacle !== "concurrency";
  if (reason === "disabled") return ["DISABLED", "overloaded", "disable() has switched it off"];
  if (reason === "too_large") {
    const size = run.options.tokens ?? `about ${run.hooks.guess?.inputTokens}`;
    const limit = rateLimit && rateLimit.tokensPerMinute;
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
export function neverSent(run: Run, tiers: Tier<unknown>[]): RunFailure {
  const tier = tiers.find(({ target }) => !target.isDisabled) ?? tiers[0]!;
  const { end, target } = tier;
  const [code, kind, why] = explain(run, tier);
  const reason = end?.ending === "answered" ? undefined : end?.reason;
  const mark = run.isSimulated ? ", after simulated failures" : "";
  const message = `${target.tier} was not tried (${reason}): ${why}${mark}`;
  const failure = {
    ...failureOf(kind),
    error: recourseError(code, kind, message, target.condition.lastError),
  };
  // A simulated outage keeps its form once it has opened the breaker.
  return (run.isSimulated && code === "CIRCUIT_OPEN" && run.hooks.disguise?.(failure)) || failure;
}
