import { type Band, BANDS, noBands } from "../runs/bands.js";
import { type Outcome, outcomeOf, type Run } from "../runs/run.js";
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

/** Of the runs that have a band. It is rounded down, so that a single failure never reads as 100%. */
function shareOf({ outcomes }: Figures, ...wanted: Band[]): string {
  let [part, whole] = [0, 0];
  for (const [outcome, count] of Object.entries(outcomes)) {
    const band = BANDS[outcome as Outcome];
    if (band) whole += count;
    if (band && wanted.includes(band)) part += count;
  }
  return whole ? `${Math.floor((part * 1000) / whole) / 10}%` : "–";
}

/** The share of finished runs that got a live answer, such as "91.6%". Aborted runs are not counted. */
export function successRate(figures: Figures): string {
  return shareOf(figures, "clean", "rescued");
}

/** The share that got it only through a retry or a fallback. */
export function recoveryRate(figures: Figures): string {
  return shareOf(figures, "rescued");
}
