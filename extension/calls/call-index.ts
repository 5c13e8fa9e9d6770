import path from "node:path";
import { callOf, type Run } from "../../report/index.js";
import type { Site } from "../../runtime/log/records.js";
import { findFile } from "./find-file.js";
import { asCalledAt, type Group, groupKeyOf, groupsOf } from "./groups.js";
import { callerOf, locate, needsSearch, type Place } from "./locate.js";
import type { OriginMemory } from "./origin-memory.js";
import { MAX_FILES, type SourceFiles } from "./source-files.js";
import { type Files, type Trace, Tracer } from "./trace.js";

/** Where a group of runs came from. */
export interface Call {
  /** The group's key. */
  id: string;
  name: string | undefined;
  /** Where its options are written. Absent when that is not known for sure. */
  place?: Place;
  /** The line that called through the protected client at `place`, as it was when it ran. */
  caller: Site | undefined;
  /** Where that line's call stands today, if that is known for sure. */
  callerPlace?: Place;
  /** Where it was when it ran, if the log says. `line` counts from 1. */
  logged: { file: string; line: number; isHere: boolean } | undefined;
  /** What the log has in place of a name and a site. */
  title: string;
}

export interface Workspace {
  roots(): readonly string[];
  /** The source files that may have a call with this name. */
  filesNaming(name: string): Promise<string[]>;
}

function cached<T>(compute: (key: string) => T): (key: string) => T {
  const results = new Map<string, T>();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key)!;
  };
}

function loggedPlaceOf({ site }: Run, trace?: Trace): Call["logged"] {
  if (trace?.to === "call")
    return { file: trace.origin.file, line: trace.origin.call.start.line + 1, isHere: true };
  if (trace?.to === "file") return { file: trace.file, line: trace.line, isHere: true };
  return site && { file: site.file, line: site.line, isHere: false };
}

function unplaced(run: Run, trace?: Trace): Call {
  const logged = loggedPlaceOf(run, trace);
  return { id: groupKeyOf(run), name: run.name, caller: callerOf(run), logged, title: callOf(run) };
}

/** Ties runs to the calls in today's text. */
export class CallIndex {
  /** Grows with each update. */
  revision = 0;
  /** It has been asked about a run from a site that the last update did not have. */
  isBehind = false;
  #calls = new Map<string, Call>();
  #groups: Group[] = [];
  #keptId: string | undefined;
  readonly #tracer = new Tracer();

  constructor(
    readonly sources: SourceFiles,
    readonly memory: OriginMemory,
    readonly workspace: Workspace,
  ) {}

  /** A run from a new site has no place until the next update. */
  of(run: Run): Call {
    const id = groupKeyOf(run);
    if (!this.#calls.has(id)) {
      this.#calls.set(id, unplaced(run));
      this.isBehind = true;
    }
    return this.#calls.get(id)!;
  }

  withId(id: string): Call | undefined {
    return this.#calls.get(id);
  }

  /** Keeps this id in use after its runs have gone, as they do when the panel is cleared under a filter. */
  keep(id: string | undefined): void {
    this.#keptId = id;
  }

  /** `runs` are oldest first. */
  async update(runs: readonly Run[]): Promise<void> {
    const groups = groupsOf(runs);
    const isKept = ({ key }: Group): boolean => key === this.#keptId;
    this.#groups = groups.some(isKept) ? groups : [...this.#groups.filter(isKept), ...groups];
    this.#calls = await this.#locateAll(this.#groups);
    this.isBehind = false;
    this.revision++;
  }

  /** Only for the runs that are known to be from one file, so that its counts need not wait for all other files. */
  async updateIn(file: string, runs: readonly Run[]): Promise<void> {
    const name = path.basename(file);
    const groups = groupsOf(runs).filter(({ first }) => {
      const { place, callerPlace, logged, caller } = this.of(first);
      return [place, callerPlace, logged, caller].some((at) => at?.file.endsWith(name));
    });
    for (const [id, call] of await this.#locateAll(groups)) this.#calls.set(id, call);
  }

  async #locateAll(groups: Group[]): Promise<Map<string, Call>> {
    const { sources } = this;
    const roots = this.workspace.roots();
    let lookups = 0;
    const files: Files = {
      // Each file costs a few looks at the disk, and a log can name any number of them.
      find: cached((logged) =>
        lookups++ < MAX_FILES ? findFile(sources.pathToday(logged), roots) : undefined,
      ),
      historyOf: cached((file) => sources.historyOf(file)),
      outliner: sources.outliner,
    };
    const todayOf = cached((file) => sources.today(file));
    const filesNaming = cached((name) => this.workspace.filesNaming(name));
    const calls = new Map<string, Call>();
    for (const group of groups) {
      const { key, first } = group;
      const trace = await this.#trace(group, files);
      const named = needsSearch(first, trace, roots) ? await filesNaming(first.name!) : [];
      const call = { ...unplaced(first, trace), place: await locate(first, trace, named, todayOf) };
      const caller = call.caller && asCalledAt(call.caller, group);
      if (caller)
        call.callerPlace = await locate(caller.first, await this.#trace(caller, files), [], todayOf);
      calls.set(key, call);
    }
    return calls;
  }

  async #trace(group: Group, files: Files): Promise<Trace> {
    const origin = this.memory.get(group.key);
    if (origin) return { to: "call", origin };
    const trace = await this.#tracer.trace(group, files);
    if (trace.to === "call") this.memory.set(group.key, trace.origin);
    return trace;
  }
}
