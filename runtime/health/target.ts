import { delayAfter } from "../backoff.js";
import { isOutage } from "../classify/kinds.js";
import { startTimer, stopTimer } from "../clock.js";
import { type Attempt, type BreakerState, loggedName, type StopReason } from "../log/records.js";
import type { RunFailure } from "../run/types.js";
import type { Settings } from "../settings.js";
import { Breaker } from "./breaker.js";
import { Cooldown } from "./cooldown.js";

/** With no other tier to go to, a call waits this long for a probe to be due. */
const PROBE_PATIENCE_MS = 5000;
const DEFAULT_MAX_QUEUED = 1000;

/** Permission to send one request. It must be handed back to `release`. */
export interface Pass {
  /** The breaker's period when the request left. A result from an earlier one is stale. */
  period: number;
  isProbe: boolean;
  paced: boolean;
}

export interface Waiter {
  hasNextTier: boolean;
  /** The attempts that it has made on this target. */
  tries: number;
  /** The time by which it must have been let in. */
  limit: number;
  wake(verdict: Pass | StopReason): void;
}

/** The health of one target and tier, and the queue of calls that wait for it. */
export class Target {
  /** Runs that hold this target. While there are any, it is not forgotten. */
  users = 0;
  lastUsed = 0;
  /** The provider's error that last counted against the target. */
  lastError: unknown;
  /** Retries that successes have not yet paid for. */
  retriesOwed = 0;
  readonly breaker = new Breaker();
  readonly cooldown = new Cooldown();
  #inFlight = 0;
  #streams = 0;
  #period = 0;
  #probing = false;
  /** The provider asked for more than `maxRetryAfterMs`, so nobody with an alternative should wait. */
  #benchedUntil = 0;
  #queue: Set<Waiter> | undefined;
  #sleepers: Set<Waiter> | undefined;
  #timer: unknown;
  readonly #settings: Settings;

  constructor(
    settings: Settings,
    readonly name: string,
    readonly tier: string,
  ) {
    this.#settings = settings;
  }

