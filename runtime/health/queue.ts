import { type Demand, NO_DEMAND } from "../limits/demand.js";
import type { QueuedFor } from "../log/records.js";
import type { Waiting } from "./backlog.js";
import { Waiters } from "./waiters.js";

/** Every waiter looks at the queue now and then by a timer of its own: more seldom as there are more of them. */
const LOOK_MS = { least: 250, perWaiter: 10, most: 5000 };
const ABANDONED_AFTER_MS = 1000;

export function isOwnLimit(queuedFor: QueuedFor): boolean {
  return queuedFor === "concurrency" || queuedFor === "rate_limit";
}

export interface Waiter<Pass> {
  demand: Demand;
  queuedFor: QueuedFor;
  /** When it would have begun to wait, had all its waiting on this target been in one piece. */
  since: number;
  /** When its waiting time runs out. */
  giveUpAt: number;
  /** Set when its turn has come. */
  pass?: Pass;
  /** When its timer next fires. */
  lookAt: number;
  /** Makes it look sooner. This only saves time, and may have no effect. */
  wake(): void;
}

/** What a queue leads to. */
export interface Gate<Pass> {
  readyAt(demand: Demand, now: number): number;
  admit(demand: Demand, now: number): Pass;
  /** Whether a call may go now, although one that is ahead of it has to wait. */
  letsOvertake(demand: Demand, ahead: Demand, now: number): boolean;
  /** Which waiter it wants next. */
  prefers(waiting: Waiting, now: number): "oldest" | "newest" | "untried";
}

/**
 * The calls that wait for one target. It has no timer, since an edge runtime drops a request's timers when the
 * request ends. Whichever call is awake serves the queue for all, and the oldest keeps the exact time.
 */
export class Queue<Pass> {
  readonly #waiters = new Waiters<Waiter<Pass>>();
  readonly #gate: Gate<Pass>;
  #nextTurnAt = Infinity;
  #sweptAt = -Infinity;
  #movedAt = -Infinity;

  constructor(gate: Gate<Pass>) {
    this.#gate = gate;
  }

  get size(): number {
    return this.#waiters.size;
  }

  get oldest(): Waiter<Pass> | undefined {
    return this.#waiters.oldest;
  }

  /** The limit of our own that a call would be behind if it joined now, whatever else is in its way. */
  get ownLimit(): QueuedFor | undefined {
    const ends = [this.#waiters.newest, this.#waiters.oldest];
    return ends.find((waiter) => waiter && isOwnLimit(waiter.queuedFor))?.queuedFor;
  }

  /** When it last moved, with calls behind a limit of our own in the queue. */
  get movedAt(): number {
    return this.#movedAt;
  }

  /** A waiter that is already in the queue keeps its place. */
  join(waiter: Waiter<Pass>, { atFront }: { atFront: boolean }): void {
    if (this.#waiters.has(waiter)) return;
    if (atFront) this.#waiters.addAsOldest(waiter);
    else this.#waiters.add(waiter);
  }

  leave(waiter: Waiter<Pass>, now: number): void {
    this.#waiters.delete(waiter);
    this.serve(now);
  }

  /** Hands out the passes that are due. */
  serve(now: number): void {
    for (let waiter = this.#whoseTurn(now); waiter; waiter = this.#whoseTurn(now)) {
      // Serving the last of several brings nobody nearer.
      const isLastOfSeveral = this.size > 1 && waiter === this.#waiters.newest;
      if (this.ownLimit && !isLastOfSeveral) this.#movedAt = now;
      this.#waiters.delete(waiter);
      waiter.pass = this.#gate.admit(waiter.demand, now);
      waiter.wake();
    }
    const timekeeper = this.#waiters.oldest;
    if (timekeeper && timekeeper.lookAt > Math.min(this.#nextTurnAt, now + LOOK_MS.most)) timekeeper.wake();
  }

  nextLookAt(waiter: Waiter<Pass>, now: number): number {
    const { least, perWaiter, most } = LOOK_MS;
    if (waiter === this.#waiters.oldest) return Math.min(this.#nextTurnAt, now + least);
    // A job's queue may be very long, and for a long time.
    return now + Math.min(isOwnLimit(waiter.queuedFor) ? Infinity : most, least + perWaiter * this.size);
  }

  /** Drops the waiters whose timers should long have fired by `time`. One that is alive after all joins again. */
  dropAbandoned(time: number): void {
    if (time - this.#sweptAt < ABANDONED_AFTER_MS) return;
    this.#sweptAt = time;
    for (const waiter of this.#waiters)
      if (waiter.lookAt < time - ABANDONED_AFTER_MS) this.#waiters.delete(waiter);
  }

  wakeAll(): void {
    for (const waiter of this.#waiters) waiter.wake();
  }

  #whoseTurn(now: number): Waiter<Pass> | undefined {
    if (!this.size) return undefined;
    this.#nextTurnAt = this.#gate.readyAt(NO_DEMAND, now);
    if (this.#nextTurnAt > now) return undefined;

    const waiter = this.#preferred(now)!;
    this.#nextTurnAt = this.#gate.readyAt(waiter.demand, now);
    return this.#nextTurnAt > now ? this.#overtakerOf(waiter, now) : waiter;
  }

  #overtakerOf(ahead: Waiter<Pass>, now: number): Waiter<Pass> | undefined {
    return this.#waiters
      .oldestOfEachSize()
      .sort((a, b) => a.since - b.since)
      .find((waiter) => waiter !== ahead && this.#gate.letsOvertake(waiter.demand, ahead.demand, now));
  }

  #preferred(now: number): Waiter<Pass> | undefined {
    const { oldest, newest, size: count } = this.#waiters;
    if (!oldest || !newest) return undefined;
    const spreadMs = Math.abs(newest.since - oldest.since);
    switch (this.#gate.prefers({ count, spreadMs, giveUpAt: oldest.giveUpAt }, now)) {
      case "oldest":
        return oldest;
      case "newest":
        return newest;
      case "untried":
        return this.#waiters.findNewest(({ demand }) => demand.attemptsMade === 0) ?? oldest;
    }
  }
}
