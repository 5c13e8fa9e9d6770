import type { FailureKind } from "../classify/kinds.js";

// These types are the log's allow-list: no field may hold a prompt, an output, a key or an error's text.

export type RunStatus = "success" | "fallback" | "cached" | "degraded" | "failed" | "aborted";

/** Why a breaker is open: an outage, a refused key or model, requests that hang, or 429s. */
export type Trouble = "circuit_open" | "denied" | "hanging" | "throttled";

/** Why a tier was left. */
export type StopReason =
  | Trouble
  | "not_retryable"
  | "exhausted"
  | "hint_too_long"
  | "wait_limit"
  | "deadline"
  | "failover"
  | "sdk_retry"
  | "queue_full"
  | "too_large"
  | "disabled"
  | "not_carried"
  | "retry_budget"
  | "outrun"
  | "adapt_failed"
  | "interrupted"
  | "aborted";

/** `cooldown` is the backlog after 429s, and `rate_limit` the user's `rateLimit`. */
export type QueuedFor = "cooldown" | "rate_limit" | "breaker" | "concurrency";

export interface Attempt {
  /** Counts from 1, across all tiers of the run. */
  number: number;
  /** The model, the fallback's name, or "primary". */
  tier: string;
  /** Present if it is not the first tier's. In the log it takes the place of the run's. */
  target?: string;
  status: "success" | "failed" | "aborted";
  /** On a success, it marks an answer that was empty, cut short or refused and was returned all the same. */
  kind?: FailureKind;
  httpStatus?: number;
  /** Milliseconds since the epoch. */
  startedAt: number;
  durationMs: number;
  /** The wait chosen after this attempt. */
  delayMs: number;
  delaySource?: "backoff" | "retry_after";
  /** What happened next, or why the tier ended here. */
  reason: "ok" | "retry" | "adapt" | StopReason;
  /** The provider's hint, whether or not it was short enough to obey. */
  retryAfterMs?: number;
  /** Time spent waiting before this attempt, and what for. `retry` is the rest of a wait, after another tier. */
  queuedMs?: number;
  queuedFor?: QueuedFor | "retry";
  /** It began beside a slow tier, under `hedgeAfterMs`. */
  hedged?: true;
  /** The tier's entry in `models`, or else the model that the answer or the target names. */
  model?: string;
  /** Under `protectedFetch`, the model that the request named. */
  requestModel?: string;
  requestId?: string;
  inputTokens?: number;
  outputTokens?: number;
  /** It met a failure that came from a drill, `RECOURSE_FAULTS` or `simulate`. */
  simulated?: true;
}

/** A tier that was left between attempts, or never tried. */
export interface Skip {
  tier: string;
  reason: StopReason;
  /** For `not_carried`: the request's field that the tier could not take. Only its name, never its value. */
  field?: string;
}

export interface Site {
  file: string;
  line: number;
  column: number;
  /** The start of the SHA-256 of the script as the engine loaded it, which tells one version of a file from another. */
  script?: string;
  /** The line and the column are those of code that a dev server made from the file, and not the file's own. */
  generated?: true;
}

/** The process that wrote a record. Only the file log has it. */
export interface ProcessStamp {
  host: string;
  pid: number;
  /** Milliseconds since the epoch. */
  startedAt: number;
}

export const SCRIPT_HASH_LENGTH = 12;

export type Tags = Record<string, string | number>;

interface Stamp {
  v: 1;
  /** Milliseconds since the epoch. */
  time: number;
  policy: string;
  process?: ProcessStamp;
}

interface RunStamp extends Stamp {
  runId: string;
  /** The name of the run's `target`, unless that is known only by its identity. */
  target?: string;
  /** The run's `name` and `tags`. */
  name?: string;
  tags?: Tags;
  /** The caller. Present only while `RECOURSE_LOG_DIR` is set, and under `drill` and `watch`. */
  site?: Site;
  /** Where the `protectedFetch` or the middleware was made, if `site` is a line that has called through it. */
  client?: Site;
}

export type Sites = Pick<RunStamp, "site" | "client">;

export interface StartRecord extends RunStamp {
  type: "start";
}

export interface AttemptRecord extends RunStamp, Attempt {
  type: "attempt";
}

export interface RunRecord extends RunStamp {
  type: "run";
  status: RunStatus;
  /** How many attempts were made. */
  attempts: number;
  durationMs: number;
  /** The failure that ended the run, or that the cache or `degrade` covered. */
  kind?: FailureKind;
  skipped?: Skip[];
  cacheAgeMs?: number;
  /** It met a simulated failure, or a breaker or a pause that followed from such. */
  simulated?: true;
}

export type BreakerState = "closed" | "open" | "half_open";

interface TargetStamp extends Stamp {
  /** Counts a process's policies from 1, which tells those with one name apart. Earlier releases lack it. */
  policyNumber?: number;
  target: string;
  tier: string;
  /** It follows from simulated failures. */
  simulated?: true;
}

export interface BreakerRecord extends TargetStamp {
  type: "breaker";
  state: BreakerState;
  /** While open: the time until the next probe. */
  openForMs?: number;
}

/** A 429 has paused the target's backlog. */
export interface PauseRecord extends TargetStamp {
  type: "pause";
  reason: "cooldown";
  pausedForMs: number;
}

/** A target's name for the log. A tenant's key makes a handy target, so anything like one is blanked. */
export function loggedName(target: string): string {
  return target.slice(0, 200).replace(/(?<![a-z])sk-[\w-]{8,}|[\w-]*\w{24}[\w-]*/g, "***");
}

export type LogRecord = StartRecord | AttemptRecord | RunRecord | BreakerRecord | PauseRecord;
