import fs from "node:fs";
import { locate } from "../analysis/files/locate.js";
import { textOf, withSnapshot } from "../analysis/files/snapshot.js";
import { lint } from "./lint.js";
import { SettingsError } from "./project-settings.js";
import { linksOf } from "./related-files.js";
import type { BatchResult, FileToLint, LintRequest } from "./requests.js";
import { mayHaveFindings } from "./screen/index.js";

/** Other requests wait for this long. Each batch reads the project anew, so shorter ones would slow a scan. */
const BATCH_MS = 400;

type WithSettings = (request: LintRequest) => LintRequest;

function lintOne(given: FileToLint, withSettings: WithSettings): BatchResult {
  try {
    const text = given.text ?? new TextDecoder().decode(fs.readFileSync(given.file));
    const request = withSettings({ ...given, text });
    const isPlain = !mayHaveFindings(request);
    // An empty text still tells which rules are off.
    const result = lint(isPlain ? { ...request, text: "" } : request);
    // Other files see this one as it is saved.
    const links = linksOf(textOf(given.file) ?? "", (specifier) => locate(specifier, given.file));
    const hasFindings = result.problems.length > 0 || Boolean(result.reach?.length);
    return { ...result, spots: [], isPlain, links, text: hasFindings ? text : undefined };
  } catch (error) {
    const { message } = error as Error;
    return { problems: [], spots: [], skipped: message, hasBadSettings: error instanceof SettingsError };
  }
}

/** Lints the first of some files, and as many more as there is time for. */
export function lintBatch(
  [first, ...rest]: FileToLint[],
  withSettings: WithSettings,
): Promise<BatchResult[]> {
  return withSnapshot(async () => {
    const results = [lintOne(first!, withSettings)];
    // Only now, since in a large project the first may take all the time to read the others.
    const deadline = performance.now() + BATCH_MS;
    for (const file of rest) {
      if (performance.now() > deadline) break;
      results.push(lintOne(file, withSettings));
    }
    return results;
  });
}
