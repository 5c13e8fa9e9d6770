import { type Band, BANDS, noBands } from "../runs/bands.js";
import { outcomeOf, type Run } from "../runs/run.js";
import { type Figures, Tally } from "./tally.js";

/** When the first and the last of some runs began. */
export interface Span {
  from: number;
  to: number;
}

export interface Summary extends Figures {
  bands: Record<Band, number>;
  /** The outcomes in equal parts of the span. */
  trend: Record<Band, number>[];
}

/** `runs` are oldest first. */
export function spanOf(runs: readonly Run[]): Span {
  return { from: runs[0]?.startedAt ?? 0, to: runs.at(-1)?.startedAt ?? 0 };
}

/** The figures of runs that are all at hand, and that all began within the span. */
export function summarise(runs: readonly Run[], { from, to }: Span, parts: number): Summary {
  const tally = new Tally();
  const bands = noBands();
  const trend = Array.from({ length: parts }, noBands);
  for (const run of runs) {
    tally.add(run);
    const band = BANDS[outcomeOf(run)];
    if (!band) continue;
    bands[band]++;
    trend[Math.floor(((run.startedAt - from) / (to - from + 1)) * parts)]![band]++;
  }
  return { ...tally.figures(), bands, trend };
}
