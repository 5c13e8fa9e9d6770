import type { Run } from "../runs/run.js";
import { type CallAdvice, MIN_RUNS } from "./advice.js";
import { BadFormat } from "./bad-format.js";
import { DeadTiers } from "./dead-tiers.js";
import { Hangs } from "./hangs.js";
import { NoFallback } from "./no-fallback.js";
import { OptionsSite } from "./options-site.js";

/** All the advice that is about one call. */
export class CallAdvisors {
  readonly #site = new OptionsSite();
  readonly #deadTiers = new DeadTiers();
  readonly #noFallback = new NoFallback();
  readonly #hangs = new Hangs();
  readonly #badFormat = new BadFormat();
  readonly #advisors = [this.#site, this.#deadTiers, this.#noFallback, this.#hangs, this.#badFormat];
  #runs = 0;

  see(run: Run): void {
    if (!run.end) return;
    this.#runs++;
    for (const advisor of this.#advisors) advisor.see(run);
  }

  /** `all` are the log's calls. `rest` has the runs of those past the limit, any of which an edit may reach. */
  advise(all: CallAdvisors[], rest: CallAdvisors | undefined): CallAdvice[] {
    const runs = this.#runs;
    if (runs < MIN_RUNS) return [];
    const others = all.filter((other) => other !== this);
    const reached = [...others.filter((other) => this.#site.mayBe(other.#site)), ...(rest ? [rest] : [])];
    const unplaced = this.#site.isKnown ? [] : others;
    const hangsOf = (calls: CallAdvisors[]): Hangs[] => calls.map((call) => call.#hangs);
    return [
      ...this.#deadTiers.advise(),
      ...this.#noFallback.advise(runs, reached.length),
      ...this.#hangs.advise(hangsOf(reached), hangsOf(unplaced)),
      ...this.#badFormat.advise(runs, reached.length),
    ];
  }
}
