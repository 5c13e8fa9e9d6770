import type { Site } from "../../runtime/log/records.js";
import type { Advice } from "../advice/advice.js";
import { CallAdvisors } from "../advice/call-advisors.js";
import { RateLimits } from "../advice/rate-limit.js";
import { callOf, isWatched, type Run } from "../runs/run.js";
import { entryOf } from "./counts.js";
import { type Figures, Tally, worstFirst } from "./tally.js";

const MAX_CALLS = 1000;
const PROTECT_FIRST = "It has no policy yet, so run `llm-recourse fix` first.";
const OTHER_CALLS = "(other calls)";

export interface CallFigures extends Figures {
  /** Its `name`, else its source line, else its policy and target. */
  call: string;
  name: string | undefined;
  /** Where the first of its runs was made. */
  site: Site | undefined;
}

export interface Report extends Figures {
  /** When the first and the last run began, in milliseconds since the epoch. */
  from: number | null;
  to: number | null;
  /** The worst first. */
  calls: CallFigures[];
  advice: Advice[];
}

interface Call extends Pick<Run, "name" | "site"> {
  isWatched: boolean;
  tally: Tally;
  advisors: CallAdvisors;
}

/** Takes runs one at a time, in any order, and keeps none of them. */
export class ReportBuilder {
  readonly #all = new Tally();
  readonly #calls = new Map<string, Call>();
  readonly #rateLimits = new RateLimits();
  #otherCalls: Tally | undefined;
  #from = Infinity;
  #to = -Infinity;

  /** `key` says which call the run belongs to. */
  add(run: Run, key: string = callOf(run)): void {
    const { name, site, caller, startedAt } = run;
    this.#from = Math.min(this.#from, startedAt);
    this.#to = Math.max(this.#to, startedAt);
    this.#all.add(run);
    this.#rateLimits.see(run, key);
    const call = entryOf(this.#calls, key, MAX_CALLS, () => ({
      name,
      site: caller ?? site,
      isWatched: isWatched(run),
      tally: new Tally(),
      advisors: new CallAdvisors(),
    }));
    (call?.tally ?? (this.#otherCalls ??= new Tally())).add(run);
    call?.advisors.see(run);
  }

  report(): Report {
    const calls: CallFigures[] = [...this.#calls]
      .map(([call, { name, site, tally }]) => ({ call, name, site, ...tally.figures() }))
      .sort(worstFirst);
    const advice = [
      ...calls.flatMap(({ call }) => this.#calls.get(call)!.advisors.advise(call)),
      ...this.#rateLimits.advise(),
    ].map((one) =>
      one.calls.every((call) => this.#calls.get(call)?.isWatched)
        ? { ...one, remedy: `${PROTECT_FIRST} ${one.remedy}` }
        : one,
    );
    if (this.#otherCalls)
      calls.push({ call: OTHER_CALLS, name: undefined, site: undefined, ...this.#otherCalls.figures() });
    const [from, to] = calls.length ? [this.#from, this.#to] : [null, null];
    return { ...this.#all.figures(), from, to, calls, advice };
  }
}
