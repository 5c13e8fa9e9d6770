import type { QueuedFor } from "../log/records.js";
import type { Demand } from "./demand.js";

/** Something that can hold a request back. */
export interface Gate {
  readonly name: QueuedFor;
  /** When it lets the request go. `Infinity` if that depends on something other than time. */
  readyAt(demand: Demand, now: number): number;
  /** Tells which requests could go before the first in line without delaying it. */
  fitsBeside?(first: Demand, now: number): ((demand: Demand) => boolean) | undefined;
  /** Frees what abandoned calls have held. */
  sweep?(now: number): void;
}

export interface Waiter {
  demand: Demand;
  /** When its timer next fires. */
  lookAt: number;
  /** Makes it look sooner. This only saves time, and may have no effect. */
  wake(): void;
}

/** Every waiter looks at the queue by a timer of its own: more seldom as there are more of them. */
export const LOOK_EVERY_MS = 250;
const LOOK_MS_PER_WAITER = 10;
const ABANDONED_AFTER_MS = 1000;

/**
 * Runs that wait for the same gates, first come, first served. It has no timer, since an edge runtime drops a
 * request's timers when the request ends. The first in line keeps the exact time, and wakes the next as it leaves.
 */
export class Queue {
  /** When it last made progress. */
  movedAt = -Infinity;
  readonly #waiters: Waiter[] = [];
  /** The one that may use room which the first in line has no use for. */
  #filler: Waiter | undefined;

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
    const waiters = this.#waiters;
    if (!waiters.includes(waiter)) {
      const ahead = waiters.findLastIndex(({ demand }) => demand.ticket < waiter.demand.ticket);
      waiters.splice(ahead + 1, 0, waiter);
      // It may fit beside the first in line, who decides that.
      this.wake(now);
    }
    if (waiter !== this.first && waiter !== this.#filler)
      return now + LOOK_EVERY_MS + LOOK_MS_PER_WAITER * this.size;
    this.#filler = this.#findFiller(now);
    if (waiter === this.#filler) return now;
    this.#filler?.wake();
    const turnAt = waiter === this.first ? this.#readyAt(waiter.demand, now) : Infinity;
    return Math.min(now + LOOK_EVERY_MS, turnAt);
  }

  leave(waiter: Waiter, now: number): void {
    const index = this.#waiters.indexOf(waiter);
    if (index >= 0) this.#waiters.splice(index, 1);
    if (index === 0 || waiter === this.#filler) this.wake(now);
  }

  /** Tells the first in line that a gate may have opened. */
  wake(now: number): void {
    if (!this.first) return;
    this.first.lookAt = Math.min(this.first.lookAt, now);
    this.first.wake();
  }

  /**
   * Called by a waiter whose timer, set at `sleptAt`, has just fired. So would any other that was due by then, unless
   * its call has been abandoned. One that is alive after all joins again.
   */
  sweep(sleptAt: number, now: number): void {
    while (this.first && this.first.lookAt < sleptAt - ABANDONED_AFTER_MS) this.leave(this.first, now);
    for (const gate of this.gates) gate.sweep?.(now);
  }

  #findFiller(now: number): Waiter | undefined {
    const fits = this.gates.find((gate) => gate.fitsBeside)?.fitsBeside!(this.first!.demand, now);
    const filler = fits && this.#waiters.find(({ demand }) => fits(demand));
    return filler && this.#readyAt(filler.demand, now) <= now ? filler : undefined;
  }

  #readyAt(demand: Demand, now: number): number {
    return Math.max(...this.#gateTimes(demand, now));
  }

  #gateTimes(demand: Demand, now: number): number[] {
    return this.gates.map((gate) => gate.readyAt(demand, now));
  }
}
