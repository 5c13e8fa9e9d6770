import { type FailureKind, isOutage, type RunFailure } from "../classify/kinds.js";
import { type Attempt, type BreakerState, loggedName, type StopReason } from "../log/records.js";
import { AdaptiveBreaker } from "./adaptive-breaker.js";
import type { Waiting } from "./backlog.js";
import type { Breaker, BreakerTicket, HeldCall } from "./breaker.js";
import type { HealthSettings } from "./health-settings.js";
import { Pacer, type PacerTicket } from "./pacer.js";
import { type Place, Places } from "./places.js";
import { Queue } from "./queue.js";
import { RetryBudget } from "./retry-budget.js";
import { Suspension, type Trouble } from "./suspension.js";
import { TextbookBreaker } from "./textbook-breaker.js";

const DEFAULT_MAX_QUEUED = 1000;
const ANSWERING_MS = 120_000;

/** Permission to send one request. How that ends must be told to `report` or `withdraw`. */
export interface Pass {
  sentAt: number;
  breakerTicket: BreakerTicket | undefined;
  pacerTicket: PacerTicket;
  /** Under `maxConcurrent`. The caller holds and releases it, since a stream outlasts its attempt. */
  place: Place | undefined;
}

/** Told of each result, once the target has taken it in. No `failure` is a success. */
export type OnResult = (target: Target, failure: RunFailure | undefined, stateBefore: BreakerState) => void;

