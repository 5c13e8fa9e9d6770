import { PACKAGE } from "../../eslint-plugin/standalone/index.js";
import { checkoutFolder, relativePath } from "../paths.js";
import type { Scan } from "../project/scan.js";
import { printable } from "../terminal.js";
import { findingsIn, summaryOf } from "./findings.js";

// GitHub Actions' workflow commands: `::error file=a.ts,line=1::message`.

function escapeData(text: string): string {
  return printable(text.replace(/[%\r\n]/g, encodeURIComponent));
}

function escapeProperty(text: string): string {
  return escapeData(text).replace(/[:,]/g, encodeURIComponent);
}

/** The text starts with the file and goes on with `rest`: GitHub keeps ten annotations, and logs the others' text alone. */
function command(
  name: string,
  file: string,
  properties: Record<string, string | number>,
  rest: string,
): string {
  const shown = relativePath(checkoutFolder(), file);
  const pairs = Object.entries({ file: shown, ...properties });
  return `::${name} ${pairs.map(([key, value]) => `${key}=${escapeProperty(String(value))}`).join(",")}::${escapeData(shown + rest)}`;
}

export function toAnnotations(result: Scan): string {
  const findings = result.faulty
    .flatMap(findingsIn)
    .map(({ file, line, column, endLine, endColumn, severity, rule, message }) => {
      // GitHub takes columns only within one line.
      const place: Record<string, number> =
        line === endLine ? { line, col: column, endColumn } : { line, endLine };
      return command(
        severity,
        file,
        { ...place, title: `${PACKAGE}/${rule}` },
        `:${line}:${column}: ${message}`,
      );
    });
  const skipped = result.skipped.map(({ file, reason }) =>
    command("warning", file, { title: PACKAGE }, ` was not linted: ${reason}`),
  );
  return [...skipped, ...findings, summaryOf(result)].join("\n");
}
