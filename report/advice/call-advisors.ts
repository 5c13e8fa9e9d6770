import type { Run } from "../runs/run.js";
import { type Advice, type Advisor, MIN_RUNS } from "./advice.js";
import { BadFormat } from "./bad-format.js";
import { DeadTiers } from "./dead-tiers.js";
import { Hangs } from "./hangs.js";
import { NoFallback } from "./no-fallback.js";

/** All the advice that is about one call. */
export class CallAdvisors {
  readonly #advisors: Advisor[] = [new DeadTiers(), new NoFallback(), new Hangs(), new BadFormat()];
  #runs = 0;

  see(run: Run): void {
    if (!run.end) return;
    this.#runs++;
    for (const advisor of this.#advisors) advisor.see(run);
  }

  advise(call: string): Advice[] {
    if (this.#runs < MIN_RUNS) return [];
    return this.#advisors
      .flatMap((advisor) => advisor.advise(this.#runs))
      .map(({ kind, ...advice }) => ({ kind, calls: [call], ...advice }));
  }
}
