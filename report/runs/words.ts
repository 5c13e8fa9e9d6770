import type { Attempt, BreakerRecord, Skip, StopReason } from "../../runtime/log/records.js";
import type { Losses } from "../read/record-reader.js";
import { outcomeOf, OUTCOMES, type Run, tierName } from "./run.js";

// The log's codes in plain words. A code from a later release is shown as it is.

const KINDS: Record<string, string> = {
  rate_limit: "rate limit",
  server: "server error",
  network: "network error",
  format: "bad format",
  incomplete_output: "cut short",
  token_limit: "too many tokens",
  auth: "auth error",
  quota: "quota used up",
  unknown: "unknown error",
};

const STOPS: Record<StopReason, string> = {
  not_retryable: "sending the same request again cannot help",
  exhausted: "its attempts were used up",
  hint_too_long: "the provider asked for a longer wait than maxRetryAfterMs",
  wait_limit: "more waiting would have passed timeout.waitMs",
  deadline: "the run's timeout.totalMs left no more time",
  failover: "another tier was likely to answer sooner",
  circuit_open: "its circuit breaker was open",
  denied: "its last requests met a bad key, a used-up quota or an unknown model",
  throttled: "its last requests were all refused with a 429",
  sdk_retry: "the next attempt was left to the SDK's own retries",
  hanging: "its last requests were all hanging",
  queue_full: "the queue for its target was full",
  too_large: "the request could never fit rateLimit.tokensPerMinute",
  disabled: "it had been disabled",
  not_carried: "the request could not be carried over to it",
  retry_budget: "the target's retry budget was spent",
  outrun: "another tier answered first",
  adapt_failed: "the input could not be adapted any further",
  interrupted: "the stream had already delivered content",
  aborted: "the caller aborted",
};

const QUEUES: Record<NonNullable<Attempt["queuedFor"]>, string> = {
  cooldown: "its turn after 429s",
  rate_limit: "its turn under rateLimit",
  breaker: "the breaker's probe",
  concurrency: "a place under maxConcurrent",
  retry: "the rest of its backoff or Retry-After",
};

function lookUp(table: Record<string, string>, code: string): string {
  return Object.hasOwn(table, code) ? table[code]! : code.replaceAll("_", " ");
}

export function kindInWords(kind: string): string {
  return lookUp(KINDS, kind);
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Such as "3 of 1,200 runs". */
export function partOf(part: number, whole: number, noun: string): string {
  return `${part.toLocaleString("en")} of ${plural(whole, noun)}`;
}

export function duration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  return ms < 3_600_000 ? `${(ms / 60_000).toFixed(1)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}

/** An attempt in a word: its HTTP status, its kind of failure, or "ok". */
export function attemptLabel({ status, httpStatus, kind }: Attempt): string {
  if (status === "success") return "ok";
  return (httpStatus ?? 0) >= 400 ? String(httpStatus) : kindInWords(kind ?? status);
}

/** Such as "2. gpt-4o: rate limit". */
export function resultInWords(run: Run, { number, tier, status, kind }: Attempt): string {
  return `${number}. ${tierName(run, tier)}: ${status === "success" ? status : kindInWords(kind ?? status)}`;
}

/** Where an attempt went, if that is not where its run began and its tier's name does not say so. */
export function otherTargetOf(run: Run, { target, tier }: Attempt): string | undefined {
  return target === run.target || target === tier ? undefined : target?.replace(` ${tier}`, "");
}

/** Such as "HTTP 429 · 90 ms · req_7f3a". Another target and the model come first, unless they are named already. */
export function factsInWords(run: Run, attempt: Attempt): string {
  const { httpStatus, durationMs, inputTokens, outputTokens, requestId, tier } = attempt;
  const model = attempt.model ?? attempt.requestModel;
  const tokens = [
    inputTokens !== undefined && `${inputTokens} in`,
    outputTokens !== undefined && `${outputTokens} out`,
  ]
    .filter(Boolean)
    .join(", ");
  const target = otherTargetOf(run, attempt);
  return [
    target,
    !`${tierName(run, tier)} ${target}`.split(" ").includes(model!) && model,
    httpStatus && `HTTP ${httpStatus}`,
    duration(durationMs),
    tokens && `tokens ${tokens}`,
    requestId,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** Such as "policy support · plan pro · run 7f3a". */
export function labelsInWords({ policy, tags = {}, id }: Run): string {
  const labels = Object.entries(tags).map(([name, tag]) => `${name} ${tag}`);
  return [`policy ${policy}`, ...labels, `run ${id}`].join(" · ");
}

/** What happened before an attempt was sent, if it had to wait its turn. */
export function queueInWords({ queuedMs, queuedFor = "cooldown", hedged }: Attempt): string | undefined {
  if (hedged && !queuedMs) return "Started beside a slow tier.";
  return queuedMs ? `Waited ${duration(queuedMs)} for ${lookUp(QUEUES, queuedFor)}.` : undefined;
}

/** What followed an attempt, and why. */
export function reasonInWords(attempt: Attempt, next: Attempt | undefined): string {
  const { reason, delayMs, delaySource, retryAfterMs, kind } = attempt;
  if (reason === "ok")
    return kind ? `Answered, but flagged (${kindInWords(kind)}). It was returned as it came.` : "Answered.";
  if (reason === "retry" || reason === "adapt") {
    const source =
      delaySource === "retry_after" ? `Retry-After ${duration(retryAfterMs ?? 0)}, plus jitter` : "backoff";
    return `${reason === "adapt" ? "Adapted the input and retried" : "Retried"} ${delayMs ? `after ${duration(delayMs)} (${source})` : "at once"}.`;
  }
  const hint = reason === "hint_too_long" && retryAfterMs ? ` (${duration(retryAfterMs)})` : "";
  const fallback =
    next && next.tier !== attempt.tier && !next.hedged && !attempt.hedged
      ? ` Fell back to ${next.tier}.`
      : "";
  return `Stopped: ${lookUp(STOPS, reason)}${hint}.${fallback}`;
}

export function skipInWords(run: Run, { tier, reason, field }: Skip): string {
  if (field)
    return `Passed over ${tierName(run, tier)}: the request's ${field} could not be carried over to it.`;
  return `Left ${tierName(run, tier)} without a further attempt: ${lookUp(STOPS, reason)}.`;
}

