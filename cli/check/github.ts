import { PACKAGE } from "../../eslint-plugin/standalone/index.js";
import { annotation } from "../annotation.js";
import type { Scan } from "../project/scan.js";
import { findingsIn, summaryOf } from "./findings.js";

export function toAnnotations(result: Scan): string {
  const findings = result.faulty
    .flatMap(findingsIn)
    .map(({ file, line, column, endLine, endColumn, severity, rule, message }) => {
      // GitHub takes columns only within one line.
      const place: Record<string, number> =
        line === endLine ? { line, col: column, endColumn } : { line, endLine };
      return annotation(
        severity,
        file,
        { ...place, title: `${PACKAGE}/${rule}` },
        `:${line}:${column}: ${message}`,
      );
    });
  const skipped = result.skipped.map(({ file, reason }) =>
    annotation("warning", file, { title: PACKAGE }, ` was not linted: ${reason}`),
  );
  return [...skipped, ...findings, summaryOf(result)].join("\n");
}
