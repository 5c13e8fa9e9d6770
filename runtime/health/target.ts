import { type FailureKind, isOutage, type RunFailure } from "../classify/kinds.js";
import { type Demand, NO_DEMAND } from "../limits/demand.js";
import { Limiter, type LimitTicket } from "./limiter.js";
import type { Attempt, BreakerState, QueuedFor, StopReason } from "../log/records.js";
import { AdaptiveBreaker } from "./adaptive-breaker.js";
import type { Waiting } from "./backlog.js";
import type { Breaker, BreakerTicket, HeldCall } from "./breaker.js";
import type { HealthSettings } from "./health-settings.js";
import { Pacer, type PacerTicket } from "./pacer.js";
import { type Place, Places } from "./places.js";
import { Queue } from "./queue.js";
import { RetryBudget } from "./retry-budget.js";
import { Suspension, type Trouble } from "./suspension.js";
import type { Switches } from "./switches.js";
import { TargetLog } from "./target-log.js";
import { TextbookBreaker } from "./textbook-breaker.js";

const DEFAULT_MAX_QUEUED = 1000;
const ANSWERING_MS = 120_000;

/** Permission to send one request. How that ends must be told to `report` or `withdraw`. */
export interface Pass {
  sentAt: number;
  breakerTicket: BreakerTicket | undefined;
  pacerTicket: PacerTicket;
  limitTicket: LimitTicket | undefined;
  /** How often the target had been reset. What an earlier request meets is no longer held against it. */
  resets: number;
  /** Under `maxConcurrent`. The caller holds and releases it, since a stream outlasts its attempt. */
  place: Place | undefined;
}

/** Told of each result, once the target has taken it in. No `failure` is a success. */
export type OnResult = (target: Target, failure: RunFailure | undefined, stateBefore: BreakerState) => void;

interface Surroundings {
  settings: HealthSettings;
  switches: Switches;
  onResult: OnResult | undefined;
}

/** The health of one target and tier. Each part keeps its own state; this class consults and informs them. */
export class Target {
  breaker: Breaker | undefined;
  pacer!: Pacer;
  suspension!: Suspension;
  /** The user's `retryBudget`. */
  retryBudget: RetryBudget | undefined;
  /** Against a real limit, more attempts than an SDK's only crowd out other calls, so they are rationed. */
  extraAttempts!: RetryBudget;
  readonly limiter: Limiter | undefined;
  readonly queue: Queue<Pass>;
  readonly log: TargetLog;
  readonly #places: Places | undefined;
  readonly #settings: HealthSettings;
  readonly #switches: Switches;
  readonly #onResult: OnResult | undefined;
  #calls = 0;
  #resets = 0;
  #lastUsed: number;
  #lastError: unknown;
  /** For `fallbackOn`, an open breaker counts as an overload, and as the kind of failure that it last met. */
  #outageKinds: FailureKind[] = ["overloaded"];
  #hasEverFailed = false;
  #answeredAt = -Infinity;

  constructor(
    readonly name: string,
    readonly tier: string,
    { settings, switches, onResult }: Surroundings,
  ) {
    const { clock, maxConcurrent, rateLimit } = settings;
    this.#settings = settings;
    this.#switches = switches;
    this.#onResult = onResult;
    this.#lastUsed = clock.now();
    this.log = new TargetLog(this, settings);
    this.#startAfresh();
    if (rateLimit !== false) this.limiter = new Limiter(settings);
    this.queue = new Queue({
      readyAt: (demand, now) => this.#readyAt(demand, now),
      admit: (demand, now) => this.#admit(demand, now),
      letsOvertake: (demand, ahead, now) =>
        this.limiter?.fitsBeside(demand, ahead, now) === true && this.#readyAt(demand, now) <= now,
      isProbing: () => this.breakerState !== "closed",
      prefers: (waiting, now) => this.#preferredWaiter(waiting, now),
    });
    if (maxConcurrent) this.#places = new Places(maxConcurrent, clock, () => this.queue.serve(clock.now()));
  }

  get calls(): number {
    return this.#calls;
  }

  get isDisabled(): boolean {
    return this.#switches.isOff(this);
  }

