/** Shares such as 0.1 do not add up exactly. */
const ROUNDING = 0.001;

/** Allows `burst` retries, and earns `ratio` of one back with each success. */
export class RetryBudget {
  readonly #ratio: number;
  readonly #burst: number;
  #spent = 0;

  constructor({ ratio = 0.1, burst = 10 }: { ratio?: number; burst?: number } = {}) {
    this.#ratio = ratio;
    this.#burst = burst;
  }

  earn(): void {
    this.#spent = Math.max(0, this.#spent - this.#ratio);
  }

  /** Takes one retry, if there is one left. */
  spend(): boolean {
    if (this.#spent + 1 > this.#burst + ROUNDING) return false;
    this.#spent++;
    return true;
  }
}