/** Such as "24 runs · 3 recovered · 1 degraded". */
export function tallyInWords(runs: readonly Run[]): string {
  const outcomes = runs.map(outcomeOf);
  const counts = OUTCOMES.filter((outcome) => outcome !== "success").map(
    (outcome) => [outcomes.filter((other) => other === outcome).length, outcome] as const,
  );
  return [
    plural(runs.length, "run"),
    ...counts
      .filter(([count]) => count)
      .map(([count, outcome]) => `${count.toLocaleString("en")} ${outcome}`),
  ].join(" · ");
}

export function breakerName({ policy, target, tier, simulated }: BreakerRecord): string {
  const parts = [target !== "default" && target, tier !== "primary" && tier !== target && tier];
  return `${parts.filter(Boolean).join(" / ") || policy}${simulated ? " (simulated)" : ""}`;
}

/** What the caller got. */
export function servedInWords(run: Run): string {
  const { end, attempts } = run;
  const cause = end?.kind ? ` (${kindInWords(end.kind)})` : "";
  const tier = tierName(run, attempts.find(({ reason }) => reason === "ok")?.tier ?? "the provider");
  switch (end?.status) {
    case undefined:
      return run.isUnfinished
        ? "No end was logged. Its process was stopped first, or the log was cut off."
        : "No end has been logged yet.";
    case "success":
      return `Served a live answer from ${tier}.`;
    case "fallback":
      return `Served a live answer from the fallback ${tier}.`;
    case "cached":
      return `Every tier failed${cause}. Served a cached answer${end.cacheAgeMs === undefined ? "" : `, ${duration(end.cacheAgeMs)} old`}.`;
    case "degraded":
      return `Every tier failed${cause}. Served the degraded result.`;
    case "aborted":
      return "The caller aborted. Nothing more was served.";
    default:
      return `The caller got the error${cause}.`;
  }
}

/** Such as "rate limit 12, timeout 3". */
export function kindsInWords(counts: Record<string, number>): string {
  return Object.entries(counts)
    .map(([kind, count]) => `${kindInWords(kind)} ${count.toLocaleString("en")}`)
    .join(", ");
}

export function lossesInWords({ badLines, longLines, newerLines }: Losses): string[] {
  return [
    badLines &&
      `Skipped ${plural(badLines, "line")} that ${badLines === 1 ? "is not a record" : "are not records"}.`,
    longLines && `Skipped ${plural(longLines, "line")} longer than 64 KiB.`,
    newerLines &&
      `Skipped ${plural(newerLines, "record")} of a newer format. Update to a later release to read ${newerLines === 1 ? "it" : "them"}.`,
  ].filter((notice) => typeof notice === "string");
}

/** The labels that stand more than once, and so cannot tell their calls apart. */
export function repeatedIn(labels: Iterable<string>): Set<string> {
  const [seen, repeated] = [new Set<string>(), new Set<string>()];
  for (const label of labels) (seen.has(label) ? repeated : seen).add(label);
  return repeated;
}
