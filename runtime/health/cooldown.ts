const START_RATE = 10;
const MIN_RATE = 0.5;
const FULL_SPEED_RATE = 1000;
/** Added to the rate by each admission, which doubles it about twice a second. */
const RATE_STEP = 1.4;
/** A rejection undoes this many admissions, so at most about one request in eight is wasted. */
const STEPS_BACK = 7;
/** A target that nobody has had to wait for in this long is back at full speed. */
const QUIET_MS = 3000;

/**
 * Pauses a target after a 429, then paces callers at a rate that rises with each admission and falls with
 * each further 429. It rises on sending, not on success, because an answer can take half a minute.
 */
export class Cooldown {
  /** The end of the pause. */
  until = 0;
  /** Requests per second; 0 means unpaced. */
  #rate = 0;
  #nextSlot = 0;

  /** The earliest time at which the next request may go. */
  get readyAt(): number {
    return Math.max(this.until, this.#nextSlot);
  }

  /** Takes the next slot, and says whether the request was paced. */
  admit(now: number): boolean {
    if (!this.#rate) return false;
    const slot = this.readyAt;
    if (this.#rate > FULL_SPEED_RATE || now - slot > QUIET_MS) {
      this.#rate = 0;
      return false;
    }
    // Timers are late by a millisecond or more, so slots may catch up a little.
    this.#nextSlot = Math.max(slot, now - 10) + 1000 / this.#rate;
    this.#rate += Math.min(RATE_STEP, this.#rate / 8);
    return true;
  }

  /** Notes a 429. One for a request sent before pacing began says nothing about the pace. */
  reject(now: number, wasPaced: boolean, hintMs: number | undefined, firstPauseMs: number): void {
    const pauseMs = hintMs ?? (this.#rate ? 0 : firstPauseMs);
    if (!this.#rate) this.#rate = START_RATE;
    else if (wasPaced) this.#rate = Math.max(MIN_RATE, this.#rate / 2, this.#rate - STEPS_BACK * RATE_STEP);
    this.until = Math.max(this.until, now + pauseMs);
  }
}
