import fs from "node:fs";
import type { Sources } from "../../drill/index.js";
import {
  isSourceFile,
  knownCalls,
  type LintRequest,
  mayHaveFindings,
  recovers,
  withProjectSettings,
} from "../../eslint-plugin/standalone/index.js";

/** Absent for a file that is gone or cannot be read. Its calls then go by what the run has shown. */
function requestFor(file: string, cwd: string): LintRequest | undefined {
  try {
    return isSourceFile(file)
      ? withProjectSettings({ file, cwd, text: new TextDecoder().decode(fs.readFileSync(file)) })
      : undefined;
  } catch {
    return undefined;
  }
}

export function sourcesIn(cwd: string): Sources {
  return {
    async callsIn(file) {
      const request = requestFor(file, cwd);
      return request && mayHaveFindings(request) ? knownCalls(request) : [];
    },
    async recovers(file, sequel) {
      const request = requestFor(file, cwd);
      return request !== undefined && recovers(request, sequel);
    },
  };
}
