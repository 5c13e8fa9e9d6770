const START_RATE = 10;
const MIN_RATE = 0.5;
const FULL_SPEED_RATE = 1000;
/** Each admission adds an eighth to the rate, up to this step, which doubles it about twice a second. */
const RATE_STEP = 1.4;
const GROWTH = 1.125;
/**
 * How many admissions a 429 undoes. With a hint the limit is real, and about one request in six may be wasted.
 * Without one it may be load shedding, which no pace cures, so one in four is tolerated before slowing down.
 */
const STEPS_BACK = { hinted: 5, unhinted: 3 };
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
  #lastSlot = 0;

  /** When the next request may go. A call that has had several attempts gets a wider gap, and so a sure slot. */
  readyAt(tries: number): number {
    return this.#rate && Math.max(this.until, this.#lastSlot + (Math.max(1, tries - 1) * 1000) / this.#rate);
  }

  /** Takes the next slot, and says whether the request was paced. */
  admit(now: number, tries: number): boolean {
    if (!this.#rate) return false;
    const slot = this.readyAt(tries);
    // Timers are late by a millisecond or more, so slots may catch up a little.
    this.#lastSlot = Math.max(slot, now - 10);
    const isOver = this.#rate > FULL_SPEED_RATE || now - slot > QUIET_MS;
    this.#rate = isOver ? 0 : Math.min(this.#rate + RATE_STEP, this.#rate * GROWTH);
    return !isOver;
  }

  /** Notes a 429. One for a request sent before pacing began says nothing about the pace. */
  reject(now: number, wasPaced: boolean, hintMs: number | undefined, firstPauseMs: number): void {
    const rate = this.#rate;
    const steps = hintMs ? STEPS_BACK.hinted : STEPS_BACK.unhinted;
    if (!rate) this.#rate = START_RATE;
    else if (wasPaced) this.#rate = Math.max(MIN_RATE, rate / GROWTH ** steps, rate - steps * RATE_STEP);
    this.until = Math.max(this.until, now + (hintMs || (rate ? 0 : firstPauseMs)));
  }
}
