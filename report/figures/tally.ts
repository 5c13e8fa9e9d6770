import { type Outcome, outcomeOf, OUTCOMES, type Run, timeLost, tokensLost } from "../runs/run.js";
import { Counts } from "./counts.js";
import { Distribution } from "./distribution.js";

export type Outcomes = Record<Exclude<Outcome, "in flight" | "unfinished">, number>;

export interface Figures {
  /** Those that have ended: the sum of `outcomes`. */
  runs: number;
  /** Runs whose end is not in the log. */
  unfinished: number;
  /** Of `runs`, those that met a simulated failure. */
  simulated: number;
  attempts: number;
  outcomes: Outcomes;
  /** Of a run's whole time, leaving out aborted runs. Null if there is no other. */
  p50Ms: number | null;
  p95Ms: number | null;
  timeLostMs: number;
  tokensLost: number;
  /** Failed attempts by kind, the most frequent first. */
  failures: Record<string, number>;
  /** By kind, the answers that were returned although they were empty, cut short or refused. */
  flaws: Record<string, number>;
}

/** For sorting calls: by the runs that got no live answer, then by time lost. */
export function worstFirst(a: Figures, b: Figures): number {
  const unanswered = ({ outcomes }: Figures): number => outcomes.failed + outcomes.degraded + outcomes.cached;
  return unanswered(b) - unanswered(a) || b.timeLostMs - a.timeLostMs || b.runs - a.runs;
}

/** Sums up runs without keeping them. */
export class Tally {
  readonly #outcomes = Object.fromEntries(OUTCOMES.map((outcome) => [outcome, 0])) as Record<Outcome, number>;
  readonly #durations = new Distribution();
  readonly #failures = new Counts();
  readonly #flaws = new Counts();
  #simulated = 0;
  #attempts = 0;
  #timeLostMs = 0;
  #tokensLost = 0;

  add(run: Run): void {
    const { end, attempts } = run;
    this.#outcomes[outcomeOf(run)]++;
    this.#attempts += attempts.length;
    for (const { status, kind } of attempts) {
      if (status === "failed") this.#failures.add(kind ?? "unknown");
      else if (status === "success" && kind) this.#flaws.add(kind);
    }
    if (end?.simulated) this.#simulated++;
    if (end && end.status !== "aborted") this.#durations.add(end.durationMs);
    this.#timeLostMs += timeLost(run);
    this.#tokensLost += tokensLost(run);
  }

  figures(): Figures {
    const { "in flight": inFlight, unfinished, ...outcomes } = this.#outcomes;
    const percentile = (share: number): number | null =>
      this.#durations.count ? this.#durations.percentile(share) : null;
    return {
      runs: Object.values(outcomes).reduce((sum, count) => sum + count),
      unfinished: inFlight + unfinished,
      simulated: this.#simulated,
      attempts: this.#attempts,
      outcomes,
      p50Ms: percentile(0.5),
      p95Ms: percentile(0.95),
      timeLostMs: Math.round(this.#timeLostMs),
      tokensLost: this.#tokensLost,
      failures: this.#failures.toObject(),
      flaws: this.#flaws.toObject(),
    };
  }
}
