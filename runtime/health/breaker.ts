import type { RunFailure } from "../classify/kinds.js";
import type { BreakerState } from "../log/records.js";

/** A probe that has been out this long may have hung or been abandoned, so another may go. */
const PROBE_LAPSES_MS = 10_000;

/** What a breaker remembers about one request. */
export interface BreakerTicket {
  /** Takes its result. No `failure` is a success. */
  report(now: number, failure: RunFailure | undefined): void;
  /** It ended in a way that says nothing about the provider. */
  withdraw(now: number): void;
}

/** A call with no other tier, which the breaker is keeping waiting. */
export interface HeldCall {
  since: number;
  /** When its waiting time runs out. */
  giveUpAt: number;
  /** How long its remaining attempts would have lasted, if each had met `failure`. */
  patienceMs(failure: RunFailure): number;
}

export type OnBreakerChange = (state: BreakerState, now: number, openForMs?: number) => void;

/** A circuit breaker keeps calls from a target that is down. It has no timer: callers pass the time in. */
export abstract class Breaker {
  /** Whether it also turns away a job's calls, which were queueing for their turn before it opened. */
  readonly failsQueuedWork: boolean = true;
  #state: BreakerState = "closed";
  #probeAt = 0;
  readonly #onChange: OnBreakerChange;

  constructor(onChange: OnBreakerChange) {
    this.#onChange = onChange;
  }

  get state(): BreakerState {
    return this.#state;
  }

  /** Unless closed: when the next probe is due. */
  get probeAt(): number {
    return this.#probeAt;
  }

  /** Whether a call that has another tier should go there. */
  isBlocking(now: number): boolean {
    return this.#state !== "closed" && now < this.#probeAt;
  }

  /** When a call with no other tier may be sent. */
  abstract readyAt(): number;

  /** Whether the next call should be one that has not been tried: one that has failed may be a poison request. */
  abstract wantsUntriedCall(now: number): boolean;

  /** Whether a call with no other tier should fail rather than wait on. */
  abstract turnsAway(call: HeldCall, now: number): boolean;

  abstract admit(now: number, isFirstAttempt: boolean): BreakerTicket;

  open(now: number, openForMs: number): void {
    this.#state = "open";
    this.#probeAt = now + openForMs;
    this.#onChange("open", now, openForMs);
  }

  close(now: number): void {
    if (this.#state === "closed") return;
    this.#state = "closed";
    this.#onChange("closed", now);
  }

  moveProbe(probeAt: number): void {
    this.#probeAt = probeAt;
  }

  protected startProbe(now: number): void {
    this.#probeAt = now + PROBE_LAPSES_MS;
    if (this.#state === "half_open") return;
    this.#state = "half_open";
    this.#onChange("half_open", now);
  }
}
