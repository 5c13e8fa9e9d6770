import { type Outcome, outcomeOf, type Run, timeLost } from "./run.js";

const BUCKETS = 40;

/** How an outcome is drawn in the chart: first try, answered after trouble, a stand-in, or no answer. */
export type Band = "clean" | "rescued" | "substitute" | "failed";

export const BAND_NAMES: Record<Band, string> = {
  clean: "first try",
  rescued: "recovered or fallback",
  substitute: "cached or degraded",
  failed: "failed",
};

/** A run that is in flight or aborted has no band. */
export const BANDS: Partial<Record<Outcome, Band>> = {
  success: "clean",
  recovered: "rescued",
  fallback: "rescued",
  cached: "substitute",
  degraded: "substitute",
  failed: "failed",
};

export interface Summary {
  /** Runs that have ended, leaving out those that the caller aborted. */
  finished: number;
  bands: Record<Band, number>;
  timeLostMs: number;
  p50Ms: number;
  p95Ms: number;
  /** Failed attempts, most frequent kind first. */
  failures: [kind: string, count: number][];
  chart: { from: number; to: number; buckets: Record<Band, number>[] };
}

export function bandsInWords(bands: Record<Band, number>): string {
  return Object.entries(BAND_NAMES)
    .map(([band, name]) => `${bands[band as Band]} ${name}`)
    .join(", ");
}

export function noBands(): Record<Band, number> {
  return { clean: 0, rescued: 0, substitute: 0, failed: 0 };
}

/** `runs` are oldest first. */
export function summarise(runs: readonly Run[]): Summary {
  const from = runs[0]?.startedAt ?? 0;
  const to = runs.at(-1)?.startedAt ?? 0;
  const buckets = Array.from({ length: BUCKETS }, noBands);
  const bands = noBands();
  const failures = new Map<string, number>();
  const durations = new Float64Array(runs.length);
  let finished = 0;
  let timeLostMs = 0;
  for (const run of runs) {
    for (const { status, kind = "unknown" } of run.attempts)
      if (status === "failed") failures.set(kind, (failures.get(kind) ?? 0) + 1);
    const band = BANDS[outcomeOf(run)];
    if (!band) continue;
    bands[band]++;
    buckets[Math.floor(((run.startedAt - from) / (to - from + 1)) * BUCKETS)]![band]++;
    durations[finished++] = run.end!.durationMs;
    timeLostMs += timeLost(run);
  }
  const sorted = durations.subarray(0, finished).sort();
  const percentile = (share: number): number => sorted[Math.ceil(finished * share) - 1] ?? 0;
  return {
    finished,
    bands,
    timeLostMs,
    p50Ms: percentile(0.5),
    p95Ms: percentile(0.95),
    failures: [...failures].sort((a, b) => b[1] - a[1]),
    chart: { from, to, buckets },
  };
}
