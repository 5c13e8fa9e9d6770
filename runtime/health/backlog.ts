import type { Demand } from "../limits/demand.js";
import { type Gate, Queue } from "../limits/queue.js";

/** In requests a second. Each request raises the rate by `growth` of itself, and by one at most. */
const RATE = { first: 5, least: 1, growth: 0.15 };
/** The pause after a 429 that has no hint. */
const PAUSE_MS = 500;
/** Runs that still pile up after so long are overload and not a burst, and no order of sending would serve them. */
const BURST_MS = 10_000;
/** A few runs on top of a large burst are no new high. */
const NEW_HIGH = 1.2;
/** A backlog that has been given up takes no runs for this long. */
const REST_MS = 60_000;

/**
 * The runs that have spent their own attempts on 429s. They are sent oldest first, at a rate that rises until a
 * 429, and then pauses and halves. Other runs never wait for it.
 */
export class Backlog implements Gate {
  readonly name = "cooldown";
  readonly queue: Queue = new Queue([this]);
  /** When the next request may go. */
  nextAt = -Infinity;
  #rate = RATE.first;
  #beganAt = 0;
  #peakCalls = 0;
  #slowedAt = -Infinity;
  #restsUntil = 0;

  readyAt({ notBefore }: Demand): number {
    return Math.max(this.nextAt, notBefore);
  }

  /** A run comes here, with `calls` under way at the target. */
  join(calls: number, now: number): void {
    if (this.queue.size || now < this.nextAt + BURST_MS) return;
    this.#beganAt = this.queue.movedAt = now;
    this.#peakCalls = calls;
    this.#rate = RATE.first;
    this.nextAt = now + PAUSE_MS;
  }

  /** Takes the number of runs under way at the target, in the backlog or not, as it rises. */
  noteCalls(calls: number, now: number): void {
    if (calls <= this.#peakCalls || !this.queue.size) return;
    if (now - this.#beganAt < BURST_MS) this.#peakCalls = calls;
    else if (calls > this.#peakCalls * NEW_HIGH) this.#restsUntil = now + REST_MS;
  }

  /** For a run that lets it stand still for `waitMs`. */
  isGivenUp(waitMs: number, now: number): boolean {
    return now < this.#restsUntil || this.nextAt > this.queue.movedAt + waitMs;
  }

  admit(now: number): void {
    this.nextAt = now + 1000 / this.#rate;
    this.#rate += Math.min(1, this.#rate * RATE.growth);
  }

  /** Takes a 429, and says whether it was news. */
  refused(sentAt: number, hintMs: number | undefined, now: number): boolean {
    this.nextAt = Math.max(this.nextAt, now + (hintMs || PAUSE_MS));
    // The requests that were already on their way tell of the same excess.
    if (sentAt <= this.#slowedAt) return false;
    this.#rate = Math.max(RATE.least, this.#rate / 2);
    this.#slowedAt = now;
    return true;
  }

  reset(): void {
    this.nextAt = this.#restsUntil = -Infinity;
  }
}
