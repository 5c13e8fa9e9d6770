import { codeFrameColumns } from "@babel/code-frame";
import { LINE_END } from "../../eslint-plugin/standalone/index.js";
import { shortPath } from "../paths.js";
import type { Faulty, Scan, Skipped } from "../project/scan.js";
import { colours, printable, withoutControls } from "../terminal.js";
import { type Finding, findingsIn, summaryOf } from "./findings.js";

const CONTEXT_LINES = 1;
const MAX_LINE_LENGTH = 200;

/** The finding's first line, between its neighbours. Absent far into a line, as in minified code. */
function frameOf(lines: string[], { line, column, endLine, endColumn }: Finding): string | undefined {
  if (column > MAX_LINE_LENGTH) return undefined;
  const startLine = Math.max(1, line - CONTEXT_LINES);
  const shown = lines
    .slice(startLine - 1, line + CONTEXT_LINES)
    .map((text) => withoutControls(text.slice(0, MAX_LINE_LENGTH)));
  const end = Math.min(endLine === line ? endColumn : Infinity, shown[line - startLine]!.length + 1);
  // `startLine` is newer than the library's types.
  const options = { linesAbove: CONTEXT_LINES, linesBelow: CONTEXT_LINES, startLine };
  return codeFrameColumns(shown.join("\n"), { start: { line, column }, end: { line, column: end } }, options);
}

function blocksOf(faulty: Faulty): string[] {
  const lines = faulty.request.text.split(LINE_END);
  return findingsIn(faulty).map((finding) => {
    const { file, line, column, severity, rule, message } = finding;
    const colour = severity === "error" ? colours.red : colours.yellow;
    return [
      `${colours.bold(printable(`${shortPath(file)}:${line}:${column}`))}  ${colour(severity)}  ${colours.dim(rule)}`,
      `  ${printable(message)}`,
      frameOf(lines, finding)?.replace(/^/gm, "  "),
    ]
      .filter(Boolean)
      .join("\n");
  });
}

export function skippedInWords({ file, reason }: Skipped): string {
  return colours.yellow(printable(`${shortPath(file)} was not linted: ${reason}`));
}

export function toText(result: Scan): string {
  return [...result.skipped.map(skippedInWords), ...result.faulty.flatMap(blocksOf), summaryOf(result)].join(
    "\n\n",
  );
}
