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
  oneOf,
  withMethods,
} from "./check.js";
import { type Failure, type FailureKind, KINDS } from "./classify/kinds.js";
import { LONGEST_HINT_MS } from "./classify/retry-after.js";
import { type Clock, SteadyClock, systemClock } from "./clock.js";
import { aPolicyFallback, type FallbackModels, listOrFunctionOf } from "./fallback-models.js";
import type { BreakerOptions, HealthSettings } from "./health/health-settings.js";
import type { SharedHealth } from "./health/shared.js";
import type { HostLog } from "./host/host.js";
import type { RateLimit } from "./limits/rate-limit.js";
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
  /** One attempt. If it is not set, an hour is the backstop. */
  attemptMs?: number;
  /**
   * A stream's attempt, up to its first content. Keep-alives do not extend it. Default: `attemptMs`.
   * Under `protectedFetch` it applies only to a request that asks for a stream, in its body or its URL.
   */
  firstChunkMs?: number;
  /** Silence after a stream's first content, while the reader waits. If it is not set, an hour is the backstop. */
  idleMs?: number;
  /** How long a queue may stand still. Default 150,000. A lower value also bounds all of one tier's waiting. */
  waitMs?: number;
  /** The whole run. The cache and `degrade` still run after it. Default: none. */
  totalMs?: number;
}

export interface PolicyOptions {
  /** Shown in the log. Default "default". */
  name?: string;
  /** Default: 3 for a failure that may pass, else 1. Only by default do 429s then lead to the backlog. */
  maxAttempts?: MaxAttempts;
  backoff?: BackoffOptions;
  /** A shorter hint from the provider is obeyed; a longer one ends the tier. Default 300,000. */
  maxRetryAfterMs?: number;
  timeout?: TimeoutOptions;
  /** AI SDK models that answer when a request through `protectedFetch` or the middleware fails. Default: none. */
  fallbackModels?: FallbackModels;
  /** From so long after its start, a run waits for no tier while another is ready. Default 3000. */
  failoverAfterMs?: number;
  /** By default an outage only makes a tier go last. Either option also holds requests back; `false` ignores outages. */
  breaker?: BreakerOptions | false;
  /** Shares breakers, `rateLimit` and `disable` with other instances: `redisHealth(client)`. Default: none. */
  health?: SharedHealth;
  /** Calls queue to stay within it. Default, and `false`: no limit. */
  rateLimit?: RateLimit | readonly RateLimit[] | false;
  /** Requests in flight for each target. Further calls queue. Default: no limit. */
  maxConcurrent?: number;
  /** Calls that may queue for each target. Default: 1000 with `maxConcurrent`, else no limit. */
  maxQueued?: number;
  /** Limits each target's retries to `burst` (10), plus `ratio` (0.1) for each success. Default: off. */
  retryBudget?: { ratio?: number; burst?: number };
  /** Starts the next tier beside one that has taken this long. Default: never. */
  hedgeAfterMs?: number;
  /**
   * `false` takes a stream that ends without a finish marker for whole, as some servers send none. No cut is
   * then noticed. `protectedFetch` also takes `[DONE]` for one, which the SDKs hide from the other routes.
   * Default `true`.
   */
  requireFinishMarker?: boolean;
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
const checkRateLimit = fields({ for: aName, requestsPerMinute: atLeast(1), tokensPerMinute: atLeast(1) });
const checkOptions = fields({
  name: aName,
  maxAttempts: checkMaxAttempts,
  backoff: fields(backoffChecks),
  maxRetryAfterMs: atLeast(0),
  timeout: checkTimeout,
  fallbackModels: listOrFunctionOf(aPolicyFallback),
  failoverAfterMs: atLeast(0),
  breaker: (value, path) => value === false || checkBreaker(value, path),
  health: withMethods("join"),
  rateLimit: (value, path) =>
    value === false || (Array.isArray(value) ? listOf(checkRateLimit) : checkRateLimit)(value, path),
  maxConcurrent: aCount,
  maxQueued: atLeast(0),
  retryBudget: fields({ ratio: atLeast(0), burst: aCount }),
  hedgeAfterMs: atLeast(0),
  requireFinishMarker: oneOf([true, false]),
  onEvent: (value, path) => (Array.isArray(value) ? listOf(aFunction) : aFunction)(value, path),
  onError: aFunction,
  classify: aFunction,
  clock: withMethods("now", "setTimeout", "clearTimeout"),
  random: aFunction,
} satisfies Record<keyof PolicyOptions, Check>);

export type Timeouts = TimeoutOptions & Required<Pick<TimeoutOptions, "waitMs" | "totalMs">>;

export function mergeTimeouts(base: Timeouts, given: TimeoutOptions = {}): Timeouts {
  const { attemptMs = base.attemptMs, idleMs = base.idleMs, waitMs = base.waitMs } = given;
  const { firstChunkMs = base.firstChunkMs, totalMs = base.totalMs } = given;
  return { attemptMs, firstChunkMs, idleMs, waitMs, totalMs };
}

/** The limit on an attempt and on a stream's silence where none is set. No healthy call meets it. */
export const BACKSTOP_MS = 3_600_000;
export const DEFAULT_WAIT_MS = 150_000;

/** A policy's options, checked and with defaults filled in. */
export interface Settings
  extends Omit<PolicyOptions, "clock" | keyof HealthSettings>, HealthSettings, Listening {
  backoff: BackoffOptions;
  timeout: Timeouts;
  failoverAfterMs: number;
  maxRetryAfterMs: number;
  log?: HostLog;
  stats: Stats;
  /** The latest request that an SDK above `protectedFetch` has retried and then ended, from its first try. */
  endedBySdk?: { tookMs: number; at: number };
}

let policyCount = 0;

export function resolveSettings(options: PolicyOptions): Settings {
  checkOptions(options, "policy");
  const warnings = new Set<string>();
  return {
    ...options,
    name: options.name ?? "default",
    policyNumber: ++policyCount,
    backoff: options.backoff ?? {},
    maxRetryAfterMs: options.maxRetryAfterMs ?? LONGEST_HINT_MS,
    rateLimit: [options.rateLimit || []].flat(),
    stats: emptyStats(),
    timeout: mergeTimeouts({ waitMs: DEFAULT_WAIT_MS, totalMs: Infinity }, options.timeout),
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
  Object.assign(settings, listeningOf(settings.onEvent, settings.log));
}
