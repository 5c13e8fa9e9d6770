import { fileURLToPath } from "node:url";
import { SCRIPT_HASH_LENGTH, type Site } from "./records.js";

const FRAME = /^\s+at (?:async )?(?:.*? \((?=.*\)$))?(.+):(\d+):(\d+)\)?$/;
const NOT_THE_APP = /^node:|[\\/]node_modules[\\/]|^eval at /;
/** A busy call's site is worked out once in this time. No longer, since a dev server may reload its script. */
const MEMORY_MS = 50;

let recent = { until: 0, sites: new Map<string, Site | undefined>() };

/** What is known of the script that the site is in. Only V8 says, and only in a stack that is not yet text. */
function scriptOf({ line, column }: Site, entry: CallableFunction): Pick<Site, "script" | "generated"> {
  const holder: { stack?: NodeJS.CallSite[] } = {};
  const { prepareStackTrace } = Error;
  try {
    Reflect.set(Error, "prepareStackTrace", (_error: Error, frames: NodeJS.CallSite[]) => frames);
    Error.captureStackTrace(holder, entry);
    const frame = holder.stack!.find((site) => !NOT_THE_APP.test(site.getScriptNameOrSourceURL() || "node:"));
    if (!frame) return {};
    const isUnmapped = frame.getLineNumber() === line && frame.getColumnNumber() === column;
    return {
      script: frame.getScriptHash().slice(0, SCRIPT_HASH_LENGTH) || undefined,
      generated: (frame.isEval() && isUnmapped) || undefined,
    };
  } catch {
    return {};
  } finally {
    Reflect.set(Error, "prepareStackTrace", prepareStackTrace);
  }
}

function siteIn(stack: string, entry: CallableFunction): Site | undefined {
  for (const frame of stack.split("\n")) {
    const [, file, line, column] = FRAME.exec(frame) ?? [];
    if (!file || NOT_THE_APP.test(file)) continue;
    const site = {
      file: file.startsWith("file:") ? fileURLToPath(file) : file,
      line: Number(line),
      column: Number(column),
    };
    return { ...site, ...scriptOf(site, entry) };
  }
  return undefined;
}

/** The nearest frame of the application above `entry`. Node applies source maps when they are on. */
export function callSite(entry: CallableFunction): Site | undefined {
  const holder: { stack?: unknown } = {};
  Error.captureStackTrace(holder, entry);
  const stack = String(holder.stack);
  if (performance.now() > recent.until) recent = { until: performance.now() + MEMORY_MS, sites: new Map() };
  if (!recent.sites.has(stack)) recent.sites.set(stack, siteIn(stack, entry));
  return recent.sites.get(stack);
}
