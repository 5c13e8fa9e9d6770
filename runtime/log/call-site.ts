import { fileURLToPath } from "node:url";
import type { Site } from "./records.js";

const FRAME = /^\s+at (?:async )?(?:.*? \()?(.+):(\d+):(\d+)\)?$/;
const NOT_THE_APP = /^node:|[\\/]node_modules[\\/]|^eval at /;

/** The nearest frame of the application above `entry`. Node applies source maps when they are on. */
export function callSite(entry: CallableFunction): Site | undefined {
  const holder: { stack?: unknown } = {};
  Error.captureStackTrace(holder, entry);
  for (const frame of String(holder.stack).split("\n")) {
    const [, file, line, column] = FRAME.exec(frame) ?? [];
    if (!file || NOT_THE_APP.test(file)) continue;
    return {
      file: file.startsWith("file:") ? fileURLToPath(file) : file,
      line: Number(line),
      column: Number(column),
    };
  }
  return undefined;
}
