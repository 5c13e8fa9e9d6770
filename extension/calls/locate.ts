import type { ProtectedCall } from "../../eslint-plugin/standalone/index.js";
import type { Run } from "../../report/index.js";
import { callNamed, findAgain } from "./find-again.js";
import type { Today } from "./source-files.js";
import type { Trace } from "./trace.js";

type TodayOf = (file: string) => Promise<Today>;

/** A call in today's text. */
export interface Located {
  file: string;
  call: ProtectedCall;
  today: Today;
}

/** By the call that made the run if that is known, and else by the run's name. */
export async function locate({ name }: Run, trace: Trace, todayOf: TodayOf): Promise<Located | undefined> {
  if (trace.to === "file") return locateByName(name, [trace.file], todayOf);
  if (trace.to !== "call") return undefined;
  const { file, call: earlier, outline } = trace.origin;
  const today = await todayOf(file);
  const call = findAgain(earlier, outline, today.outline);
  return call && { file, call, today };
}

/** The one call in these files that has the name. */
export async function locateByName(
  name: string | undefined,
  files: string[],
  todayOf: TodayOf,
): Promise<Located | undefined> {
  if (!name) return undefined;
  const holders = [];
  for (const file of files) {
    const today = await todayOf(file);
    if (today.outline.some((call) => call.name === name)) holders.push({ file, today });
  }
  const call = holders.length === 1 ? callNamed(holders[0]!.today.outline, name) : undefined;
  return call && { ...holders[0]!, call };
}
