import type { FailureKind, RunFailure } from "../classify/kinds.js";
import { type Demand, NO_DEMAND } from "../limits/demand.js";
import type { Attempt, BreakerState, QueuedFor } from "../log/records.js";
import type { Waiting } from "./backlog.js";
import { Condition, type Ticket } from "./condition.js";
import type { HealthSettings } from "./health-settings.js";
import { Limiter, type LimitTicket } from "./limiter.js";
import { type Place, Places } from "./places.js";
import { Queue } from "./queue.js";
import type { Named, Switches } from "./switches.js";
import { TargetLog } from "./target-log.js";

const DEFAULT_MAX_QUEUED = 1000;

/** Permission to send one request. How that ends must be told to `report` or `withdraw`. */
export interface Pass {
  /** The one that gave the ticket. After a reset, what the request meets is no longer held against the target. */
  condition: Condition;
  ticket: Ticket;
  limitTicket: LimitTicket | undefined;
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

/** One target and tier: its queue, and the condition, limits and places that decide who may leave that. */
export class Target implements Named {
  readonly name: string;
  readonly tier: string;
  readonly isInherited: boolean;
  condition: Condition;
  readonly limiter: Limiter | undefined;
  readonly queue: Queue<Pass>;
  readonly log: TargetLog;
  /** Ends the backoff of each call that is in one. */
  readonly sleepers: Set<() => void> = new Set();
  /** Streams that are being delivered. They have departed, as they will make no further attempt. */
  streams = 0;
  readonly #places: Places | undefined;
  readonly #settings: HealthSettings;
  readonly #switches: Switches;
  readonly #onResult: OnResult | undefined;
  #calls = 0;
  #lastUsed: number;

