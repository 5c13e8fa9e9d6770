import type { SteadyClock } from "../clock.js";
import type { RateLimit } from "../limits/rate-limit.js";
import type { LogRecord } from "../log/records.js";

/** Giving either one makes the breaker hold back every request in an outage, and not only change the order of tiers. */
export interface BreakerOptions {
  /** Failures in a row that open the breaker, once they also outnumber the calls in flight. Default 5. */
  threshold?: number;
  /** How long it stays open. Default: about 1 s, doubling with each failed probe up to 60 s. */
  resetAfterMs?: number;
}

/** The part of a policy's settings that its targets need. */
export interface HealthSettings {
  name: string;
  /** Its place among the policies that this process has made, from 1. */
  policyNumber: number;
  clock: SteadyClock;
  random: () => number;
  breaker: BreakerOptions | false;
  rateLimit: readonly RateLimit[];
  maxConcurrent?: number;
  maxQueued?: number;
  retryBudget?: { ratio?: number; burst?: number };
  /** Absent when nobody listens, so that no record is built. */
  emit?: (record: LogRecord) => void;
  /** Prints a warning, unless this policy has printed the same before. */
  warnOnce(message: string): void;
}
