import { shortPath } from "../paths.js";
import type { Scan } from "../project/scan.js";
import { countsOf, findingsIn } from "./findings.js";

export function toJson({ files, faulty, skipped }: Scan): object {
  const findings = faulty.flatMap(findingsIn);
  return {
    files,
    ...countsOf(findings),
    findings: findings.map((finding) => ({ ...finding, file: shortPath(finding.file) })),
    skipped: skipped.map(({ file, reason }) => ({ file: shortPath(file), reason })),
  };
}
