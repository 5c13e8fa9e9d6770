import { createColors } from "picocolors";
import createSpinner from "yocto-spinner";

/** Control characters, and the marks that reorder or break a line. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/gu;

const REDRAW_MS = 80;
const PROGRESS_LINE_MS = 5000;

function wantsColour(): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (NO_COLOR) return false;
  return FORCE_COLOR ? FORCE_COLOR !== "0" : process.stdout.isTTY === true && TERM !== "dumb";
}

export const colours: ReturnType<typeof createColors> = createColors(wantsColour());

/** Text from a file, a path or a log, which can then neither steer the terminal nor start a line of its own. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** The same for a line of code, whose tabs and columns stay. */
export function withoutControls(line: string): string {
  return line.replace(UNPRINTABLE, (mark) => (mark === "\t" ? mark : "\uFFFD"));
}

/** Writes to standard output, which is for the result alone. */
export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** JSON itself escapes only the first 32 control characters. */
export function printJson(value: unknown): void {
  print(JSON.stringify(value, undefined, 2).split("\n").map(printable).join("\n"));
}

/** Writes to standard error. */
export function warn(text: string): void {
  process.stderr.write(`${text}\n`);
}

/** Shows how far some work has got. The text is asked for only when it is to be drawn. */
export type Progress = (text: () => string) => void;

/** Runs `work` with progress on standard error: a spinner in a terminal, and else a line now and then. */
export async function withProgress<T>(work: (show: Progress) => Promise<T>): Promise<T> {
  const spinner = process.stderr.isTTY ? createSpinner() : undefined;
  let shownAt = performance.now();
  try {
    return await work((text) => {
      if (performance.now() - shownAt < (spinner ? REDRAW_MS : PROGRESS_LINE_MS)) return;
      shownAt = performance.now();
      if (spinner) spinner.start().text = printable(text());
      else warn(printable(text()));
    });
  } finally {
    spinner?.stop();
  }
}
