import type { SteadyClock } from "../clock.js";
import type { LogRecord } from "../log/records.js";

/** Giving either one chooses the textbook breaker over the adaptive one. */
export interface BreakerOptions {
  /** Failures in a row that open the breaker, once they also outnumber the calls in flight. Default 5. */
  threshold?: number;
  /** How long it stays open. Default: about 1 s, doubling with each failed probe up to 60 s. */
  resetAfterMs?: number;
}

/** Each counts over any minute, for each target and tier. */
export interface RateLimit {
  requestsPerMinute?: number;
  /** Input and output together. */
  tokensPerMinute?: number;
}

/** The part of a policy's settings that its targets need. */
export interface HealthSettings {
  name: string;
  clock: SteadyClock;
  random: () => number;
  maxRetryAfterMs: number;
  breaker: BreakerOptions | false;
  rateLimit?: RateLimit | false;
  maxConcurrent?: number;
  maxQueued?: number;
  retryBudget?: { ratio?: number; burst?: number };
  /** Absent when nobody listens, so that no record is built. */
  emit?: (record: LogRecord) => void;
  /** Prints a warning, unless this policy has printed the same before. */
  warnOnce(message: string): void;
}
