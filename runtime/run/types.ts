import type { BackoffOptions } from "../backoff.js";
import type { FailureKind, RunFailure } from "../classify/kinds.js";
import type { Attempt, QueuedFor, Tags } from "../log/records.js";
import type { MaxAttempts, TimeoutOptions } from "../settings.js";
import type { Validator } from "./validate.js";

export type Awaitable<T> = T | PromiseLike<T>;

/** `NoInfer`, for compilers older than 5.4. */
export type Fixed<T> = [T][T extends unknown ? 0 : never];

type Literals = "" | 0 | boolean | readonly Literals[] | { readonly [key: string]: Literals };

/**
 * A `T` that stands in for the call's result. The compiler reads one before it knows `T`, and would widen
 * `role: "user"` to a string. The second member prevents that, and is `never` as soon as `T` is known.
 */
type StandIn<T> = Fixed<T> | (T extends unknown ? never : Literals);

export interface CallContext<I = undefined, M = undefined> {
  /** Hand this to the SDK. It fires on the caller's abort and on a timeout. */
  readonly signal: AbortSignal;
  /** Counts from 1 in each tier. */
  readonly attempt: number;
  /** The run's `input`, as changed by `adapt` in this tier. */
  readonly input: I;
  /** This tier's entry in `models`. */
  readonly model: M;
  readonly lastFailure: RunFailure | undefined;
  /** Gives the attempt its token counts, for a call that returns only text. A second report replaces them. */
  readonly reportUsage: (usage: { inputTokens?: number; outputTokens?: number }) => void;
}

export interface Wait {
  /** For a queue, this is the least that it will take, and 0 if that is not known. */
  ms: number;
  reason: "backoff" | "retry_after" | QueuedFor;
  tier: string;
}

export type Call<T, I = undefined, M = undefined> = (context: CallContext<I, M>) => Awaitable<T>;

export interface Fallback<T, I = undefined> {
  call: Call<T, I>;
  /** Names the tier in the log and keeps its health apart. Default "fallback 1", "fallback 2" and so on. */
  name?: string;
  /** Default: the run's. */
  maxAttempts?: MaxAttempts;
  /** Default: the run's, whose vendor and host then pick this tier too. Give another vendor its own. */
  target?: string | object;
}

export type AdaptHandler<I, T = unknown> = (input: I, failure: RunFailure<T>) => Awaitable<I>;

/** A `Map`, Keyv and `memoryCache()` all fit. */
export interface CacheStore {
  get(key: string): unknown;
  set(key: string, entry: never, ttlMs?: number): unknown;
}

export interface CacheOptions {
  store: CacheStore;
  /**
   * Everything that decides who may see the answer. With an `undefined` part, the cache is skipped.
   * Of an object with `toJSON` only its result counts, and state in a closure does not count at all.
   */
  key: unknown;
  /** Older entries are not served. Default: the store decides. */
  ttlMs?: number;
}

/** The options that `run` and `stream` share. `R` is what a call returns, and `F` what a fallback does. */
export interface TierOptions<R, I, M, F = StandIn<R>> {
  /** Says which call this is, in the run's records and spans. */
  name?: string;
  /** Up to ten short strings or numbers for the run's records and spans. Keep prompts out of them. */
  tags?: Partial<Tags>;
  /** An estimate of a request's input and output tokens, for rate limits. Its usage then corrects it. */
  tokens?: number;
  /** Told as a backoff or a queue begins. One that throws never fails a call. */
  onWait?: (wait: Wait) => unknown;
  /** Handed to each call, and to `adapt`. */
  input?: I;
  /** Changes the input before the next attempt, by kind of failure. `any` serves every retried kind. */
  adapt?: Partial<Record<Exclude<FailureKind, "aborted"> | "any", AdaptHandler<Fixed<I>, Fixed<R>>>>;
  /** One tier each, in order. */
  models?: readonly M[];
  /** Further tiers, after the models. */
  fallbacks?: readonly Fallback<F, Fixed<I>>[];
  /** The kinds that lead to the next tier. Default: all but `content_policy`. */
  fallbackOn?: readonly FailureKind[];
  /** Answers to count as failures although they arrive as a 200, such as `incomplete_output`. */
  reject?: readonly FailureKind[];
  /** Written on success, and read when every tier has failed. */
  cache?: CacheOptions;
  /** The caller's signal. Once it fires, nothing else runs. */
  signal?: AbortSignal | null;
  /** Whose health this run shares: a name, which appears in the log, an SDK client, or a list of those. */
  target?: string | object | null;
  /** Default: the policy's. */
  maxAttempts?: MaxAttempts;
  /** Default: the policy's. */
  backoff?: BackoffOptions;
  /** Default: the policy's. */
  timeout?: TimeoutOptions;
  /** Default: the policy's. */
  hedgeAfterMs?: number;
  /** Default: the policy's. */
  failoverAfterMs?: number;
}

export interface RunOptions<T, I = undefined, M = undefined> extends TierOptions<T, I, M> {
  /** A Standard Schema, or a function that returns `false` or throws. What it rejects is a `format` failure. */
  validate?: Validator<Fixed<T>>;
  /** The answer of last resort. */
  degrade?: (failure: RunFailure<Fixed<T>>) => Awaitable<StandIn<T>>;
}

/** What a stream's call returns. Bedrock and the older Google SDK keep the chunks in `stream`. */
export type Streamed<C> = AsyncIterable<C> | { stream?: AsyncIterable<C> };

export interface StreamOptions<C, I = undefined, M = undefined> extends TierOptions<
  Streamed<Fixed<C>>,
  I,
  M,
  Streamed<StandIn<C>>
> {
  /** The chunks of last resort. They are used only if no content has been delivered. */
  degrade?: (failure: RunFailure) => Awaitable<StandIn<C> | Iterable<StandIn<C>> | AsyncIterable<StandIn<C>>>;
}

export type Outcome<T> = { attempts: Attempt[] } & (
  | { status: "success" | "fallback" | "cached" | "degraded"; value: T; error?: undefined }
  /** `value` is the failing `Response` or error body, where that is what `run` would return. */
  | { status: "failed" | "aborted"; value?: T; error: unknown }
);

export type AnyOptions = RunOptions<unknown, unknown, string | undefined>;
export type AnyCall = Call<unknown, unknown, string | undefined>;
