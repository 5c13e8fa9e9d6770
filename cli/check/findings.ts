import { isFixable } from "../../eslint-plugin/standalone/index.js";
import { plural } from "../../report/index.js";
import type { Faulty, Scan } from "../project/scan.js";

/** A finding as every format gives it. Lines and columns count from 1, and the end is not included. */
export interface Finding {
  file: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  rule: string;
  severity: "error" | "warning";
  message: string;
  /** Whether `fix` mends it. */
  fixable: boolean;
}

export function findingsIn({ request: { file }, problems }: Faulty): Finding[] {
  return problems.map((problem) => ({
    file,
    line: problem.start.line + 1,
    column: problem.start.character + 1,
    endLine: problem.end.line + 1,
    endColumn: problem.end.character + 1,
    rule: problem.rule,
    severity: problem.severity === "error" ? "error" : "warning",
    message: problem.message,
    fixable: isFixable(problem),
  }));
}

export function countsOf(findings: Finding[]): { errors: number; warnings: number } {
  const errors = findings.filter(({ severity }) => severity === "error").length;
  return { errors, warnings: findings.length - errors };
}

export function summaryOf({ files, faulty, skipped }: Scan): string {
  const findings = faulty.flatMap(findingsIn);
  const { errors, warnings } = countsOf(findings);
  const fixable = findings.filter((finding) => finding.fixable).length;
  const split = findings.length ? `: ${plural(errors, "error")} and ${plural(warnings, "warning")}` : "";
  return [
    `${plural(findings.length, "finding")} in ${plural(files, "file")}${split}.`,
    skipped.length && `${plural(skipped.length, files ? "more file" : "file")} could not be checked.`,
    fixable && `"llm-recourse fix" mends ${fixable.toLocaleString("en")} of the findings.`,
  ]
    .filter(Boolean)
    .join(" ");
}
