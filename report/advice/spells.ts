const MAX_FAILURES = 10_000;
/** So many failures make a spell, if they lie as close together as twice as many attempts do on average. */
const SPELL = 5;
/** Chance makes a few. */
const MIN_SHARE = 0.05;

/** Whether failures come together, so that a retry soon after one is likely to fail too. */
export class Spells {
  readonly #failedAt: number[] = [];
  #attempts = 0;
  #from = Infinity;
  #to = -Infinity;

  add(startedAt: number, hasFailed: boolean): void {
    this.#attempts++;
    this.#from = Math.min(this.#from, startedAt);
    this.#to = Math.max(this.#to, startedAt);
    if (hasFailed && this.#failedAt.length < MAX_FAILURES) this.#failedAt.push(startedAt);
  }

  get areSeen(): boolean {
    const times = this.#failedAt.sort((a, b) => a - b);
    const closeMs = (2 * (SPELL - 1) * (this.#to - this.#from)) / this.#attempts;
    const inSpells = times.slice(SPELL - 1).filter((time, index) => time - times[index]! <= closeMs);
    return inSpells.length > times.length * MIN_SHARE;
  }
}
