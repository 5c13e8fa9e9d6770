import type { Pass, Target } from "../health/target.js";
import type { Attempt, StopReason } from "../log/records.js";
import type { MaxAttempts } from "../settings.js";
import { linkStream } from "./abort.js";
import { Context } from "./context.js";
import { attemptLimit, leadsToNextTier, nextWait, remedyFor, tierCount } from "./decide.js";
import { failureAt, noteFailure, OUTRUN } from "./ending.js";
import { drawFault } from "./faults.js";
import { judge } from "./judge.js";
import type { Run } from "./run.js";
import { type Ending, Task } from "./task.js";
import type { AnyCall, RunFailure } from "./types.js";
import { Wait } from "./wait.js";

/** One model or fallback of a run: its attempts, and the waits between them. */
export class Tier {
  /** The accepted answer, with the attempt that gave it. That attempt is not yet logged. */
  value: unknown;
  winner: Attempt | undefined;
  /** The last attempt's failure. */
  failure: RunFailure | undefined;
  /** Why the tier was given up. */
  stop: StopReason | undefined;
  /** For a stream: frees its place under `maxConcurrent`. */
  vacate: (() => void) | undefined;
  readonly target: Target;
  #task: Task | undefined;
  #tries = 0;
  #input: unknown;
  #waitLeftMs: number;
  #lastDelayMs = 0;
  readonly #run: Run;
  readonly #call: AnyCall;
  readonly #model: string | undefined;
  readonly #maxAttempts: MaxAttempts | undefined;
  readonly #hasNext: boolean;
  readonly #signal: AbortSignal | undefined;

