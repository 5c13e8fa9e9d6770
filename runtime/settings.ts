import { hostLog } from "#host";
import { backoffChecks, type BackoffOptions } from "./backoff.js";
import {
  aCount,
  aFunction,
  aName,
  atLeast,
  type Check,
  expecting,
  fields,
  listOf,
  withMethods,
} from "./check.js";
import { type Failure, type FailureKind, KINDS } from "./classify/kinds.js";
import { type Clock, SteadyClock, systemClock } from "./clock.js";
import { Faults, faultsFromEnvironment } from "./faults.js";
import type { BreakerOptions, HealthSettings, RateLimit } from "./health/health-settings.js";
import type { SharedHealth } from "./health/shared.js";
import type { HostLog } from "./host/host.js";
import { type Listener, type Listening, listeningOf } from "./log/listeners.js";
import type { Attempt } from "./log/records.js";
import { emptyStats, type Stats } from "./log/stats.js";
import { isObject } from "./shape.js";

/**
 * Attempts per tier, counting the first call. A number sets every kind that is retried by default, and
 * `unlessPermanent` every kind for which `isPermanent` is false, unknown errors included.
 */
export type MaxAttempts =
  number | Partial<Record<Exclude<FailureKind, "aborted"> | "unlessPermanent", number>>;

/** Any of these may be `Infinity`. */
export interface TimeoutOptions {
  /** One attempt. Default 600,000. */
  attemptMs?: number;
  /** A stream's attempt, up to its first content. Default: `attemptMs`. */
  firstChunkMs?: number;
  /** Silence after a stream's first content, while the reader waits. Default 300,000. */
  idleMs?: number;
  /** All of one tier's waiting. Default 150,000, not counting a moving queue behind the policy's own limits. */
  waitMs?: number;
  /** The whole run. The cache and `degrade` still run after it. Default: none. */
  totalMs?: number;
}

export interface PolicyOptions {
  /** Shown in the log. Default "default". */
  name?: string;
  /** Default: 5 for a rate limit, 3 for overload, server and network errors and timeouts, else 1. */
  maxAttempts?: MaxAttempts;
  backoff?: BackoffOptions;
  /** A shorter hint from the provider is obeyed; a longer one ends the tier. Default 60,000. */
  maxRetryAfterMs?: number;
  timeout?: TimeoutOptions;
  /** How long a run waits on one tier while it has another to try. Default 3000. */
  failoverAfterMs?: number;
  /** Default: a breaker that adapts to the target's failure rate. Either option fixes it; `false` turns it off. */
  breaker?: BreakerOptions | false;
  /** Shares breakers, cooldowns, `rateLimit` and `disable` with other instances: `redisHealth(client)`. Default: none. */
  health?: SharedHealth;
  /** Calls queue to stay within it. Limits in the provider's headers are kept to as well, unless this is `false`. */
  rateLimit?: RateLimit | false;
  /** Requests in flight for each target and tier. Further calls queue. Default: no limit. */
  maxConcurrent?: number;
  /** Calls that may queue for each target and tier. Default: 1000 with `maxConcurrent`, else no limit. */
  maxQueued?: number;
  /** Limits each target's retries to `burst` (10), plus `ratio` (0.1) for each success. Default: off. */
  retryBudget?: { ratio?: number; burst?: number };
  /** Starts the next tier beside one that has taken this long. Default: never. */
  hedgeAfterMs?: number;
  /** Gets each log record. A listener that throws never fails a call. */
  onEvent?: Listener | readonly Listener[];
  /** Gets what each failed attempt threw. Unlike a record, that may quote a prompt or a key. */
  onError?: (error: unknown, attempt: Attempt) => unknown;
  /** Corrects the built-in verdict: return a kind, the fields to change, or nothing to keep it. */
  classify?: (error: unknown, builtIn: Failure) => FailureKind | Partial<Failure> | undefined | void;
  /** Default: the system's. */
  clock?: Clock;
  /** Returns a number from 0 up to, but not including, 1. Default `Math.random`. */
  random?: () => number;
}

export function perKind<T>(value: T): Record<string, T> {
  return Object.fromEntries(KINDS.filter((kind) => kind !== "aborted").map((kind) => [kind, value]));
}

