import type { Run } from "../runs/run.js";
import { type CallAdvice, MIN_RUNS } from "./advice.js";
import { BadFormat } from "./bad-format.js";
import { DeadTiers } from "./dead-tiers.js";
import { Hangs } from "./hangs.js";
import { NoFallback } from "./no-fallback.js";
import { OptionsSite } from "./options-site.js";

const MAX_REFUSED_SHARE = 0.1;

/** All the advice that is about one call. */
export class CallAdvisors {
  readonly #site = new OptionsSite();
  readonly #deadTiers = new DeadTiers();
  readonly #noFallback = new NoFallback();
  readonly #hangs = new Hangs();
  readonly #badFormat = new BadFormat();
  readonly #advisors = [this.#site, this.#deadTiers, this.#noFallback, this.#hangs, this.#badFormat];
  #runs = 0;
  #refusedRuns = 0;

  see(run: Run): void {
    if (!run.end) return;
    this.#runs++;
    if (run.attempts.some(({ kind, simulated }) => kind === "rate_limit" && !simulated)) this.#refusedRuns++;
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
    const onTiers = [...this.#deadTiers.advise(), ...this.#noFallback.advise(runs, reached.length)];
    // The others bring a retry forward, which would only be refused, or take another call's turn.
    if (this.#refusedRuns > runs * MAX_REFUSED_SHARE) return onTiers;
    return [
      ...onTiers,
      ...this.#hangs.advise(hangsOf(reached), hangsOf(unplaced)),
      ...this.#badFormat.advise(runs, reached.length),
    ];
  }
}
