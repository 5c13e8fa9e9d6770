import type { SteadyClock } from "../clock.js";
import { ignore } from "../shape.js";
import { type Gate, LOOK_EVERY_MS } from "./queue.js";

/**
 * A place lapses when it has not been renewed through so many sweeps. They are counted, and not timed, so that
 * neither a busy event loop nor a jump of the clock can take the place of a call that is alive.
 */
const MAX_MISSED_SWEEPS = 6;

/** One of a target's `maxConcurrent` places. */
export interface Place {
  /** Keeps the place, by a timer of the caller's own, until it is released. */
  hold(): void;
  release(): void;
}

/**
 * The places under `maxConcurrent`. A place lapses unless its holder keeps renewing it: an edge runtime drops a
 * call without notice when its request ends, and nothing would then release the place.
 */
export class Places implements Gate {
  readonly name = "concurrency";
  readonly #leases = new Map<Place, { renewedAt: number; missedSweeps: number }>();
  #sweptAt = -Infinity;

  constructor(
    readonly limit: number,
    readonly clock: SteadyClock,
    readonly onRelease: () => void,
  ) {}

  get isEmpty(): boolean {
    return this.#leases.size === 0;
  }

  readyAt(): number {
    return this.#leases.size >= this.limit ? Infinity : 0;
  }

  /** Whether a place looks abandoned, and may be about to lapse. */
  hasOverdue(now: number): boolean {
    return [...this.#leases.values()].some(
      ({ renewedAt }) => now - renewedAt > MAX_MISSED_SWEEPS * LOOK_EVERY_MS,
    );
  }

  take(): Place {
    let stopRenewing = ignore;
    const place: Place = {
      hold: () => {
        this.#leases.set(place, { renewedAt: this.clock.now(), missedSweeps: 0 });
        stopRenewing = this.clock.startTimer(place.hold, 2 * LOOK_EVERY_MS, { background: true });
      },
      release: () => {
        stopRenewing();
        stopRenewing = ignore;
        if (this.#leases.delete(place)) this.onRelease();
      },
    };
    place.hold();
    return place;
  }

  sweep(now: number): void {
    if (now - this.#sweptAt < LOOK_EVERY_MS) return;
    this.#sweptAt = now;
    for (const [place, lease] of this.#leases)
      if (++lease.missedSweeps > MAX_MISSED_SWEEPS) this.#leases.delete(place);
  }
}
