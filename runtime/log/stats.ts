import type { Attempt, RunStatus } from "./records.js";

/** Totals since the policy was made, over the runs that have ended. */
export interface Stats {
  runs: number;
  /** `recovered` is an answer from the first tier after a failed attempt. It is not counted in `success`. */
  outcomes: Record<RunStatus | "recovered", number>;
  attempts: number;
  /** In backoffs, hints and queues. */
  waitedMs: number;
  inputTokens: number;
  outputTokens: number;
}

export function emptyStats(): Stats {
  const outcomes = { success: 0, recovered: 0, fallback: 0, cached: 0, degraded: 0, failed: 0, aborted: 0 };
  return { runs: 0, outcomes, attempts: 0, waitedMs: 0, inputTokens: 0, outputTokens: 0 };
}

export function countRun(stats: Stats, status: RunStatus, attempts: Attempt[], waitedMs: number): void {
  const isRecovered = status === "success" && attempts.filter(({ hedged }) => !hedged).length > 1;
  stats.runs++;
  stats.outcomes[isRecovered ? "recovered" : status]++;
  stats.attempts += attempts.length;
  stats.waitedMs += waitedMs;
  for (const { inputTokens = 0, outputTokens = 0 } of attempts) {
    stats.inputTokens += inputTokens;
    stats.outputTokens += outputTokens;
  }
}
