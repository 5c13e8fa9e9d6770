import type { RunFailure } from "../classify/kinds.js";
import type { Pass, Target } from "../health/target.js";
import type { Demand } from "../limits/demand.js";
import type { Attempt, StopReason } from "../log/records.js";
import { abortError, type RequestSignal } from "./abort.js";
import type { AdapterHooks } from "./adapter.js";
import { type Judge, makeAttempt } from "./attempt.js";
import { remedyFor } from "./decide.js";
import { discardFailed, type FailedAttempt } from "./live-value.js";
import { Retries, type Retry } from "./retries.js";
import type { Run } from "./run.js";
import { settle } from "./settle.js";
import { TierLog } from "./tier-log.js";
import type { KnownTier } from "./tiers.js";
import { type Detour, Waits } from "./waits.js";

/** Why a hedged tier is cancelled. */
export const OUTRUN: Error = /* @__PURE__ */ abortError("another tier answered first");

const MENDED: Retry = { delayMs: 0, isMended: true };

let tickets = 0;

/** The attempt that gave the answer is not yet logged. A stream's pass has still to be ended. */
export interface Answered<A> {
  answer: A;
  attempt: Attempt;
  request: RequestSignal;
  pass: Pass;
  isArriving?: boolean;
}

/** One run's attempts on one of its tiers. */
export class TierRun<A> {
  readonly demand: Demand;
  readonly waits: Waits;
  /** Lets a hedged tier be cancelled alone. */
  readonly controller: AbortController | undefined;
  answered: Answered<A> | undefined;
  stopped: StopReason | undefined;
  /** The last attempt that failed. What it returned is kept readable, since the caller may yet get it. */
  lastFailed: FailedAttempt | undefined;
  /** What is to follow that. */
  retry: Retry | undefined;
  retryAt = 0;
  /** When the request in flight will have taken `hedgeAfterMs`. */
  overdueAt = Infinity;
  /** Absent until its first step. */
  isHedge: boolean | undefined;
  readonly #retries: Retries;
  readonly #log: TierLog;
  #uncarried: string | undefined;
  #input: unknown;
  #isPrepared = true;

  constructor(
    readonly run: Run,
    readonly tier: KnownTier,
    readonly judge: Judge<A>,
  ) {
    const { options, hooks } = run;
    this.demand = {
      ticket: ++tickets,
      attemptsMade: 0,
      tokens: options.tokens,
      guess: hooks.guess,
      notBefore: 0,
      isWork: false,
    };
    if (run.hedgeAfterMs < Infinity && !run.signal?.aborted) this.controller = new AbortController();
    this.waits = new Waits(run, tier, this.demand, () => this.#signal);
    this.#retries = new Retries(run, tier.maxAttempts, this.#sdk?.attemptsMade ?? 0);
    this.#log = new TierLog(run, tier);
    this.#input = options.input;
  }

  /** Not made before it is needed, since that is slow and most fallbacks never start. */
  get #signal(): AbortSignal | undefined {
    return this.controller?.signal ?? this.run.signal;
  }

