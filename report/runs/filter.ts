import { outcomeOf, type Run, siteKey } from "./run.js";

/** An empty field lets everything through. */
export interface Filter {
  text?: string;
  outcome?: string;
  kind?: string;
  policy?: string;
  /** Set from a CodeLens: the runs of one line of one file. */
  site?: { label: string; keys: string[] };
}

function wordsOf(run: Run): string {
  const attempts = run.attempts.map(
    ({ tier, target = "", kind = "", httpStatus = "", requestId = "", simulated }) =>
      `${tier} ${target} ${kind} ${httpStatus} ${requestId} ${simulated ? "simulated" : ""}`,
  );
  return `${run.policy} ${run.name ?? ""} ${run.target ?? ""} ${siteKey(run)} ${outcomeOf(run)} ${run.id} ${run.end?.simulated ? "simulated" : ""} ${attempts.join(" ")}`.toLowerCase();
}

export function applyFilter(
  runs: readonly Run[],
  { text = "", outcome, kind, policy, site }: Filter,
): readonly Run[] {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length && !outcome && !kind && !policy && !site) return runs;
  return runs.filter((run) => {
    if (
      (outcome && outcomeOf(run) !== outcome) ||
      (policy && run.policy !== policy) ||
      (site && !site.keys.includes(siteKey(run)))
    )
      return false;
    if (kind && run.end?.kind !== kind && !run.attempts.some((attempt) => attempt.kind === kind))
      return false;
    const haystack = words.length ? wordsOf(run) : "";
    return words.every((word) => haystack.includes(word));
  });
}