  get isSimulated(): boolean {
    return this.log.isSimulated;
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

  /** When the rate limits let the call at the head of the queue go, and one with this `demand`. */
  limitedUntil(now: number, demand: Demand = NO_DEMAND): number {
    const { limiter, queue } = this;
    if (!limiter) return 0;
    return Math.max(
      limiter.readyAt(demand, now),
      queue.oldest ? limiter.readyAt(queue.oldest.demand, now) : 0,
    );
  }

  /** What a call that cannot go now would be waiting for, and the kinds of failure that this stands for. */
  obstacle(now: number, demand: Demand): { name: QueuedFor; kinds: readonly FailureKind[] } {
    if (this.breaker && this.breaker.readyAt() > now) return { name: "breaker", kinds: this.#outageKinds };
    if (this.#places?.isFull) return { name: "concurrency", kinds: ["overloaded", "rate_limit"] };
    if (this.limitedUntil(now, demand) > now) return { name: "rate_limit", kinds: ["rate_limit"] };
    // During a pause, a job's queue is still the longer part of the wait.
    const { queuedFor } = this.queue.newest ?? {};
    const isBehindWork = queuedFor === "rate_limit" || queuedFor === "concurrency";
    return { name: isBehindWork ? queuedFor : "cooldown", kinds: ["rate_limit"] };
  }

  /** The soonest that such a call could go, as far as that is known. */
  soonestTurn(now: number, demand: Demand): number {
    const times = [this.breaker?.readyAt() ?? 0, this.pacer.pausedUntil, this.limitedUntil(now, demand)];
    return Math.max(now, ...times.filter(Number.isFinite));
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
    this.limiter?.noteArrival(this.#calls, this.queue.size, now);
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
  isFree(demand: Demand, now: number): boolean {
    return this.queue.size === 0 && this.#readyAt(demand, now) <= now;
  }

  tryEnter(demand: Demand, now: number): Pass | undefined {
    this.queue.serve(now);
    return this.isFree(demand, now) ? this.#admit(demand, now) : undefined;
  }

  /** Forgets what failures and headers have taught. Places and the count for `rateLimit` are facts, and stay. */
  reset(): void {
    const now = this.#settings.clock.now();
    this.breaker?.close(now);
    this.#resets++;
    this.#startAfresh();
    this.limiter?.forgetLearnt();
    this.log.forgetSimulated();
    this.queue.serve(now);
  }

  /** Takes a request's response. No `failure` is a success. It goes before `report`, which may admit others. */
  noteResponse(pass: Pass, attempt: Attempt, now: number, failure?: RunFailure): void {
    if (pass.resets !== this.#resets) return;
    this.log.noteAttempt(attempt, now);
    if (pass.limitTicket) this.limiter!.responded(pass.limitTicket, attempt, failure, now);
  }

  /** Takes what a request has used, once it is over. */
  noteUsage({ limitTicket }: Pass, attempt: Attempt): void {
    if (limitTicket) this.limiter!.settle(limitTicket, attempt);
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
    if (pass.resets !== this.#resets) return this.queue.serve(now);
    const stateBefore = this.breakerState;
    this.#hasEverFailed ||= failure !== undefined;
    if (failure && isOutage(failure.kind)) {
      this.#lastError = failure.error;
      this.#outageKinds = ["overloaded", failure.kind];
    }
    pass.breakerTicket?.report(now, failure);
    if (!this.isSimulated) this.#onResult?.(this, failure, stateBefore);
    else if (!failure && this.breakerState === "closed" && !this.pacer.isPacing) this.log.forgetSimulated();
    this.queue.serve(now);
  }

  /** For a request whose end says nothing about the provider, such as an abort. */
  withdraw(pass: Pass, now: number): void {
    this.suspension.withdrawn(pass);
    pass.breakerTicket?.withdraw(now);
    this.queue.serve(now);
  }

  #noteSuccess(pass: Pass, now: number): void {
    if (pass.resets !== this.#resets) return;
    this.#answeredAt = now;
    this.pacer.accepted(pass.pacerTicket, now);
    this.suspension.answered(pass, now);
    this.retryBudget?.earn();
    this.extraAttempts.earn();
  }

  #noteFailure(pass: Pass, failure: RunFailure, now: number): void {
    if (pass.resets !== this.#resets) return;
    const { kind, retryAfterMs = 0, error } = failure;
    const { maxRetryAfterMs } = this.#settings;
    this.suspension.failed(pass, kind, now);
    if (kind !== "rate_limit") return;
    this.#lastError = error;
    if (retryAfterMs <= maxRetryAfterMs) {
      this.pacer.refused(pass.pacerTicket, retryAfterMs, now);
      return this.log.pause("cooldown", this.pacer.pausedUntil, now);
    }
    // Nobody would wait such a hint out, so there is no point in holding calls.
    this.suspension.suspendForHint(now + maxRetryAfterMs);
    this.log.pause("hint_too_long", now + maxRetryAfterMs, now);
  }

  #readyAt(demand: Demand, now: number): number {
    if (this.#places?.isFull || this.isDisabled) return Infinity;
    const healthyAt = Math.max(this.breaker?.readyAt() ?? 0, this.pacer.readyAt(demand.attemptsMade));
    return Math.max(healthyAt, this.limiter?.readyAt(demand, now) ?? 0);
  }

  #admit(demand: Demand, now: number): Pass {
    const { attemptsMade } = demand;
    const pass: Pass = {
      sentAt: now,
      resets: this.#resets,
      limitTicket: this.limiter?.admit(demand, now),
      place: this.#places?.take(now),
      pacerTicket: this.pacer.admit(now, attemptsMade),
      breakerTicket: this.breaker?.admit(now, attemptsMade === 0),
    };
    this.suspension.sent(pass);
    return pass;
  }

  #preferredWaiter(waiting: Waiting, now: number): "oldest" | "newest" | "untried" {
    if (this.breaker?.wantsUntriedCall(now)) return "untried";
    const prefersNewest = this.pacer.prefersNewest(waiting, now) || this.limiter?.prefersNewest(waiting, now);
    return prefersNewest ? "newest" : "oldest";
  }

  #startAfresh(): void {
    const { retryBudget } = this.#settings;
    this.breaker = this.#makeBreaker();
    this.pacer = new Pacer(() => this.#calls);
    this.suspension = new Suspension();
    this.retryBudget = retryBudget && new RetryBudget(retryBudget);
    this.extraAttempts = new RetryBudget();
    this.#lastError = undefined;
  }

  #makeBreaker(): Breaker | undefined {
    const { breaker: options, random } = this.#settings;
    if (!options) return undefined;
    const onChange = this.#onBreakerChange.bind(this);
    const isTextbook = options.threshold !== undefined || options.resetAfterMs !== undefined;
    return isTextbook ? new TextbookBreaker(options, random, onChange) : new AdaptiveBreaker(onChange);
  }

  #onBreakerChange(state: BreakerState, now: number, openForMs?: number): void {
    this.log.breaker(state, openForMs, now);
    if (state === "open") this.queue.wakeAll();
  }
}
