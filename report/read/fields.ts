import type {
  Attempt,
  BreakerRecord,
  ProcessStamp,
  RunRecord,
  Site,
  Skip,
  Tags,
} from "../../runtime/log/records.js";
import { isObject, type Loose } from "../../runtime/shape.js";

// A log may come from anywhere. Only known fields are kept, each of the right type and of bounded size.

const MAX_TEXT = 200;
const MAX_PATH = 1000;
const MAX_SKIPS = 20;
const MAX_TAGS = 10;
/** The latest time that a `Date` can hold. */
export const LAST_TIME = 8.64e15;
/** As seconds, the years 2001 to 2286. As milliseconds, too early for a real clock and too late for a test's. */
const SECONDS = { from: 1e9, to: 1e10 };
const ISO_TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d/;

export function textOf<T extends string>(value: unknown, limit: number = MAX_TEXT): T | undefined {
  if (typeof value !== "string") return undefined;
  return (value.length > limit ? `${value.slice(0, limit)}…` : value) as T;
}

export function numberOf(value: unknown): number | undefined {
  return typeof value === "number" && value >= 0 && value <= LAST_TIME ? value : undefined;
}

function timeOf(value: unknown): number | undefined {
  return numberOf(typeof value === "string" && ISO_TIME.test(value) ? Date.parse(value) : value);
}

/**
 * A logger may have put its own time in place of the record's, in ISO 8601 or in seconds. A whole second is read as
 * its end, since a run starts at the earliest of its times, and those of its attempts are exact.
 */
export function recordTimeOf(record: Loose): number | undefined {
  const time = timeOf(record.time);
  if (time === undefined || time < SECONDS.from || time >= SECONDS.to) return time;
  return Number.isInteger(time) ? time * 1000 + 999 : Math.round(time * 1000);
}

export function siteOf(site: unknown): Site | undefined {
  if (!isObject(site) || typeof site.file !== "string" || !Number.isInteger(site.line) || site.line < 1)
    return undefined;
  return {
    file: textOf(site.file, MAX_PATH)!,
    line: site.line,
    column: Math.floor(numberOf(site.column) || 1),
    script: textOf(site.script),
    generated: site.generated === true || undefined,
  };
}

export function processOf(process: unknown): ProcessStamp | undefined {
  if (!isObject(process) || !Number.isInteger(process.pid) || process.pid < 1) return undefined;
  const startedAt = numberOf(process.startedAt);
  return startedAt === undefined
    ? undefined
    : { host: textOf(process.host) ?? "", pid: process.pid, startedAt };
}

export function tagsOf(tags: unknown): Tags | undefined {
  if (!isObject(tags)) return undefined;
  const entries = Object.entries(tags).slice(0, MAX_TAGS);
  return Object.fromEntries(
    entries.map(([name, tag]) => [textOf(name), typeof tag === "number" ? tag : (textOf(tag) ?? "")]),
  );
}

export function attemptOf(record: Loose): Attempt | undefined {
  const number = numberOf(record.number);
  const startedAt = timeOf(record.startedAt);
  if (!number || startedAt === undefined || typeof record.status !== "string") return undefined;
  return {
    number,
    tier: textOf(record.tier) ?? "",
    target: textOf(record.target),
    status: textOf<Attempt["status"]>(record.status)!,
    kind: textOf(record.kind),
    httpStatus: numberOf(record.httpStatus),
    startedAt,
    durationMs: numberOf(record.durationMs) ?? 0,
    delayMs: numberOf(record.delayMs) ?? 0,
    delaySource: textOf(record.delaySource),
    reason: textOf<Attempt["reason"]>(record.reason) ?? "ok",
    retryAfterMs: numberOf(record.retryAfterMs),
    queuedMs: numberOf(record.queuedMs),
    queuedFor: textOf(record.queuedFor),
    hedged: record.hedged === true || undefined,
    model: textOf(record.model),
    requestModel: textOf(record.requestModel),
    requestId: textOf(record.requestId),
    inputTokens: numberOf(record.inputTokens),
    outputTokens: numberOf(record.outputTokens),
    simulated: record.simulated === true || undefined,
  };
}

export type RunEnd = Omit<
  RunRecord,
  "v" | "type" | "policy" | "process" | "runId" | "target" | "name" | "tags" | "site" | "client"
>;

export function runEndOf(record: Loose, time: number): RunEnd | undefined {
  if (typeof record.status !== "string") return undefined;
  const skipped = Array.isArray(record.skipped)
    ? record.skipped.filter(isObject).slice(0, MAX_SKIPS)
    : undefined;
  return {
    time,
    status: textOf<RunEnd["status"]>(record.status)!,
    attempts: numberOf(record.attempts) ?? 0,
    durationMs: numberOf(record.durationMs) ?? 0,
    kind: textOf(record.kind),
    skipped: skipped?.map(({ tier, reason, field }): Skip => ({
      tier: textOf(tier) ?? "",
      reason: textOf<Skip["reason"]>(reason) ?? "exhausted",
      ...(typeof field === "string" && { field: textOf(field) }),
    })),
    cacheAgeMs: numberOf(record.cacheAgeMs),
    simulated: record.simulated === true || undefined,
  };
}

export function breakerOf(record: Loose, time: number): BreakerRecord | undefined {
  if (!/^(closed|open|half_open)$/.test(textOf(record.state) ?? "")) return undefined;
  const [policy, target, tier] = [record.policy, record.target, record.tier].map(
    (name) => textOf(name) ?? "default",
  );
  return {
    v: 1,
    type: "breaker",
    time,
    policy: policy!,
    policyNumber: numberOf(record.policyNumber),
    process: processOf(record.process),
    target: target!,
    tier: tier!,
    state: record.state,
    openForMs: numberOf(record.openForMs),
    simulated: record.simulated === true || undefined,
  };
}
