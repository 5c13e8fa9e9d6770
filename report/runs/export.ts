import { stringify } from "csv-stringify/sync";
import type { BreakerRecord } from "../../runtime/log/records.js";
import { isSimulated, outcomeOf, type Run, siteKey, tierName } from "./run.js";

/** The runs as a log again, which "Open a Log File" reads. It holds only the fields that were understood. */
export function toJsonLines(runs: readonly Run[], breakers: Iterable<BreakerRecord>): string {
  const records = runs.flatMap(
    ({ id: runId, policy, target, name, tags, site, caller, process, startedAt, attempts, end }) => {
      const record = (type: string, time: number, fields?: object): object => ({
        v: 1,
        type,
        time,
        policy,
        runId,
        target,
        name,
        tags,
        site: caller ?? site,
        client: caller && site,
        process,
        ...fields,
      });
      return [
        record("start", startedAt),
        ...attempts.map((attempt) => record("attempt", attempt.startedAt + attempt.durationMs, attempt)),
        ...(end ? [record("run", end.time, end)] : []),
      ];
    },
  );
  return [...records, ...breakers].map((record) => `${JSON.stringify(record)}\n`).join("");
}

const COLUMNS =
  "time run policy source outcome totalMs attempt tier status kind httpStatus durationMs delayMs delaySource reason inputTokens outputTokens requestId simulated model name target".split(
    " ",
  );

/** One row for each attempt, and one for a run that made none. No cell can act as a formula. */
export function toCsv(runs: readonly Run[]): string {
  const rows = runs.flatMap((run) =>
    (run.attempts.length ? run.attempts : [undefined]).map((attempt) => ({
      kind: run.end?.kind,
      ...attempt,
      time: new Date(attempt?.startedAt ?? run.startedAt).toISOString(),
      run: run.id,
      policy: run.policy,
      source: siteKey(run),
      outcome: outcomeOf(run),
      totalMs: run.end?.durationMs,
      attempt: attempt?.number,
      tier: attempt && tierName(run, attempt.tier),
      simulated: isSimulated(run),
      model: attempt?.model ?? attempt?.requestModel,
      name: run.name,
      target: attempt?.target ?? run.target,
    })),
  );
  // With a BOM, Excel reads the file as UTF-8.
  return stringify(rows, {
    columns: COLUMNS,
    header: true,
    bom: true,
    escape_formulas: true,
    record_delimiter: "windows",
    quoted_match: /[\r\n;\t]/,
  });
}
