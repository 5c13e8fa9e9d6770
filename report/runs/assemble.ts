import { processOf, siteOf, tagsOf, textOf } from "../read/fields.js";
import type { RunPart } from "../read/record-reader.js";
import type { Run } from "./run.js";

/** A run that has only the fields which all its records share. Any of them may be the first to be read. */
export function emptyRun({ runId, time, attempt, end, record }: RunPart): Run {
  const [site, client] = [siteOf(record.site), siteOf(record.client)];
  return {
    id: runId,
    policy: textOf(record.policy) ?? "default",
    target: textOf(record.target),
    name: textOf(record.name),
    tags: tagsOf(record.tags),
    startedAt: attempt?.startedAt ?? time - (end?.durationMs ?? 0),
    site: client ?? site,
    ...(client && { caller: site }),
    process: processOf(record.process),
    attempts: [],
    end: undefined,
    isUnfinished: false,
  };
}

/** Adding a record twice changes nothing. */
export function addToRun(run: Run, { time, attempt, end }: RunPart): void {
  if (!attempt) {
    run.startedAt = Math.min(run.startedAt, time - (end?.durationMs ?? 0));
    run.end = end ?? run.end;
    return;
  }
  const before = run.attempts.findLastIndex(({ number }) => number <= attempt.number);
  if (run.attempts[before]?.number !== attempt.number) run.attempts.splice(before + 1, 0, attempt);
}
