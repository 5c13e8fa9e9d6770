import type { BackoffOptions } from "../backoff.js";
import { classifyAt, failureOf } from "../classify/classify.js";
import { type FailureKind, KINDS, type RunFailure } from "../classify/kinds.js";
import type { Identity } from "../health/identity.js";
import type { Targets } from "../health/targets.js";
import { loggedLabel, loggedTags } from "../log/labels.js";
import {
  type Attempt,
  loggedName,
  type LogRecord,
  type RunRecord,
  type RunStatus,
  type Sites,
  type Skip,
} from "../log/records.js";
import { countRun } from "../log/stats.js";
import { BACKSTOP_MS, mergeTimeouts, type Settings, type Timeouts } from "../settings.js";
import { detach, isResponse, type Loose } from "../shape.js";
import { type AdapterHooks, hooksOf } from "./adapter.js";
import { CacheSlot } from "./cache.js";
import type { KnownTier } from "./tiers.js";
import type { AnyOptions, Outcome, Wait } from "./types.js";

/** A deadline may leave a step any scrap of time. A provider that cannot answer in less than this is not at fault. */
const FAIR_UNDER_DEADLINE_MS = 5000;

let processId: string | undefined;
let runCount = 0;

export interface RunParts {
  settings: Settings;
  targets: Targets;
  tiers: KnownTier[];
  options: AnyOptions;
  sites: Sites | undefined;
  /** For a stream: fires on the caller's abort, and also when the reader leaves. */
  readerSignal?: AbortSignal;
  isStream?: boolean;
}

interface RunEnd extends Pick<RunRecord, "kind" | "cacheAgeMs"> {
  status: RunStatus;
  value?: unknown;
  error?: unknown;
}

export function loggedTarget({ name, isAnonymous }: Identity): string | undefined {
  return isAnonymous ? undefined : loggedName(name);
}

/** Everything that belongs to one call of `run`, `track` or `stream`. None of it lives on the policy. */
export class Run {
  readonly settings: Settings;
  readonly targets: Targets;
  readonly tiers: KnownTier[];
  readonly options: AnyOptions;
  readonly hooks: AdapterHooks;
  readonly signal: AbortSignal | undefined;
  readonly timeout: Timeouts;
  readonly backoff: BackoffOptions;
  /** From then on, it waits for no tier while another is ready. */
  readonly leaveAt: number;
  readonly hedgeAfterMs: number;
  readonly deadline: number;
  /** An attempt that times out with less time than this was not given a fair chance. */
  readonly fairAttemptMs: number;
  readonly cache: CacheSlot | undefined;
  readonly attempts: Attempt[] = [];
  readonly skipped: Set<Skip> = new Set();
  lastFailure: RunFailure | undefined;
  waitedMs = 0;
  /** It has met a simulated failure, or what followed from one. */
  isSimulated = false;
  /** The option that `deadline` comes from, for errors. */
  readonly deadlineName: string;
  readonly #attemptLimitName: string;
  /** A stream's attempt lasts until its first content. */
  readonly #attemptMs: number;
  readonly #startedAt: number;
  /** What all of the run's records share. Absent when nobody listens. */
  readonly #stamp: Pick<RunRecord, "runId" | "target" | "name" | "tags" | keyof Sites> | undefined;

  constructor({ settings, targets, tiers, options, sites, readerSignal, isStream }: RunParts) {
    this.settings = settings;
    this.targets = targets;
    this.tiers = tiers;
    this.options = options;
    this.hooks = hooksOf(options);
    this.signal = readerSignal ?? options.signal ?? undefined;
    this.backoff = { ...settings.backoff, ...options.backoff };
    this.hedgeAfterMs = options.hedgeAfterMs ?? settings.hedgeAfterMs ?? Infinity;

    const timeout = (this.timeout = mergeTimeouts(settings.timeout, options.timeout));
    this.#attemptMs = (isStream ? timeout.firstChunkMs : undefined) ?? timeout.attemptMs ?? BACKSTOP_MS;
    this.#startedAt = settings.clock.now();
    this.leaveAt = this.#startedAt + (options.failoverAfterMs ?? settings.failoverAfterMs);
    const leftMs = (this.hooks.deadline ?? Infinity) - settings.clock.wallTime(this.#startedAt);
    this.deadline = this.#startedAt + Math.min(timeout.totalMs, leftMs);
    this.deadlineName = leftMs < timeout.totalMs ? "the deadline" : "totalMs";
    this.#attemptLimitName = isStream && timeout.firstChunkMs ? "firstChunkMs" : "attemptMs";
    this.fairAttemptMs = Math.min(
      this.#attemptMs,
      timeout.totalMs / 2,
      Math.max(leftMs / 2, FAIR_UNDER_DEADLINE_MS),
    );

    const cachesChunks = isStream && !this.hooks.wholeOf;
    this.cache = options.cache && new CacheSlot(settings, options.cache, cachesChunks ? "stream" : "run");
    if (!settings.emit) return;

    processId ??= Math.random().toString(36).slice(2, 10);
    this.#stamp = {
      runId: `${processId}-${++runCount}`,
      target: loggedTarget(tiers[0]!.identity),
      site: undefined,
      ...sites,
      ...(options.name && { name: loggedLabel(options.name) }),
      ...(options.tags && { tags: loggedTags(options.tags) }),
    };
    this.#log("start", {});
  }