  get #sdk(): AdapterHooks["sdk"] {
    return this.tier === this.run.tiers[0] ? this.run.hooks.sdk : undefined;
  }

  get target(): Target {
    return this.run.targets.get(this.tier.identity, this.run.settings.clock.now());
  }

  /** Waits until a request may go, and sends it. It sends none if the tier stops, or if the `detour` is better. */
  async step(detour: Detour): Promise<void> {
    const { target } = this;
    target.backlog.noteCalls(++target.calls, this.run.settings.clock.now());
    this.#log.resume();
    const stop = await this.#waitAndSend(target, detour).finally(() => target.calls--);
    if (!stop || stop === "failover") return;
    this.stopped = this.#signal?.reason === OUTRUN ? "outrun" : stop;
    this.leave(this.stopped);
  }

  /** Logs why the run does not go on with this tier. */
  leave(reason: StopReason): void {
    if (this.target.breaker.cause?.isSimulated) this.run.isSimulated = true;
    this.#log.leave(reason, this.#uncarried);
  }

  async #waitAndSend(target: Target, detour: Detour): Promise<StopReason | undefined> {
    const { waits, demand, retry } = this;
    const { clock } = this.run.settings;
    const refusal = waits.refusal(target, clock.now());
    if (refusal) return refusal;
    if (this.tier.uncarried && !retry) this.#uncarried = await this.tier.uncarried(this.run.lastFailure);
    if (this.#uncarried) return "not_carried";
    const stop =
      (this.#isPrepared ? undefined : await this.#prepareRetry(target, retry!)) ??
      (retry?.isExtra ? await waits.inBacklog(target, detour) : undefined);
    if (stop) return stop;
    const admit = (): Pass => target.admit(demand, clock.now());
    const pass = target.queue.obstacle(demand, clock.now())
      ? await waits.forLimits(target, detour, admit)
      : admit();
    if (typeof pass === "string") return pass;

    const sentAt = clock.now();
    this.overdueAt = sentAt + this.run.hedgeAfterMs;
    const failure = await this.#send(pass);
    this.overdueAt = Infinity;
    if (retry?.isExtra) target.noteBacklogResult(sentAt, failure);
    return failure && this.#planRetry(target, failure);
  }

  async #send(pass: Pass): Promise<RunFailure | undefined> {
    const { run, tier, judge, waits, lastFailed: previous } = this;
    const attempt = this.#log.begin({ ...waits.queued, ...(this.isHedge && { hedged: true }) });
    waits.queued = {};
    const number = this.#retries.attemptsMade + 1;
    const context = { attempt: number, input: this.#input, model: tier.model, lastFailure: run.lastFailure };
    const signal = this.#signal;
    const end = await makeAttempt({ run, attempt, tier, context, judge, signal, previous });
    // Not sooner, since the call may read the rejected answer from `lastFailure`.
    discardFailed(previous);

    if ("answer" in end) {
      pass.answered(end.isArriving === true);
      if (!end.isArriving) pass.end(attempt, "up");
      this.answered = { ...end, attempt, pass };
      return undefined;
    }
    pass.end(attempt, end.finding);
    if (end.failure.kind === "aborted" && end.finding === "unknown") this.#noteIfOverdue(attempt);
    this.#log.fail(attempt, end.failure);
    this.lastFailed = end;
    if (signal?.reason !== OUTRUN) run.lastFailure = end.failure;
    return end.failure;
  }

  /** A hedge or a caller's limit may end every hang before it fails, and the tier would then always go first. */
  #noteIfOverdue({ durationMs }: Attempt): void {
    const { breaker } = this.target;
    const now = this.run.settings.clock.now();
    if (this.run.tiers.length > 1 && breaker.inFlight.wasOverdue(durationMs, this.#signal?.reason === OUTRUN))
      breaker.hung(this.demand, now - durationMs, now);
  }

  /** Could another attempt help, and is there time for it? */
  #planRetry({ breaker }: Target, failure: RunFailure): StopReason | undefined {
    const now = this.run.settings.clock.now();
    const retry = this.tier.mend?.(failure) ? MENDED : this.#retries.after(failure, breaker.inFlight.answers);
    if (typeof retry === "string") return retry;
    this.retry = retry;
    this.retryAt = now + retry.delayMs;
    this.demand.notBefore = now + (retry.notBeforeMs ?? 0);
    // Otherwise a run at the head of the queue would spend all its attempts before an outage was known.
    if (++this.demand.attemptsMade > 1 && !retry.isExtra) this.demand.ticket = ++tickets;
    this.#isPrepared = false;
    const waitMs = Math.max(this.retryAt, this.demand.notBefore) - now;
    return (
      this.waits.limitOn(waitMs, now) ?? (this.#sdk?.takesOverWait(waitMs, failure) ? "sdk_retry" : undefined)
    );
  }

  /** Changes the input if `adapt` says how, and waits for what is left of the backoff or the hint. */
  async #prepareRetry(target: Target, retry: Retry): Promise<StopReason | undefined> {
    const { options, settings } = this.run;
    const { failure } = this.lastFailed!;
    const wasLeft = this.#log.isLeft;
    this.#isPrepared = true;
    if (retry.isExtra) target.backlog.join(target.calls, settings.clock.now());
    const refusal = retry.isExtra && this.waits.backlogRefusal(target, settings.clock.now());
    if (refusal) return refusal;
    if (failure.retryable && target.retryBudget?.spend() === false) return "retry_budget";
    const handler = remedyFor(options, failure.kind) ?? options.adapt?.any;
    const stop = handler && (await this.#adaptInput(() => handler(this.#input, failure), failure));
    if (stop) return stop;

    this.#log.retry(handler || retry.isMended ? "adapt" : "retry", retry);
    const waitMs = wasLeft ? this.retryAt - settings.clock.now() : retry.delayMs;
    if (waitMs <= 0) return this.waits.refusal(target, settings.clock.now());
    // The attempt before this wait was written when the run left, so the wait goes on the attempt after it.
    if (wasLeft) this.waits.queued = { queuedMs: waitMs, queuedFor: "retry" };
    return this.waits.backOff(target, waitMs, retry.delaySource ?? "backoff");
  }

  /** Says why the request cannot be sent again, if it cannot. */
  async #adaptInput(adapt: () => unknown, { kind }: RunFailure): Promise<StopReason | undefined> {
    const { clock } = this.run.settings;
    const input = this.#input;
    const limitMs = this.run.attemptMsFrom(clock.now());
    const adapted = await settle(adapt, { clock, limitMs, signal: this.#signal });
    if (adapted.ending !== "returned") return adapted.ending === "aborted" ? "aborted" : "adapt_failed";
    this.#input = adapted.value;
    // The same text cannot fit where it has just been refused.
    return kind === "token_limit" && input !== undefined && adapted.value === input
      ? "adapt_failed"
      : undefined;
  }
}
