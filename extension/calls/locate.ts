import type { Position, ProtectedCall } from "../../eslint-plugin/standalone/index.js";
import type { Run } from "../../report/index.js";
import type { Site } from "../../runtime/log/records.js";
import { callNamed, findAgain } from "./find-again.js";
import type { Today } from "./source-files.js";
import type { Trace } from "./trace.js";

type TodayOf = (file: string) => Promise<Today>;

/** Where a call stands in today's text. Lines and characters count from 0. */
export interface Place extends Position {
  file: string;
  text: string;
  /** In the file's outline. */
  index: number;
}

export function isSamePlace(one: Place | undefined, other: Place | undefined): boolean {
  return one !== undefined && one.file === other?.file && one.index === other.index;
}

export function placeIn(today: Today, call: ProtectedCall | undefined): Place | undefined {
  const { file, text, outline } = today;
  const line = call && today.lineOf(call);
  return line === undefined ? undefined : { file, text, index: outline.indexOf(call!), ...call!.start, line };
}

/** A folder that compilers and bundlers put their output in. */
const OUTPUT_FOLDER = /(^|[\\/])(dist|\.next|\.output|\.svelte-kit)[\\/]/;
/** `build` and `out` hold output at the top of a project. Deeper in it, they may hold source. */
const BUILD_AT_TOP = /^[\\/]?(build|out)[\\/]/;
const BUILD_AT_ANY_DEPTH = /(^|[\\/])(build|out)[\\/]/;

/** The line that called through a protected client, unless that is a line of built code. */
export function callerOf({ caller }: Run): Site | undefined {
  return caller && !caller.generated && !OUTPUT_FOLDER.test(caller.file) ? caller : undefined;
}

/** Whether only its name can lead to a run's source, since its site is in built code or it has none. */
export function needsSearch({ name, site }: Run, trace: Trace, roots: readonly string[]): boolean {
  if (!name) return false;
  if (!site || trace.to === "old build") return true;
  if (trace.to === "nowhere") return OUTPUT_FOLDER.test(site.file) || BUILD_AT_ANY_DEPTH.test(site.file);
  // A name that is computed here is not written out in the source either.
  if (trace.to === "call" && trace.origin.call.name !== name) return false;
  const file = trace.to === "call" ? trace.origin.file : trace.file;
  // Only the path inside the project counts, since the project may itself be in a folder called `dist`.
  return roots
    .filter((root) => file.startsWith(root))
    .map((root) => file.slice(root.length))
    .some((inProject) => OUTPUT_FOLDER.test(inProject) || BUILD_AT_TOP.test(inProject));
}

/** `named` are the files to search for the run's name first, if there are any. */
export async function locate(
  { name }: Run,
  trace: Trace,
  named: string[],
  todayOf: TodayOf,
): Promise<Place | undefined> {
  const inSource = await locateByName(name, named, todayOf);
  if (inSource) return inSource;
  if (trace.to === "file") return locateByName(name, [trace.file], todayOf);
  if (trace.to !== "call") return undefined;
  const { file, call: earlier, outline } = trace.origin;
  const today = await todayOf(file);
  return placeIn(today, findAgain(earlier, outline, today.outline));
}

/** The one call in these files that has the name. */
async function locateByName(
  name: string | undefined,
  files: string[],
  todayOf: TodayOf,
): Promise<Place | undefined> {
  if (!name) return undefined;
  const holders = [];
  for (const file of files) {
    const today = await todayOf(file);
    if (today.outline.some((call) => call.name === name)) holders.push(today);
  }
  const [holder, other] = holders;
  return holder && !other ? placeIn(holder, callNamed(holder.outline, name)) : undefined;
}