  /** Keeps an answer for the next outage. One that was let through with a flaw must not replace a good one. */
  async remember(answer: unknown, flaw: FailureKind | undefined): Promise<void> {
    if (!this.cache || flaw) return;
    const { toCache } = this.hooks;
    const kept = toCache ? toCache(answer) : answer;
    if (kept !== undefined || !toCache) await this.cache.write(kept, this.settings.clock.wallTime());
  }

  /** How long an attempt that begins at `now` may take. */
  attemptMsFrom(now: number): number {
    return Math.min(this.#attemptMs, this.deadline - now);
  }

  /** The option that gave an attempt `limitMs`. */
  nameOfLimit(limitMs: number): string {
    return limitMs < this.#attemptMs ? this.deadlineName : this.#attemptLimitName;
  }

  /** The built-in verdict, corrected by the policy's own `classify`. A reported error came inside a 200. */
  classify(error: unknown, { isReported = false } = {}): RunFailure {
    const { classify, clock } = this.settings;
    let failure: RunFailure = classifyAt(error, clock.wallTime(), isReported);
    detach(() => {
      const verdict = classify?.(error, { ...failure });
      const changes = typeof verdict === "string" ? { kind: verdict } : verdict;
      if (!changes) return;
      const kind = changes.kind ?? failure.kind;
      const { retryable } = changes.kind ? failureOf(kind) : failure;
      if (KINDS.includes(kind)) failure = { ...failure, retryable, ...changes, kind };
    });
    return failure;
  }

  /** The call's own abort error if it threw one, since callers' catches expect that. Else the signal's reason. */
  abortFailure(thrown: unknown, reason: unknown): RunFailure {
    const { kind } = this.classify(thrown);
    return { ...failureOf("aborted"), error: kind === "aborted" || kind === "timeout" ? thrown : reason };
  }

  /** Makes an attempt's call inside whatever a listener or a drill puts round it, such as a span. */
  callWithin<T>(attempt: Attempt, { identity }: KnownTier, call: () => T): T {
    if (!this.#stamp) return call();
    const { runId } = this.#stamp;
    const { around, log } = this.settings;
    const inner = around ? (): T => around(runId, attempt, call) : call;
    if (!log?.observer) return inner();
    const selectors = [
      identity.tier,
      identity.name,
      ...identity.selectors.filter((name) => name === "first"),
    ];
    return log.observer.within({ runId, attempt, selectors }, inner);
  }

  announce(wait: Wait): void {
    const { onWait } = this.options;
    if (onWait) detach(() => onWait(wait));
  }

  logAttempt(attempt: Attempt, failure?: RunFailure): void {
    const { onError } = this.settings;
    this.#log("attempt", this.#asLogged(attempt));
    if (!onError || attempt.status !== "failed") return;
    const { error } = failure ?? {};
    // The caller may yet be handed that response, and a body can be read only once.
    detach(() =>
      onError(isResponse(error) && !error.bodyUsed && error.body?.getReader ? error.clone() : error, {
        ...attempt,
      }),
    );
  }

  finish({ status, value, error, kind, cacheAgeMs }: RunEnd): Outcome<unknown> {
    const { attempts } = this;
    const durationMs = this.settings.clock.now() - this.#startedAt;
    const skipped = this.skipped.size ? [...this.skipped] : undefined;
    const summary = this.#asLogged({
      status,
      attempts: attempts.length,
      durationMs,
      kind,
      skipped,
      cacheAgeMs,
    });
    countRun(this.settings.stats, summary.status, attempts, this.waitedMs);
    this.#log(
      "run",
      (this.isSimulated ? { ...summary, simulated: true } : summary) satisfies Partial<RunRecord>,
    );

    if (status !== "failed" && status !== "aborted") return { status, value, attempts };
    if (Object(error) === error) attemptsByError().set(error as object, attempts);
    return value === undefined ? { status, error, attempts } : { status, value, error, attempts };
  }

  /** The caller's own time limit, such as `AbortSignal.timeout` or the AI SDK's `stepMs`, ends a hang as an abort. */
  get hasTimedOut(): boolean {
    return (this.signal?.reason as Loose)?.name === "TimeoutError";
  }

  #asLogged<End extends { status: string }>(end: End): End {
    return end.status === "aborted" && this.hasTimedOut ? { ...end, status: "failed", kind: "timeout" } : end;
  }

  #log(type: LogRecord["type"], fields: object): void {
    const { emit, clock, name: policy } = this.settings;
    emit?.({ v: 1, type, time: clock.wallTime(), policy, ...this.#stamp, ...fields } as LogRecord);
  }
}

/** Kept on `globalThis`, so that the ESM and CommonJS copies of the library agree. */
function attemptsByError(): WeakMap<object, Attempt[]> {
  const shared = globalThis as Record<symbol, WeakMap<object, Attempt[]> | undefined>;
  return (shared[Symbol.for("llm-recourse.attempts")] ??= new WeakMap());
}

/** Every attempt, of every tier, of the run that ended in `error`. Empty for any other value. */
export function attemptsOf(error: unknown): Attempt[] {
  return attemptsByError().get(error as object) ?? [];
}