/** The health of one target and tier. Each part keeps its own state; this class consults and informs them. */
export class Target {
  readonly breaker: Breaker | undefined;
  readonly pacer: Pacer = new Pacer(() => this.#calls);
  readonly suspension: Suspension = new Suspension();
  readonly queue: Queue<Pass>;
  /** The user's `retryBudget`. */
  readonly retryBudget: RetryBudget | undefined;
  /** Against a real limit, more attempts than an SDK's only crowd out other calls, so they are rationed. */
  readonly extraAttempts: RetryBudget = new RetryBudget();
  readonly #places: Places | undefined;
  readonly #settings: HealthSettings;
  readonly #onResult: OnResult | undefined;
  #calls = 0;
  #lastUsed: number;
  #lastError: unknown;
  /** For `fallbackOn`, an open breaker counts as an overload, and as the kind of failure that it last met. */
  #outageKinds: FailureKind[] = ["overloaded"];
  #hasEverFailed = false;
  #answeredAt = -Infinity;

  constructor(
    readonly name: string,
    readonly tier: string,
    settings: HealthSettings,
    onResult?: OnResult,
  ) {
    const { clock, maxConcurrent, retryBudget } = settings;
    this.#settings = settings;
    this.#onResult = onResult;
    this.#lastUsed = clock.now();
    this.breaker = this.#makeBreaker();
    this.retryBudget = retryBudget && new RetryBudget(retryBudget);
    this.queue = new Queue({
      readyAt: (attemptsMade) => this.#readyAt(attemptsMade),
      admit: (attemptsMade, now) => this.#admit(attemptsMade, now),
      prefers: (waiting, now) => this.#preferredWaiter(waiting, now),
    });
    if (maxConcurrent) this.#places = new Places(maxConcurrent, clock, () => this.queue.serve(clock.now()));
  }

  get isInUse(): boolean {
    return this.#calls > 0 || this.#places?.isEmpty === false;
  }

  get lastUsed(): number {
    return this.#lastUsed;
  }

  /** The provider's error that last counted against the target. */
  get lastError(): unknown {
    return this.#lastError;
  }

  get hasEverFailed(): boolean {
    return this.#hasEverFailed;
  }

  get breakerState(): BreakerState {
    return this.breaker?.state ?? "closed";
  }

  /** What a call that cannot go now would be waiting for, and the kinds of failure that this stands for. */
  obstacle(now: number): { name: NonNullable<Attempt["queuedFor"]>; kinds: readonly FailureKind[] } {
    if (this.breaker && this.breaker.readyAt() > now) return { name: "breaker", kinds: this.#outageKinds };
    if (this.#places?.isFull) return { name: "concurrency", kinds: ["overloaded", "rate_limit"] };
    return { name: "cooldown", kinds: ["rate_limit"] };
  }

  hasRoomToWait(now: number): boolean {
    const { maxConcurrent, maxQueued = maxConcurrent ? DEFAULT_MAX_QUEUED : Infinity } = this.#settings;
    // Only a call that waits can find out that a place has been abandoned.
    return this.queue.size < maxQueued || (this.#places?.hasOverdue(now) ?? false);
  }

  /** Called by a waiter whose timer, set at `sleptAt`, has just fired. So would any other that was due by then. */
  dropAbandoned(sleptAt: number, now: number): void {
    this.queue.dropAbandoned(sleptAt);
    this.#places?.dropLapsed(now);
  }

  /** Whether it has lately answered other requests, so that a 429 may be only about the one that got it. */
  isAnswering(now: number): boolean {
    return now - this.#answeredAt < ANSWERING_MS;
  }

  /** A call begins its attempts here. It must `depart` when it has finished or gone to another tier. */
  arrive(now: number): void {
    this.#calls++;
    this.#lastUsed = now;
    this.pacer.noteArrival(now);
  }

  depart(now: number): void {
    this.#calls--;
    this.#lastUsed = now;
  }

  /** Why a call that has another tier should not try this one now. */
  trouble(now: number): Trouble | undefined {
    const { breaker } = this;
    if (breaker?.isBlocking(now))
      return { reason: "circuit_open", kinds: this.#outageKinds, until: breaker.probeAt };
    return this.suspension.troubleAt(now);
  }

  /** Why a call should stop waiting for this target, although it may have nowhere else to go. */
  refusal(call: HeldCall, now: number): StopReason | undefined {
    if (this.breaker?.turnsAway(call, now)) return "circuit_open";
    return this.pacer.surelyPausedUntil > Math.max(now, call.giveUpAt) ? "wait_limit" : undefined;
  }

  /** Whether a request may go now without jumping the queue. */
  isFree(attemptsMade: number, now: number): boolean {
    return this.queue.size === 0 && this.#readyAt(attemptsMade) <= now;
  }

  tryEnter(attemptsMade: number, now: number): Pass | undefined {
    this.queue.serve(now);
    return this.isFree(attemptsMade, now) ? this.#admit(attemptsMade, now) : undefined;
  }

  /** Takes a request's result. No `failure` is a success. */
  report(pass: Pass, now: number, failure?: RunFailure): void {
    if (failure) this.#noteFailure(pass, failure, now);
    else this.#noteSuccess(pass, now);
    this.reportToBreaker(pass, now, failure);
  }

  /**
   * Takes a stream's first content. The breaker hears of it at its end, through `reportToBreaker`: a provider
   * that cuts every stream is down. Only a breaker that waits for good news is told at once.
   */
  reportOpening(pass: Pass, now: number): void {
    this.#noteSuccess(pass, now);
    if (this.breakerState === "closed") this.queue.serve(now);
    else this.reportToBreaker(pass, now);
  }

  reportToBreaker(pass: Pass, now: number, failure?: RunFailure): void {
    const stateBefore = this.breakerState;
    this.#hasEverFailed ||= failure !== undefined;
    if (failure && isOutage(failure.kind)) {
      this.#lastError = failure.error;
      this.#outageKinds = ["overloaded", failure.kind];
    }
    pass.breakerTicket?.report(now, failure);
    this.#onResult?.(this, failure, stateBefore);
    this.queue.serve(now);
  }

  /** For a request whose end says nothing about the provider, such as an abort. */
  withdraw(pass: Pass, now: number): void {
    this.suspension.withdrawn(pass);
    pass.breakerTicket?.withdraw(now);
    this.queue.serve(now);
  }

  #noteSuccess(pass: Pass, now: number): void {
    this.#answeredAt = now;
    this.pacer.accepted(pass.pacerTicket, now);
    this.suspension.answered(pass, now);
    this.retryBudget?.earn();
    this.extraAttempts.earn();
  }

  #noteFailure(pass: Pass, failure: RunFailure, now: number): void {
    const { kind, retryAfterMs = 0, error } = failure;
    const { maxRetryAfterMs } = this.#settings;
    this.suspension.failed(pass, kind, now);
    if (kind !== "rate_limit") return;
    this.#lastError = error;
    if (retryAfterMs <= maxRetryAfterMs) return this.pacer.refused(pass.pacerTicket, retryAfterMs, now);
    // Nobody would wait such a hint out, so there is no point in pausing.
    this.suspension.suspendForHint(now + maxRetryAfterMs);
  }

  #readyAt(attemptsMade: number): number {
    if (this.#places?.isFull) return Infinity;
    return Math.max(this.breaker?.readyAt() ?? 0, this.pacer.readyAt(attemptsMade));
  }

  #admit(attemptsMade: number, now: number): Pass {
    const pass: Pass = {
      sentAt: now,
      place: this.#places?.take(now),
      pacerTicket: this.pacer.admit(now, attemptsMade),
      breakerTicket: this.breaker?.admit(now, attemptsMade === 0),
    };
    this.suspension.sent(pass);
    return pass;
  }

  #preferredWaiter(waiting: Waiting, now: number): "oldest" | "newest" | "untried" {
    if (this.breaker?.wantsUntriedCall(now)) return "untried";
    return this.pacer.prefersNewest(waiting, now) ? "newest" : "oldest";
  }

  #makeBreaker(): Breaker | undefined {
    const { breaker: options, random } = this.#settings;
    if (!options) return undefined;
    const onChange = this.#onBreakerChange.bind(this);
    const isTextbook = options.threshold !== undefined || options.resetAfterMs !== undefined;
    return isTextbook ? new TextbookBreaker(options, random, onChange) : new AdaptiveBreaker(onChange);
  }

  #onBreakerChange(state: BreakerState, now: number, openForMs?: number): void {
    const { name: policy, clock, emit } = this.#settings;
    const [time, target] = [clock.wallTime(now), loggedName(this.name)];
    emit?.({ v: 1, type: "breaker", time, policy, target, tier: this.tier, state, openForMs });
    if (state === "open") this.queue.wakeAll();
  }
}
