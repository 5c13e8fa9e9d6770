import { classifyAt, failureOf } from "../classify/classify.js";
import { type FailureKind, KINDS } from "../classify/kinds.js";
import type { Targets } from "../health/targets.js";
import {
  type Attempt,
  loggedName,
  type LogRecord,
  type RunRecord,
  type Site,
  type Skip,
} from "../log/records.js";
import { mergeTimeouts, type Settings, type Timeouts } from "../settings.js";
import { detach } from "../shape.js";
import type { Task } from "./task.js";
import type { AnyCall, AnyOptions, Outcome, RunFailure } from "./types.js";

let processId: string | undefined;
let runCount = 0;

/** Everything that belongs to one call of `run`, `track` or `stream`. None of it lives on the policy. */
export class Run {
  attempts: Attempt[] = [];
  readonly startedAt: number;
  readonly timeout: Timeouts;
  readonly deadline: number;
  lastFailure: RunFailure | undefined;
  skipped: Skip[] | undefined;
  cacheAgeMs: number | undefined;
  /** For a stream: judges an attempt by reading up to its first content. */
  openStream: ((attempt: Attempt, value: unknown, task: Task) => Promise<RunFailure | undefined>) | undefined;
  readonly #id: string | undefined;
  readonly #site: Site | undefined;
  readonly #target: string | undefined;

  constructor(
    readonly settings: Settings,
    readonly targets: Targets,
    readonly call: AnyCall,
    readonly options: AnyOptions,
    site: Site | undefined,
  ) {
    this.startedAt = settings.clock.now();
    this.timeout = options.timeout ? mergeTimeouts(settings.timeout, options.timeout) : settings.timeout;
    this.deadline = this.startedAt + this.timeout.totalMs;
    if (!settings.emit) return;
    processId ??= Math.random().toString(36).slice(2, 10);
    this.#id = `${processId}-${++runCount}`;
    this.#site = site;
    if (typeof options.target === "string") this.#target = loggedName(options.target);
    this.#log("start", {});
  }

  /** The built-in verdict, corrected by the policy's own `classify`. */
  classify(error: unknown, otherwise?: FailureKind): RunFailure {
    const { classify, clock } = this.settings;
    let failure = classifyAt(error, clock.now(), otherwise);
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

  /** The call's own abort error if it gave one, since callers' catches expect that. Else the signal's reason. */
  abortFailure(result: unknown, signal: AbortSignal): RunFailure {
    const { kind } = this.classify(result);
    return {
      ...failureOf("aborted"),
      error: kind === "aborted" || kind === "timeout" ? result : signal.reason,
    };
  }

  logAttempt(attempt: Attempt): void {
    if (this.#id) this.#log("attempt", attempt);
  }

  finish(
    status: Outcome<unknown>["status"],
    value: unknown,
    error?: unknown,
    kind?: FailureKind,
  ): Outcome<unknown> {
    const { attempts, skipped, cacheAgeMs } = this;
    if (this.#id) {
      const durationMs = this.settings.clock.now() - this.startedAt;
      const summary = { status, attempts: attempts.length, durationMs, kind, skipped, cacheAgeMs };
      this.#log("run", summary satisfies Partial<RunRecord>);
    }
    if (status !== "failed" && status !== "aborted") return { status, value, attempts };
    if (Object(error) === error) attemptsByError().set(error as object, attempts);
    return value === undefined ? { status, error, attempts } : { status, value, error, attempts };
  }

  #log(type: LogRecord["type"], fields: object): void {
    const { emit, clock, name } = this.settings;
    const stamp = {
      v: 1,
      type,
      time: clock.now(),
      policy: name,
      runId: this.#id,
      target: this.#target,
      site: this.#site,
    };
    emit!(Object.assign(stamp, fields) as LogRecord);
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
