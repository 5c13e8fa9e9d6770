import type { Attempt, ProcessStamp, Site, Tags } from "../../runtime/log/records.js";
import type { RunEnd } from "../read/fields.js";

export const OUTCOMES = [
  "in flight",
  "unfinished",
  "success",
  "recovered",
  "fallback",
  "cached",
  "degraded",
  "failed",
  "aborted",
] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** One run, put together from its records. */
export interface Run {
  id: string;
  policy: string;
  target: string | undefined;
  name: string | undefined;
  tags: Tags | undefined;
  startedAt: number;
  /** Where its options are written. */
  site: Site | undefined;
  /** The line that has called through the `protectedFetch` at `site`, if that is known. */
  caller?: Site;
  process: ProcessStamp | undefined;
  attempts: Attempt[];
  end: RunEnd | undefined;
  /** No end is expected any more, because its process or its log has ended. */
  isUnfinished: boolean;
}

/** The `policy` in the records of a call that has none. */
export const NO_POLICY = "none";

/** Whether a drill or a watch has logged it, since it had no policy to do so. Its site is that of a request. */
export function isWatched({ policy }: Run): boolean {
  return policy === NO_POLICY;
}

export function isSimulated({ end, attempts }: Run): boolean {
  return end?.simulated ?? attempts.some(({ simulated }) => simulated);
}

export function siteKey(run: Run): string {
  const site = run.caller ?? run.site;
  return site ? `${site.file}:${site.line}` : "";
}

/** A run with no `models` has one nameless tier, which its target describes better. */
export function tierName({ target }: Run, tier: string): string {
  return tier === "primary" ? (target ?? tier) : tier;
}

export function outcomeOf({ end, attempts, isUnfinished }: Run): Outcome {
  if (!end) return isUnfinished ? "unfinished" : "in flight";
  if (
    end.status === "success" &&
    end.attempts > 1 &&
    end.attempts - attempts.filter(({ hedged }) => hedged).length > 1
  )
    return "recovered";
  return OUTCOMES.includes(end.status) ? end.status : "failed";
}

/** The time from the run's start until the attempt that gave the answer, or all of it if none did. */
export function timeLost({ startedAt, attempts, end }: Run): number {
  const winner = attempts.find(({ reason }) => reason === "ok");
  if (!end || end.status === "aborted") return 0;
  if (winner && attempts.length === 1) return winner.queuedMs ?? 0;
  return winner ? Math.max(0, winner.startedAt - startedAt) : end.durationMs;
}

/** The tokens of attempts whose answer was not used. Those of a run that its caller ended may have been. */
export function tokensLost({ attempts, end }: Run): number {
  let tokens = 0;
  if (end?.status === "aborted") return tokens;
  for (const { status, reason, inputTokens = 0, outputTokens = 0 } of attempts)
    if (status !== "success" || reason !== "ok") tokens += inputTokens + outputTokens;
  return tokens;
}

/** What a run's call is known by: its `name`, else its source line, else its policy and target. */
export function callOf(run: Run): string {
  return run.name || siteKey(run) || `policy ${run.policy}${run.target ? `, ${run.target}` : ""}`;
}

/**
 * Which call a run belongs to, for `report` and the panel alike. It goes by the log alone, which is all that both have.
 * A name counts within its file, and a line's runs from before it had a policy are kept apart.
 */
export function callKeyOf(run: Run): string {
  const file = (run.caller ?? run.site)?.file;
  if (run.name) return file ? `${run.name} (${file})` : `${run.name} (no source line)`;
  return isWatched(run) ? `${callOf(run)} (no policy)` : callOf(run);
}

export function runsByCall(runs: readonly Run[]): Map<string, Run[]> {
  const groups = new Map<string, Run[]>();
  for (const run of runs) {
    const key = callKeyOf(run);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)!.push(run);
  }
  return groups;
}
