import type { Site } from "../../runtime/log/records.js";
import type { Advice } from "../advice/advice.js";
import { CallAdvisors } from "../advice/call-advisors.js";
import { RateLimits } from "../advice/rate-limit.js";
import { callKeyOf, callOf, isWatched, type Run } from "../runs/run.js";
import { repeatedIn } from "../runs/words.js";
import { entryOf } from "./counts.js";
import { type Figures, Tally, worstFirst } from "./tally.js";

const MAX_CALLS = 1000;
const PROTECT_FIRST = "It has no policy yet, so run `llm-recourse fix` first.";
const OTHER_CALLS = "(other calls)";

export interface CallFigures extends Figures {
  /** Its `name`, else its source line, else its policy and target. Where two calls have the same, it says more. */
  call: string;
  name: string | undefined;
  /** Where the latest of its runs was made. */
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

class Call {
  readonly tally = new Tally();
  readonly advisors = new CallAdvisors();

  constructor(public latest: Run) {}

  add(run: Run): void {
    if (run.startedAt >= this.latest.startedAt) this.latest = run;
    this.tally.add(run);
    this.advisors.see(run);
  }
}

/** Takes runs one at a time, in any order, and keeps only the latest of each call. */
export class ReportBuilder {
  readonly #all = new Tally();
  readonly #calls = new Map<string, Call>();
  readonly #rateLimits = new RateLimits();
  #otherCalls: Call | undefined;
  #from = Infinity;
  #to = -Infinity;

  add(run: Run): void {
    const key = callKeyOf(run);
    this.#from = Math.min(this.#from, run.startedAt);
    this.#to = Math.max(this.#to, run.startedAt);
    this.#all.add(run);
    this.#rateLimits.see(run, key);
    const call = entryOf(this.#calls, key, MAX_CALLS, () => new Call(run));
    (call ?? (this.#otherCalls ??= new Call(run))).add(run);
  }

  /** With its calls as `callKeyOf` gives them, the worst first. */
  advice(): Advice[] {
    const all = [...this.#calls.values()].map(({ advisors }) => advisors);
    const ofCalls = this.#worstFirst().flatMap(({ key, call }) =>
      call.advisors
        .advise(all, this.#otherCalls?.advisors)
        .map(({ kind, ...advice }) => ({ kind, calls: [key], ...advice })),
    );
    const lacksPolicy = (key: string): boolean => {
      const call = this.#calls.get(key);
      return call !== undefined && isWatched(call.latest);
    };
    return [...ofCalls, ...this.#rateLimits.advise()].map((advice) =>
      advice.calls.every(lacksPolicy) ? { ...advice, remedy: `${PROTECT_FIRST} ${advice.remedy}` } : advice,
    );
  }

  report(): Report {
    const labelOf = this.#labeller();
    const calls = this.#worstFirst().map(({ key, call: { latest }, figures }): CallFigures => ({
      call: labelOf(key),
      name: latest.name,
      site: latest.caller ?? latest.site,
      ...figures,
    }));
    if (this.#otherCalls)
      calls.push({
        call: OTHER_CALLS,
        name: undefined,
        site: undefined,
        ...this.#otherCalls.tally.figures(),
      });
    const advice = this.advice().map((one) => ({ ...one, calls: one.calls.map(labelOf) }));
    const [from, to] = calls.length ? [this.#from, this.#to] : [null, null];
    return { ...this.#all.figures(), from, to, calls, advice };
  }

  #worstFirst(): { key: string; call: Call; figures: Figures }[] {
    return [...this.#calls]
      .map(([key, call]) => ({ key, call, figures: call.tally.figures() }))
      .sort((a, b) => worstFirst(a.figures, b.figures));
  }

  /** A key says more than a reader needs, unless two calls would look the same. */
  #labeller(): (key: string) => string {
    const labels = new Map([...this.#calls].map(([key, { latest }]) => [key, callOf(latest)]));
    const repeated = repeatedIn(labels.values());
    return (key) => {
      const label = labels.get(key);
      return label === undefined || repeated.has(label) ? key : label;
    };
  }
}
