import { isWatched, NO_POLICY, type Run } from "../../report/index.js";
import type { Site } from "../../runtime/log/records.js";

/** Runs that surely come from one call, since they have one site in one loaded script, and one name. */
export interface Group {
  key: string;
  first: Run;
  /** Its script was loaded by this time. */
  loadedBy: number;
}

/** The runs of a group as the line that called through their client made them: as requests, with no name. */
export function asCalledAt(site: Site, { key, first }: Group): Group {
  const run = { ...first, site, name: undefined, policy: NO_POLICY };
  return { key: `${key} caller`, first: run, loadedBy: first.startedAt };
}

const keys = new WeakMap<Run, string>();

/** One script as one process loaded it. A server that reloads its code has a new one each time. */
function loadOf({ process, site }: Run): string {
  return `${process?.pid} ${process?.startedAt} ${site?.script} ${site?.file}`;
}

export function groupKeyOf(run: Run): string {
  let key = keys.get(run);
  if (key === undefined) {
    const { site, caller, name, policy, target } = run;
    key = site
      ? JSON.stringify([
          loadOf(run),
          site.line,
          site.column,
          name,
          ...(caller ? [caller.file, caller.line, caller.column, caller.script] : []),
          ...(isWatched(run) ? [policy] : []),
        ])
      : JSON.stringify(name ? [name] : [policy, target]);
    keys.set(run, key);
  }
  return key;
}

/** `runs` are oldest first, and so are the groups. */
export function groupsOf(runs: readonly Run[]): Group[] {
  const groups = new Map<string, Group>();
  const firstRunAt = new Map<string, number>();
  for (const run of runs) {
    const key = groupKeyOf(run);
    if (groups.has(key)) continue;
    const load = loadOf(run);
    if (!firstRunAt.has(load)) firstRunAt.set(load, run.startedAt);
    groups.set(key, { key, first: run, loadedBy: firstRunAt.get(load)! });
  }
  return [...groups.values()];
}
