import { callOf, isWatched, type Run, siteKey } from "../../report/index.js";
import type { Site } from "../../runtime/log/records.js";
import { findFile } from "./find-file.js";
import { asCalledAt, type Group, groupKeyOf, groupsOf } from "./groups.js";
import { callerOf, locate, type Located, needsSearch } from "./locate.js";
import type { OriginMemory } from "./origin-memory.js";
import type { SourceFiles } from "./source-files.js";
import { type Files, type Trace, Tracer } from "./trace.js";

/** Each file costs a few looks at the disk, and a log can name any number of them. */
const MAX_FILES = 1000;

/** Where a call stands in today's text. Lines and characters count from 0. */
export interface Place {
  file: string;
  /** In the file's outline. */
  index: number;
  line: number;
  character: number;
}

/** One call, as far as its runs can be told apart. Calls whose `name` is computed may share a place. */
export interface Call {
  /** It outlasts edits and updates, for as long as the call's oldest runs are kept. */
  id: string;
  /** Calls through one protected client have the same, since advice on any of them would change them all. */
  adviceId: string;
  name: string | undefined;
  /** The line that called through the protected client at `place`, as it was when it ran. */
  caller: Site | undefined;
  /** Where that line's call stands today, if that is known for sure. */
  callerPlace?: Place;
  /** Its runs had no policy, so there are no options for advice to set. */
  isWatched: boolean;
  /** Absent when it is not known for sure. */
  place: Place | undefined;
  /** Where it was when it ran, if the log says. `line` counts from 1. */
  logged: { file: string; line: number; isHere: boolean } | undefined;
  /** What the log has in place of a name and a site. */
  title: string;
}

export interface Workspace {
  roots(): readonly string[];
  /** The source files that may have a call with one of these names. */
  filesNaming(names: Set<string>): Promise<string[]>;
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

/** For a call that is not found: a line means one call only within one version of its file. */
function keyInLog(run: Run): string {
  const { name, site } = run;
  return JSON.stringify(
    name ? [name, site?.file] : [callOf({ ...run, caller: undefined }), site?.column, site?.script],
  );
}

function keyInCode({ file, call, today }: Located): string {
  return JSON.stringify([file, today.outline.indexOf(call)]);
}

function callerKey(run: Run): string {
  return callerOf(run) ? siteKey(run) : "";
}

/** Ties runs to the calls in today's text. */
export class CallIndex {
  /** Grows with each update. */
  revision = 0;
  /** It has been asked about a run from a site that the last update did not have. */
  isBehind = false;
  #byGroup = new Map<string, Call>();
  #byKey = new Map<string, Call>();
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
    let call = this.#byGroup.get(id);
    if (!call) {
      const key = keyInLog(run) + callerKey(run);
      call = this.#byKey.get(key) ?? {
        id,
        adviceId: id,
        name: run.name,
        caller: callerOf(run),
        isWatched: isWatched(run),
        place: undefined,
        logged: loggedPlaceOf(run),
        title: callOf(run),
      };
      this.#byKey.set(key, call);
      this.#byGroup.set(id, call);
      this.isBehind = true;
    }
    return call;
  }

  withId(id: string): Call | undefined {
    return this.#byGroup.get(id);
  }

  /** Keeps this id in use after its runs have gone, as they do when the panel is cleared under a filter. */
  keep(id: string | undefined): void {
    this.#keptId = id;
  }

  /** `runs` are oldest first. One update at a time. */
  async update(runs: readonly Run[]): Promise<void> {
    const groups = this.#withKept(groupsOf(runs));
    const callers = new Map<Group, Group>();
    for (const group of groups) {
      const site = callerOf(group.first);
      if (site) callers.set(group, asCalledAt(site, group));
    }
    const traces = await this.#traceAll([...groups, ...callers.values()]);
    const todayOf = cached((file) => this.sources.today(file));
    const roots = this.workspace.roots();
    const sought = new Set(groups.filter((group) => needsSearch(group.first, traces.get(group)!, roots)));
    const named = sought.size
      ? await this.workspace.filesNaming(new Set([...sought].map(({ first }) => first.name!)))
      : [];

    const [byGroup, byKey] = [new Map<string, Call>(), new Map<string, Call>()];
    const places = new Map<string, Place>();
    const placeOf = (found: Located | undefined): Place | undefined => {
      if (!found?.today.isCurrent) return undefined;
      const { file, call, today } = found;
      const key = keyInCode(found);
      if (!places.has(key)) places.set(key, { file, index: today.outline.indexOf(call), ...call.start });
      return places.get(key);
    };
    const adviceIds = new Map<string, string>();
    for (const group of groups) {
      const { key: id, first } = group;
      const trace = traces.get(group)!;
      const found = await locate(first, trace, sought.has(group) ? named : [], todayOf);
      const caller = callers.get(group);
      const foundCaller = caller && (await locate(caller.first, traces.get(caller)!, [], todayOf));
      const name = found?.call.takesAnyName === false ? (found.call.name ?? first.name) : first.name;
      const ownerKey = found ? keyInCode(found) + JSON.stringify([name, isWatched(first)]) : keyInLog(first);
      if (!adviceIds.has(ownerKey)) adviceIds.set(ownerKey, id);
      const key = ownerKey + (foundCaller ? keyInCode(foundCaller) : callerKey(first));
      const call = byKey.get(key) ?? {
        id,
        adviceId: adviceIds.get(ownerKey)!,
        name,
        caller: callerOf(first),
        callerPlace: placeOf(foundCaller),
        isWatched: isWatched(first),
        place: placeOf(found),
        logged: undefined,
        title: callOf(first),
      };
      call.logged = loggedPlaceOf(first, trace);
      byKey.set(key, call);
      byGroup.set(id, call);
    }
    [this.#byGroup, this.#byKey] = [byGroup, byKey];
    this.isBehind = false;
    this.revision++;
  }

  #withKept(groups: Group[]): Group[] {
    const isKept = ({ key }: Group): boolean => key === this.#keptId;
    this.#groups = groups.some(isKept) ? groups : [...this.#groups.filter(isKept), ...groups];
    return this.#groups;
  }

  async #traceAll(groups: Group[]): Promise<Map<Group, Trace>> {
    const roots = this.workspace.roots();
    let lookups = 0;
    const files: Files = {
      find: cached((logged) => (lookups++ < MAX_FILES ? findFile(logged, roots) : undefined)),
      historyOf: cached((file) => this.sources.historyOf(file)),
      outliner: this.sources.outliner,
    };
    const traces = new Map<Group, Trace>();
    for (const group of groups) {
      const origin = this.memory.get(group.key);
      const trace: Trace = origin ? { to: "call", origin } : await this.#tracer.trace(group, files);
      // With no process in the log, a later run from the same site may come from other code.
      if (!origin && trace.to === "call" && group.first.process) this.memory.set(group.key, trace.origin);
      traces.set(group, trace);
    }
    return traces;
  }
}
