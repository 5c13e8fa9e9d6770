import { processOf, siteOf, tagsOf, textOf } from "../read/fields.js";
import type { RunPart } from "../read/record-reader.js";
import type { Run } from "./run.js";

/** The run had begun by then. */
function startOf({ time, attempt, end }: RunPart): number {
  return attempt?.startedAt ?? time - (end?.durationMs ?? 0);
}

/** A run that has only the fields which all its records share. Any of them may be the first to be read. */
export function emptyRun(part: RunPart): Run {
  const { runId, record } = part;
  const [site, client] = [siteOf(record.site), siteOf(record.client)];
  return {
    id: runId,
    policy: textOf(record.policy) ?? "default",
    target: textOf(record.target),
    name: textOf(record.name),
    tags: tagsOf(record.tags),
    startedAt: startOf(part),
    site: client ?? site,
    ...(client && { caller: site }),
    process: processOf(record.process),
    attempts: [],
    end: undefined,
    isUnfinished: false,
  };
}

/** Adding a record twice changes nothing. */
export function addToRun(run: Run, part: RunPart): void {
  const { attempt, end } = part;
  run.startedAt = Math.min(run.startedAt, startOf(part));
  if (!attempt) {
    run.end = end ?? run.end;
    return;
  }
  const before = run.attempts.findLastIndex(({ number }) => number <= attempt.number);
  if (run.attempts[before]?.number !== attempt.number) run.attempts.splice(before + 1, 0, attempt);
}