  /** Why a call should not even wait for this target. */
  refusal(now: number, hasNextTier: boolean, limit: number): StopReason | undefined {
    const { state, probeAt } = this.breaker;
    if (state !== "closed" && (this.#probing || now < probeAt)) {
      if (hasNextTier || probeAt > Math.min(limit, now + PROBE_PATIENCE_MS)) return "circuit_open";
    }
    if (hasNextTier && now < this.#benchedUntil) return "hint_too_long";
    return this.cooldown.until > Math.max(now, limit) ? "wait_limit" : undefined;
  }

  /** A pass, if a request may go now without jumping the queue. */
  tryEnter(now: number, tries: number): Pass | undefined {
    return this.#queue?.size || this.#readyAt(tries) > now ? undefined : this.#admit(now, tries);
  }

  /** What a call that cannot go now would be waiting for. */
  get obstacle(): NonNullable<Attempt["queuedFor"]> {
    return this.breaker.state !== "closed" ? "breaker" : this.#isFull() ? "concurrency" : "cooldown";
  }

  get hasRoomToWait(): boolean {
    const { maxConcurrent, maxQueued = maxConcurrent ? DEFAULT_MAX_QUEUED : Infinity } = this.#settings;
    return (this.#queue?.size ?? 0) < maxQueued;
  }

  enqueue(waiter: Waiter): void {
    if ((this.#queue ??= new Set()).add(waiter).size === 1) this.#pump();
  }

  /** Registers a call that is in its backoff, to be woken if waiting has become pointless. */
  watch(waiter: Waiter): void {
    (this.#sleepers ??= new Set()).add(waiter);
  }

  forget(waiter: Waiter): void {
    this.#sleepers?.delete(waiter);
    if (this.#queue?.delete(waiter) && !this.#queue.size) this.#pump();
  }

  /** Takes a request's result: no `failure` is a success, and `inconclusive` says nothing either way. */
  release(pass: Pass, now: number, failure?: RunFailure, inconclusive?: boolean): void {
    const { breaker: options, backoff, random, maxRetryAfterMs, retryBudget, link } = this.#settings;
    const { breaker } = this;
    const stateBefore = breaker.state;
    this.#inFlight--;
    if (!failure && retryBudget)
      this.retriesOwed = Math.max(0, this.retriesOwed - (retryBudget.ratio ?? 0.1));
    if (failure?.kind === "rate_limit") {
      const hintMs = failure.retryAfterMs;
      const firstPauseMs = Math.min(maxRetryAfterMs, delayAfter(1, backoff, random));
      this.lastError = failure.error;
      this.pause(
        now,
        hintMs && Math.min(hintMs, maxRetryAfterMs),
        hintMs! > maxRetryAfterMs,
        pass.paced,
        firstPauseMs,
      );
    }
    if (pass.period === this.#period) {
      if (pass.isProbe) this.#probing = false;
      if (!options || inconclusive) {
        // Nothing was learnt. If this was the probe, its slot is free again.
      } else if (failure && isOutage(failure.kind)) {
        this.lastError = failure.error;
        if (pass.isProbe || breaker.tripsOn(this.#inFlight, options))
          this.open(now, breaker.nextOpenMs(options, random));
      } else if (pass.isProbe || !failure) this.close(now);
    }
    if (!inconclusive) link?.released(this, failure, stateBefore);
    this.#pump();
  }

  /** A stream keeps its place under `maxConcurrent` past its first content. Gives the function that frees it. */
  occupy(): () => void {
    let count = 1;
    this.#streams++;
    this.users++;
    return () => {
      this.#streams -= count;
      this.users -= count;
      count = 0;
      this.#pump();
    };
  }

  /** Takes one retry from the budget, if there is one left. */
  spendRetry(): boolean {
    const { retryBudget } = this.#settings;
    if (!retryBudget) return true;
    // Shares such as 0.1 do not add up exactly.
    if (this.retriesOwed + 0.999 > (retryBudget.burst ?? 10)) return false;
    this.retriesOwed++;
    return true;
  }

  pause(
    now: number,
    hintMs: number | undefined,
    isTooLong: boolean,
    wasPaced = false,
    firstPauseMs = 0,
  ): void {
    this.cooldown.reject(now, wasPaced, hintMs, firstPauseMs);
    if (!isTooLong) return;
    this.#benchedUntil = this.cooldown.until;
    this.review(now);
  }

  open(now: number, openForMs: number): void {
    this.breaker.probeAt = now + openForMs;
    this.#enterState("open", now, openForMs);
    this.review(now);
  }

  close(now: number): void {
    this.breaker.reset();
    this.lastError = undefined;
    if (this.breaker.state === "closed") return;
    this.#probing = false;
    this.#enterState("closed", now);
    this.#pump();
  }

  #enterState(state: BreakerState, time: number, openForMs?: number): void {
    const { name: policy, emit } = this.#settings;
    this.breaker.state = state;
    this.#period++;
    emit?.({
      v: 1,
      type: "breaker",
      time,
      policy,
      target: loggedName(this.name),
      tier: this.tier,
      state,
      openForMs,
    });
  }

  /** After a change: sends away those for whom waiting has become pointless, and times the rest anew. */
  review(now: number): void {
    for (const waiter of [...(this.#sleepers ?? []), ...(this.#queue ?? [])]) {
      const refusal = this.refusal(now, waiter.hasNextTier, waiter.limit);
      if (refusal) waiter.wake(refusal);
    }
    this.#pump();
  }

  #isFull(): boolean {
    return this.#inFlight + this.#streams >= (this.#settings.maxConcurrent ?? Infinity);
  }

  #readyAt(tries: number): number {
    if (this.#probing || this.#isFull()) return Infinity;
    return Math.max(this.cooldown.readyAt(tries), this.breaker.state === "closed" ? 0 : this.breaker.probeAt);
  }

  #admit(now: number, tries: number): Pass {
    const isProbe = this.breaker.state !== "closed";
    this.#inFlight++;
    this.#probing = isProbe;
    if (this.breaker.state === "open") this.#enterState("half_open", now);
    return { period: this.#period, isProbe, paced: this.cooldown.admit(now, tries) };
  }

  /** Lets waiters in, first come first served. A timer runs only while somebody is waiting. */
  #pump(): void {
    if (!this.#queue) return;
    const { clock } = this.#settings;
    const now = clock.now();
    stopTimer(clock, this.#timer);
    this.#timer = undefined;
    for (const waiter of this.#queue) {
      const waitMs = this.#readyAt(waiter.tries) - now;
      if (waitMs > 0) {
        this.#timer = startTimer(clock, () => this.#pump(), Math.ceil(waitMs));
        return;
      }
      this.#queue.delete(waiter);
      waiter.wake(this.#admit(now, waiter.tries));
    }
  }
}