  constructor(
    run: Run,
    readonly index: number,
    signal: AbortSignal | undefined,
    readonly isHedge?: boolean,
  ) {
    const { models, fallbacks, target, input } = run.options;
    const fallbackIndex = index - (models?.length ?? 1);
    const fallback = fallbackIndex < 0 ? undefined : fallbacks![fallbackIndex];
    this.#run = run;
    this.#signal = signal;
    this.#call = (fallback?.call as AnyCall | undefined) ?? run.call;
    this.#model = models?.[index];
    this.#maxAttempts = fallback?.maxAttempts;
    this.#hasNext = index + 1 < tierCount(run.options) && leadsToNextTier(run.options, "overloaded");
    this.#input = input;
    this.#waitLeftMs = run.timeout.waitMs;
    const name = fallback ? (fallback.name ?? `fallback ${fallbackIndex + 1}`) : (this.#model ?? "primary");
    this.target = run.targets.get(fallback?.target ?? target, name, run.startedAt);
  }

  /** Whether its end settles the run, so that no other tier is to be tried. */
  get decides(): boolean {
    const { winner, stop, failure } = this;
    return Boolean(
      winner ?? (stop === "aborted" || (failure && !leadsToNextTier(this.#run.options, failure.kind))),
    );
  }

  /**
   * Tries until there is a `winner` or a reason to `stop`. It is a chain of promises rather than a loop,
   * since a suspended async function would be a fifth of what a pending call holds.
   */
  play(): Promise<Tier> {
    this.target.users++;
    return this.#next();
  }

  /** For a tier that answered just as another did: logs its answer, and lets go of it. */
  discard(): void {
    if (!this.winner) return;
    this.winner.reason = "outrun";
    this.#run.logAttempt(this.winner);
    this.#task!.cancel(OUTRUN);
    this.vacate?.();
  }

  #next(): Promise<Tier> {
    const now = this.#run.settings.clock.now();
    const entry = this.#enter(now);
    return typeof entry === "string" || entry instanceof Wait
      ? this.#queue(entry, now)
      : this.#try(entry, this.#open(now));
  }

  async #queue(entry: Wait | StopReason, arrivedAt: number): Promise<Tier> {
    const queuedFor = this.target.obstacle;
    const pass = entry instanceof Wait ? ((await entry.ended) as Pass | StopReason) : entry;
    if (typeof pass === "string") {
      this.#skip(pass);
      return this.#end();
    }
    const attempt = this.#open(this.#run.settings.clock.now());
    this.#waitLeftMs -= attempt.queuedMs = attempt.startedAt - arrivedAt;
    attempt.queuedFor = queuedFor;
    return this.#try(pass, attempt);
  }

  #try(pass: Pass, attempt: Attempt): Promise<Tier> {
    const task = (this.#task = new Task(this.#run.settings.clock, this.#signal));
    const ended = task.start(() => this.#send(task, attempt), this.#timeLeft(attempt.startedAt));
    return ended.then(this.#settle.bind(this, pass, attempt));
  }

  async #settle(pass: Pass, attempt: Attempt, ending: Ending): Promise<Tier> {
    const run = this.#run;
    const task = this.#task!;
    if (ending === "returned" && !attempt.simulated) {
      this.value = task.result;
      const verdict = run.openStream?.(attempt, this.value, task) ?? judge(run, attempt, this.value);
      if (verdict instanceof Promise)
        ending = await task.start(() => verdict, this.#timeLeft(attempt.startedAt, run.settings.clock.now()));
      else task.result = verdict;
    }
    if (this.#close(attempt, pass, task, ending)) await this.#recover(attempt);
    return this.winner || this.stop ? this.#end() : this.#next();
  }

  #end(): Tier {
    this.target.users--;
    return this;
  }

  /** An abort that came from a faster tier, and not from the caller, is logged as that. */
  #named(reason: StopReason): StopReason {
    return reason === "aborted" && this.#signal?.reason === OUTRUN ? "outrun" : reason;
  }

  #waitLimit(now: number): number {
    return Math.min(now + this.#waitLeftMs, this.#run.deadline);
  }

  #timeLeft(startedAt: number, now: number = startedAt): number {
    return Math.min(startedAt + this.#run.timeout.attemptMs, this.#run.deadline) - now;
  }

  #enter(now: number): Pass | StopReason | Wait {
    const { target } = this;
    const { deadline, settings } = this.#run;
    if (this.#signal?.aborted) return "aborted";
    if (now >= deadline) return "deadline";
    const limit = this.#waitLimit(now);
    const verdict = target.tryEnter(now, this.#tries) ?? target.refusal(now, this.#hasNext, limit);
    if (verdict) return verdict;
    if (!target.hasRoomToWait) return "queue_full";
    const onTime = limit === deadline ? "deadline" : "wait_limit";
    const wait = new Wait(
      settings.clock,
      target,
      this.#signal,
      this.#hasNext,
      this.#tries,
      limit,
      limit - now,
      onTime,
    );
    target.enqueue(wait);
    return wait;
  }

  #skip(reason: StopReason): void {
    this.stop = reason;
    (this.#run.skipped ??= []).push({ tier: this.target.tier, reason: this.#named(reason) });
  }

  #open(startedAt: number): Attempt {
    const run = this.#run;
    const attempt: Attempt = {
      number: run.attempts.length + 1,
      tier: this.target.tier,
      status: "success",
      kind: undefined,
      httpStatus: undefined,
      startedAt,
      durationMs: 0,
      delayMs: 0,
      reason: "ok",
    };
    if (this.#model) attempt.model = this.#model;
    if (this.isHedge) attempt.hedged = true;
    // `push` would reserve room for sixteen more.
    run.attempts = run.attempts.concat(attempt);
    this.#tries++;
    return attempt;
  }

  /** Returns the call's answer, or for a simulated attempt its failure. */
  #send(task: Task, attempt: Attempt): unknown {
    const { settings, lastFailure } = this.#run;
    const fault = settings.faults && drawFault(settings.faults, settings.random);
    if (fault) {
      attempt.simulated = true;
      return fault;
    }
    const call = this.#call;
    return call(new Context(task, this.#tries, this.#input, this.#model, lastFailure));
  }

  /** Records how an attempt ended, and says whether it failed. */
  #close(attempt: Attempt, pass: Pass, task: Task, ending: Ending): boolean {
    const run = this.#run;
    const now = run.settings.clock.now();
    attempt.durationMs = now - attempt.startedAt;
    const failure = failureAt(ending, run, task, attempt, this.failure?.error);
    if (!failure) {
      const { signal } = run.options;
      if (run.openStream && run.settings.maxConcurrent) this.vacate = this.target.occupy();
      this.target.release(pass, now);
      this.winner = attempt;
      if (signal && task.controller && !run.openStream) linkStream(this.value, signal, task.controller);
      return false;
    }
    const { kind } = failure;
    // An attempt that got only the tail of the run's time says little about the provider.
    const wasCutShort =
      ending === "timeout" && now >= run.deadline && attempt.durationMs < run.timeout.totalMs / 2;
    this.target.release(pass, now, failure, wasCutShort || kind === "aborted" || kind === "unknown");
    this.failure = run.lastFailure = failure;
    noteFailure(attempt, failure);
    return true;
  }

  /** Fills in the attempt's wait, or says why there is to be no further attempt. */
  #plan(attempt: Attempt, failure: RunFailure, now: number): StopReason | undefined {
    const { options, settings, deadline } = this.#run;
    if (failure.kind === "aborted") return "aborted";
    const limit = attemptLimit(failure, options, [
      this.#maxAttempts,
      options.maxAttempts,
      settings.maxAttempts,
    ]);
    if (this.#tries >= limit) return limit > 1 || failure.retryable ? "exhausted" : "not_retryable";
    const wait = nextWait(failure, this.#tries, this.#lastDelayMs, settings);
    if (typeof wait === "string") return wait;
    if (now + wait.delayMs >= deadline) return "deadline";
    if (wait.delayMs > Math.max(0, this.#waitLeftMs)) return "wait_limit";
    const refusal = this.target.refusal(now, this.#hasNext, this.#waitLimit(now));
    if (refusal) return refusal;
    if (failure.retryable && !this.target.spendRetry()) return "retry_budget";
    Object.assign(attempt, wait);
    return undefined;
  }

  /** Logs a failed attempt and, if another is due, adapts the input and waits. */
  async #recover(attempt: Attempt): Promise<void> {
    const run = this.#run;
    const { clock } = run.settings;
    const failure = this.failure!;
    this.stop = this.#plan(attempt, failure, clock.now());
    const handler = this.stop ? undefined : (remedyFor(run.options, failure.kind) ?? run.options.adapt?.any);
    if (handler) {
      const task = new Task(clock, this.#signal);
      const input = this.#input;
      const ending = await task.start(() => handler(input, failure), this.#timeLeft(clock.now()));
      // The same text cannot fit where it has just been refused.
      const isFutile = failure.kind === "token_limit" && input !== undefined && task.result === input;
      this.#input = task.result;
      if (ending !== "returned" || isFutile) this.stop = ending === "aborted" ? ending : "adapt_failed";
    }
    attempt.reason = this.stop ? this.#named(this.stop) : handler ? "adapt" : "retry";
    if (this.stop) attempt.delayMs = 0;
    run.logAttempt(attempt);
    if (!attempt.delayMs || this.#signal?.aborted) return;

    const limit = this.#waitLimit(clock.now());
    const wait = new Wait(
      clock,
      this.target,
      this.#signal,
      this.#hasNext,
      this.#tries,
      limit,
      attempt.delayMs,
    );
    this.#waitLeftMs -= this.#lastDelayMs = attempt.delayMs;
    this.target.watch(wait);
    const interruption = (await wait.ended) as StopReason | undefined;
    if (interruption) this.#skip(interruption);
  }
}
