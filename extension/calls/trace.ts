import os from "node:os";
import { isWatched, type Run } from "../../report/index.js";
import type { Site } from "../../runtime/log/records.js";
import { type Build, Builds, sourceOf } from "./builds.js";
import type { FileHistory, Outliner, Version } from "./file-history.js";
import { callAt, findAgain, type Outline } from "./find-again.js";
import type { FoundFile } from "./find-file.js";
import type { Group } from "./groups.js";
import type { Origin } from "./origin-memory.js";

/** How far a group's site could be followed. */
export type Trace =
  | { to: "call"; origin: Origin }
  /** The file is here, but not what it held when it was loaded. `line` is as it was then, from 1. */
  | { to: "file"; file: string; line: number }
  /** A built file that has been built again since, so that its map says nothing. */
  | { to: "old build" }
  | { to: "nowhere" };

export interface Files {
  find(logged: string): FoundFile | undefined;
  /** Up to date. */
  historyOf(file: string): Promise<FileHistory>;
  outliner: Outliner;
}

/** The outlines that a file may have had when it was loaded. None unless it is known as it was at `from`. */
function outlinesBetween(versions: Version[], from: number, until: number): Outline[] {
  const first = versions.findIndex((version) => version.from <= from && from <= version.until);
  const candidates = first < 0 ? [] : versions.slice(first).filter((version) => version.from <= until);
  return candidates.map(({ outline }) => outline).filter((outline) => outline !== undefined);
}

function outlinesLoaded({ versions }: FileHistory, { first, loadedBy }: Group, isLocal: boolean): Outline[] {
  const { site, process } = first;
  const exact = versions.find(({ scripts }) => scripts.includes(site!.script!))?.outline;
  if (exact) return [exact];
  // The hash is of what a compiler made of the file, so go by time.
  return isLocal && !site!.generated ? outlinesBetween(versions, process!.startedAt, loadedBy) : [];
}

/**
 * Of the outlines that have a call at the site, all must have the same one there.
 * An unnamed call can still get another's runs. It may have moved to the very line and column where the log
 * cannot show which version ran, as for a stale build under `--enable-source-maps` or for `bun --hot`. And
 * Bun logs `return llm.run(...)` at its caller's line, which misleads if that is a `run`, `track` or
 * `stream` too.
 */
function traceIn(outlines: Outline[], site: Site, run: Run): Trace {
  const { file, line } = site;
  const isRequest = isWatched(run);
  const [origin, ...others] = outlines.flatMap((outline) => {
    const call = callAt(outline, site, isRequest);
    // A call that could not have given the run its name only stands where the right one did.
    return call && (isRequest || call.takesAnyName || call.name === run.name) ? { file, call, outline } : [];
  });
  const isSure =
    origin && others.every(({ call, outline }) => findAgain(origin.call, origin.outline, outline) === call);
  return isSure ? { to: "call", origin } : { to: "file", file, line };
}

/** Follows sites to the calls that stood there when their code was loaded. */
export class Tracer {
  readonly #builds = new Builds();

  async trace(group: Group, files: Files): Promise<Trace> {
    const { site, process } = group.first;
    const found = site && files.find(site.file);
    if (!found) return { to: "nowhere" };
    const isLocal = found.by === "path" && process?.host === os.hostname();
    const build = this.#builds.of(found.file);
    const trace = build
      ? await this.#throughBuild(build, group, isLocal, files)
      : traceIn(
          outlinesLoaded(await files.historyOf(found.file), group, isLocal),
          { ...site, file: found.file },
          group.first,
        );
    return found.by === "name" && trace.to !== "call" ? { to: "nowhere" } : trace;
  }

  async #throughBuild(build: Build, { first }: Group, isLocal: boolean, files: Files): Promise<Trace> {
    const { site, process } = first;
    const isLoaded = site!.script
      ? build.scripts.includes(site!.script)
      : isLocal && build.builtAt <= process!.startedAt;
    if (!isLoaded) return { to: "old build" };
    const source = sourceOf(build, site!);
    const file = source && files.find(source.file)?.file;
    if (!file) return { to: "file", file: build.file, line: site!.line };
    const { versions } = await files.historyOf(file);
    const outlines =
      source.text === undefined
        ? outlinesBetween(versions, build.builtAt, build.builtAt)
        : [(await files.outliner(file, source.text)) ?? []];
    return traceIn(outlines, { ...source, file }, first);
  }
}
