import type { QueuedFor } from "../log/records.js";
import type { Demand } from "./demand.js";

/** Something that can hold a request back. */
export interface Gate {
  readonly name: QueuedFor;
  /** When it lets the request go. `Infinity` if that depends on something other than time. */
  readyAt(demand: Demand, now: number): number;
  /** A waiter that is to go out of turn, if there is one. */
  choose?(waiters: readonly Waiter[], now: number): Waiter | undefined;
  /** Frees what abandoned calls have held. */
  sweep?(now: number): void;
}

export interface Waiter {
  demand: Demand;
  /** When its timer next fires. */
  lookAt: number;
  isQueued?: boolean;
  /** Makes it look sooner. This only saves time, and may have no effect. */
  wake(): void;
}

/** Every waiter looks at the queue by a timer of its own: more seldom as there are more of them. */
export const LOOK_EVERY_MS = 250;
const LOOK_MS_PER_WAITER = 10;
const ABANDONED_AFTER_MS = 1000;

function wake(waiter: Waiter, now: number): void {
  waiter.lookAt = Math.min(waiter.lookAt, now);
  waiter.wake();
}

/**
 * Runs that wait for the same gates, first come, first served. It has no timer, since an edge runtime drops a
 * request's timers when the request ends. The first in line keeps the exact time, and wakes the next as it leaves.
 */
export class Queue {
  /** When it last made progress. */
  movedAt = -Infinity;
  readonly #waiters: Waiter[] = [];
  /** The one that a gate has chosen to go out of turn. */
  #chosen: Waiter | undefined;

  constructor(readonly gates: readonly Gate[]) {}

  get size(): number {
    return this.#waiters.length;
  }

  get first(): Waiter | undefined {
    return this.#waiters[0];
  }

  /** What a request would wait for if it came now: a gate that is shut to it, or else the one before the queue. */
  obstacle(demand: Demand, now: number): QueuedFor | undefined {
    const shutTo = (asker: Demand): Gate | undefined =>
      this.gates.find((gate) => gate.readyAt(asker, now) > now);
    return (this.first ? (shutTo(this.first.demand) ?? this.gates[0]) : shutTo(demand))?.name;
  }

  /** The soonest that such a request could go, as far as that is known. It is after `now` if it has to queue. */
  soonestTurn(demand: Demand, now: number): number {
    if (!this.obstacle(demand, now)) return now;
    const times = [demand, this.first?.demand ?? demand].flatMap((asker) => this.#gateTimes(asker, now));
    return Math.max(now + 1, ...times.filter(Number.isFinite));
  }

  /** Joins the queue, or keeps its place, and gives the time to look again. If that has come, so has its turn. */
  look(waiter: Waiter, now: number): number {
    if (!waiter.isQueued) this.#join(waiter, now);
    if (waiter !== this.first && waiter !== this.#chosen)
      return now + LOOK_EVERY_MS + LOOK_MS_PER_WAITER * this.size;
    this.#chosen = this.gates
      .map((gate) => gate.choose?.(this.#waiters, now))
      .findLast((chosen) => chosen && this.#readyAt(chosen.demand, now) <= now);
    const next = this.#chosen ?? this.first!;
    if (next === waiter) return Math.min(now + LOOK_EVERY_MS, this.#readyAt(waiter.demand, now));
    wake(next, now);
    return now + LOOK_EVERY_MS;
  }

  leave(waiter: Waiter, now: number): void {
    if (!waiter.isQueued) return;
    const wasNext = waiter === this.first || waiter === this.#chosen;
    waiter.isQueued = false;
    this.#waiters.splice(this.#waiters.indexOf(waiter), 1);
    if (waiter === this.#chosen) this.#chosen = undefined;
    if (wasNext) this.wake(now);
  }

  /** Tells the first in line that a gate may have opened. */
  wake(now: number): void {
    if (this.first) wake(this.first, now);
  }

  /**
   * Called by a waiter whose timer, set at `sleptAt`, has just fired. So would any other that was due by then, unless
   * its call has been abandoned. One that is alive after all joins again.
   */
  sweep(sleptAt: number, now: number): void {
    const isAbandoned = (waiter?: Waiter): waiter is Waiter =>
      (waiter?.lookAt ?? now) < sleptAt - ABANDONED_AFTER_MS;
    while (isAbandoned(this.first)) this.leave(this.first, now);
    if (isAbandoned(this.#chosen)) this.leave(this.#chosen, now);
    for (const gate of this.gates) gate.sweep?.(now);
  }

  #join(waiter: Waiter, now: number): void {
    const ahead = this.#waiters.findLastIndex(({ demand }) => demand.ticket < waiter.demand.ticket);
    this.#waiters.splice(ahead + 1, 0, waiter);
    waiter.isQueued = true;
    // It may be one to go out of turn, which the first in line finds out.
    this.wake(now);
  }

  #readyAt(demand: Demand, now: number): number {
    return Math.max(...this.#gateTimes(demand, now));
  }

  #gateTimes(demand: Demand, now: number): number[] {
    return this.gates.map((gate) => gate.readyAt(demand, now));
  }
}