  constructor({ name, tier, isInherited }: Named, { settings, switches, onResult }: Surroundings) {
    const { clock, maxConcurrent, rateLimit } = settings;
    this.name = name;
    this.tier = tier;
    this.isInherited = isInherited;
    this.#settings = settings;
    this.#switches = switches;
    this.#onResult = onResult;
    this.#lastUsed = clock.now();
    this.log = new TargetLog(this, settings);
    this.condition = this.#makeCondition();
    if (rateLimit !== false) this.limiter = new Limiter(settings);
    this.queue = new Queue({
      readyAt: (demand, now) => this.#readyAt(demand, now),
      admit: (demand, now) => this.#admit(demand, now),
      letsOvertake: (demand, ahead, now) =>
        this.limiter?.letsOvertake(demand, ahead, now) === true && this.#readyAt(demand, now) <= now,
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
    const { breaker, outageKinds } = this.condition;
    if (breaker && breaker.readyAt() > now) return { name: "breaker", kinds: outageKinds };
    if (this.#places?.isFull) return { name: "concurrency", kinds: ["overloaded", "rate_limit"] };
    if (this.limitedUntil(now, demand) > now) return { name: "rate_limit", kinds: ["rate_limit"] };
    // During a pause, a job's queue is still the longer part of the wait.
    return { name: this.queue.ownLimit ?? "cooldown", kinds: ["rate_limit"] };
  }

  /** The soonest that such a call could go, as far as that is known. */
  soonestTurn(now: number, demand: Demand): number {
    const { breaker, pacer } = this.condition;
    const times = [breaker?.readyAt() ?? 0, pacer.pausedUntil, this.limitedUntil(now, demand)];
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

  /** A call begins its attempts here. It must `depart` when it has finished or gone to another tier. */
  arrive(now: number): void {
    this.#calls++;
    this.#lastUsed = now;
    this.condition.pacer.noteArrival(now);
    this.limiter?.noteArrival(this.#calls, this.queue.size, now);
  }

  depart(now: number): void {
    this.#calls--;
    this.#lastUsed = now;
  }

  /** Whether a request may go now without jumping the queue. */
  isFree(demand: Demand, now: number): boolean {
    return this.queue.size === 0 && this.#readyAt(demand, now) <= now;
  }

  tryEnter(demand: Demand, now: number): Pass | undefined {
    this.queue.serve(now);
    return this.isFree(demand, now) ? this.#admit(demand, now) : undefined;
  }

  /** Lets the calls that wait find out that it has been disabled. */
  wakeIfDisabled(): void {
    if (!this.isDisabled) return;
    this.queue.wakeAll();
    for (const wake of this.sleepers) wake();
  }

  /** Forgets what failures and headers have taught. Places and the count for `rateLimit` are facts, and stay. */
  reset(): void {
    const now = this.#settings.clock.now();
    this.condition.breaker?.close(now);
    this.condition = this.#makeCondition();
    this.limiter?.forgetLearnt();
    this.log.reset();
    this.queue.serve(now);
  }

  /** Takes a request's response. No `failure` is a success. It goes before `report`, which may admit others. */
  noteResponse(pass: Pass, attempt: Attempt, now: number, failure?: RunFailure): void {
    if (pass.condition !== this.condition) return;
    this.log.noteAttempt(attempt, this.condition.breakerState === "half_open");
    if (pass.limitTicket) this.limiter!.responded(pass.limitTicket, attempt, failure, now);
  }

  /** Takes what a request has used, once it is over. */
  noteUsage({ limitTicket }: Pass, attempt: Attempt): void {
    if (limitTicket) this.limiter!.settle(limitTicket, attempt);
  }

  /** Takes a request's result. No `failure` is a success. */
  report(pass: Pass, now: number, failure?: RunFailure): void {
    if (failure) pass.condition.noteFailure(pass.ticket, failure, now);
    else pass.condition.noteSuccess(pass.ticket, now);
    this.reportToBreaker(pass, now, failure);
  }

  /**
   * Takes a stream's first content. The breaker hears of it at its end, through `reportToBreaker`: a provider
   * that cuts every stream is down. Only a breaker that waits for good news is told at once.
   */
  reportOpening(pass: Pass, now: number): void {
    pass.condition.noteSuccess(pass.ticket, now);
    if (pass.condition.breakerState === "closed") this.queue.serve(now);
    else this.reportToBreaker(pass, now);
  }

  reportToBreaker({ condition, ticket }: Pass, now: number, failure?: RunFailure): void {
    const stateBefore = condition.breakerState;
    condition.tellBreaker(ticket, failure, now);
    if (condition === this.condition) {
      const isWell = !failure && condition.breakerState === "closed" && !condition.pacer.isPacing;
      if (!this.isSimulated) this.#onResult?.(this, failure, stateBefore);
      else if (isWell) this.log.forgetSimulated();
    }
    this.queue.serve(now);
  }

  /** For a request whose end says nothing about the provider, such as an abort. */
  withdraw({ condition, ticket }: Pass, now: number): void {
    condition.withdraw(ticket, now);
    this.queue.serve(now);
  }

  #readyAt(demand: Demand, now: number): number {
    if (this.#places?.isFull || this.isDisabled) return Infinity;
    return Math.max(this.condition.readyAt(demand.attemptsMade), this.limiter?.readyAt(demand, now) ?? 0);
  }

  #admit(demand: Demand, now: number): Pass {
    const { condition } = this;
    return {
      condition,
      limitTicket: this.limiter?.admit(demand, now),
      place: this.#places?.take(now),
      ticket: condition.admit(demand.attemptsMade, now),
    };
  }

  #preferredWaiter(waiting: Waiting, now: number): "oldest" | "newest" | "untried" {
    const { breaker, pacer } = this.condition;
    if (breaker?.wantsUntriedCall(now)) return "untried";
    return pacer.prefersNewest(waiting, now) || this.limiter?.prefersNewest(waiting, now)
      ? "newest"
      : "oldest";
  }

  #makeCondition(): Condition {
    const condition: Condition = new Condition(this.#settings, {
      countCalls: () => this.#calls,
      onPause: (...pause) => condition === this.condition && this.log.pause(...pause),
      onBreakerChange: (state, now, openForMs) => {
        if (condition !== this.condition) return;
        this.log.breaker(state, openForMs, now);
        if (state === "open") this.queue.wakeAll();
      },
    });
    return condition;
  }
}
