import type { Run } from "../runs/run.js";
import { plural } from "../runs/words.js";

export interface Advice {
  kind: "dead-model" | "dead-fallback" | "hangs" | "no-fallback" | "bad-format" | "rate-limit";
  /** The calls that it is about. */
  calls: string[];
  /** What the log shows. */
  evidence: string;
  /** What to do about it. */
  remedy: string;
  /** The path of the option to set, and its value where the log gives one. */
  option: string;
  value?: number;
  /** For a rate limit: the selector of the requests that it is for. */
  for?: string;
  /** About the most that following it would add to a run. */
  delayMs?: number;
  /** The log does not show an edit that would hurt no call, so none is offered. */
  isManual?: boolean;
}

export type CallAdvice = Omit<Advice, "calls">;

/** Watches one call's runs for one kind of trouble. A simulated failure is no evidence of any. */
export interface Advisor {
  see(run: Run): void;
}

/** A call with fewer runs gets no advice. */
export const MIN_RUNS = 20;
/** A trouble has to have been met in this many runs, and in this share of them. */
export const MIN_CASES = 5;
const MIN_SHARE = 0.01;

export function isFrequent(cases: number, runs: number): boolean {
  return cases >= MIN_CASES && cases >= runs * MIN_SHARE;
}

/** A further sentence for a remedy, if its edit may reach other calls. */
export function reachInWords(others: number, effect: string): string {
  return others ? ` The same options may serve ${plural(others, "other call")}, ${effect}.` : "";
}