const countPerKind = fields({ ...perKind(aCount), unlessPermanent: aCount });
export const checkMaxAttempts: Check = (value, path) =>
  (isObject(value) ? countPerKind : aCount)(value, path);

const aDuration = expecting("milliseconds above 0, or Infinity", (ms) => typeof ms === "number" && ms > 0);
export const checkTimeout: Check = fields({
  attemptMs: aDuration,
  firstChunkMs: aDuration,
  idleMs: aDuration,
  waitMs: atLeast(0),
  totalMs: aDuration,
});

const checkBreaker = fields({ threshold: aCount, resetAfterMs: atLeast(0) });
const checkRateLimit = fields({ requestsPerMinute: atLeast(1), tokensPerMinute: atLeast(1) });
const checkOptions = fields({
  name: aName,
  maxAttempts: checkMaxAttempts,
  backoff: fields(backoffChecks),
  maxRetryAfterMs: atLeast(0),
  timeout: checkTimeout,
  failoverAfterMs: atLeast(0),
  breaker: (value, path) => value === false || checkBreaker(value, path),
  health: withMethods("join"),
  rateLimit: (value, path) => value === false || checkRateLimit(value, path),
  maxConcurrent: aCount,
  maxQueued: atLeast(0),
  retryBudget: fields({ ratio: atLeast(0), burst: aCount }),
  hedgeAfterMs: atLeast(0),
  onEvent: (value, path) => (Array.isArray(value) ? listOf(aFunction) : aFunction)(value, path),
  onError: aFunction,
  classify: aFunction,
  clock: withMethods("now", "setTimeout", "clearTimeout"),
  random: aFunction,
} satisfies Record<keyof PolicyOptions, Check>);

export type Timeouts = Required<Omit<TimeoutOptions, "firstChunkMs">> & Pick<TimeoutOptions, "firstChunkMs">;

export function mergeTimeouts(base: Timeouts, given: TimeoutOptions = {}): Timeouts {
  const { attemptMs = base.attemptMs, idleMs = base.idleMs, waitMs = base.waitMs } = given;
  const { firstChunkMs = base.firstChunkMs, totalMs = base.totalMs } = given;
  return { attemptMs, firstChunkMs, idleMs, waitMs, totalMs };
}

const DEFAULT_TIMEOUTS = { attemptMs: 600_000, idleMs: 300_000, waitMs: 150_000, totalMs: Infinity };

/** A policy's options, checked and with defaults filled in. */
export interface Settings
  extends Omit<PolicyOptions, "clock" | keyof HealthSettings>, HealthSettings, Listening {
  backoff: BackoffOptions;
  timeout: Timeouts;
  failoverAfterMs: number;
  /** Whether the user chose `maxRetryAfterMs`, which then holds without exception. */
  hasOwnHintLimit: boolean;
  /** The same for `timeout.waitMs`. */
  hasOwnWaitLimit: boolean;
  log?: HostLog;
  faults: Faults;
  stats: Stats;
}

export function resolveSettings(options: PolicyOptions): Settings {
  checkOptions(options, "policy");
  const warnings = new Set<string>();
  return {
    ...options,
    name: options.name ?? "default",
    backoff: options.backoff ?? {},
    maxRetryAfterMs: options.maxRetryAfterMs ?? 60_000,
    hasOwnHintLimit: options.maxRetryAfterMs !== undefined,
    hasOwnWaitLimit: options.timeout?.waitMs !== undefined,
    faults: new Faults(),
    stats: emptyStats(),
    timeout: mergeTimeouts(DEFAULT_TIMEOUTS, options.timeout),
    failoverAfterMs: options.failoverAfterMs ?? 3000,
    breaker: options.breaker ?? {},
    clock: new SteadyClock(options.clock ?? systemClock),
    random: options.random ?? (() => Math.random()),
    warnOnce(message) {
      if (!warnings.has(message)) console.warn(`llm-recourse: ${message}`);
      warnings.add(message);
    },
  };
}

/** Called at a policy's first run, because policies are often made before a `.env` file is loaded. */
export function readEnvironment(settings: Settings): void {
  settings.log = hostLog();
  settings.faults.ofDrill = faultsFromEnvironment();
  Object.assign(settings, listeningOf(settings.onEvent, settings.log));
}
