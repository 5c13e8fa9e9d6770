import type { Run } from "../runs/run.js";

export interface Advice {
  kind: "dead-model" | "dead-fallback" | "hangs" | "no-fallback" | "bad-format" | "rate-limit";
  /** The calls that it is about, as `Report.calls` names them. */
  calls: string[];
  /** What the log shows. */
  evidence: string;
  /** What to do about it. */
  remedy: string;
  /** The path of the option to set, and its value where the log gives one. */
  option: string;
  value?: number;
}

/** Watches one call's runs for one kind of trouble. A simulated failure is no evidence of any. */
export interface Advisor {
  see(run: Run): void;
  /** `runs` is how many it has seen. */
  advise(runs: number): Omit<Advice, "calls">[];
}

/** A call with fewer runs gets no advice. */
export const MIN_RUNS = 20;
/** A trouble has to have been met in this many runs, and in this share of them. */
export const MIN_CASES = 5;
const MIN_SHARE = 0.01;
export const MAX_TIERS = 20;

export function isFrequent(cases: number, runs: number): boolean {
  return cases >= MIN_CASES && cases >= runs * MIN_SHARE;
}
