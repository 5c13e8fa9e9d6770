/** The steps that the interpreter in `paths/` may take for one linted file, its imports included. */
export const MAX_STEPS_PER_FILE = 500_000;

/** The code is too large or too deep to be played, so nothing is claimed about it. */
export class TooComplex extends Error {}

/** A number of steps that may be taken. What is spent from it is also spent from the budget that it is part of. */
export class Budget {
  #left: number;

  constructor(
    steps: number,
    private readonly whole?: Budget,
  ) {
    this.#left = steps;
  }

  spend(steps: number): void {
    this.whole?.spend(steps);
    this.#left -= steps;
    if (this.#left < 0) throw new TooComplex();
  }
}
