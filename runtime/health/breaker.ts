import type { BreakerState } from "../log/records.js";

export interface BreakerOptions {
  /** Failures in a row that open the breaker, once they also outnumber the calls in flight. Default 5. */
  threshold?: number;
  /** How long it stays open. Default: about 1 s, doubling with each failed probe up to 60 s. */
  resetAfterMs?: number;
}

const FIRST_OPEN_MS = 1000;
const MAX_OPEN_MS = 60_000;

/** The state of one target's breaker. It has no timer: callers pass the time in. */
export class Breaker {
  state: BreakerState = "closed";
  failures = 0;
  /** While open: when the next probe may be sent. */
  probeAt = 0;
  #openings = 0;

  /**
   * Counts a failure and says whether to open. Failures return in milliseconds and successes in seconds,
   * so each call still in flight is presumed to succeed.
   */
  tripsOn(inFlight: number, { threshold = 5 }: BreakerOptions): boolean {
    return ++this.failures >= threshold && this.failures > inFlight;
  }

  nextOpenMs({ resetAfterMs }: BreakerOptions, random: () => number): number {
    const grown = FIRST_OPEN_MS * 2 ** this.#openings++;
    return resetAfterMs ?? Math.min(MAX_OPEN_MS, Math.round(grown * (1 + random() / 5)));
  }

  reset(): void {
    this.failures = this.#openings = 0;
  }
}
