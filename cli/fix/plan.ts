import path from "node:path";
import {
  POLICY_FILE,
  protect,
  type Protection,
  whyUnwritable,
} from "../../eslint-plugin/standalone/index.js";
import { shortPath } from "../paths.js";
import type { Faulty } from "../project/scan.js";
import type { Target } from "../project/targets.js";
import { withProgress } from "../terminal.js";

function obstacleTo(file: string, isGiven: boolean): string | undefined {
  if (!isGiven && path.parse(file).name !== POLICY_FILE)
    return `its edit belongs in ${shortPath(file)}, which is not among the files to fix`;
  return whyUnwritable(file);
}

/** Works out every edit, and writes nothing. */
export function planFixes(targets: Target[], faulty: Faulty[], suggestions: boolean): Promise<Protection> {
  const given = new Map(targets.map((target) => [target.file, target]));
  const files = faulty.map(({ request, problems, reach }) => ({
    ...request,
    result: { problems, reach, spots: [] },
    isNamed: given.get(request.file)!.isNamed,
  }));
  return withProgress((show) =>
    protect(
      { files, allRules: true, suggestions, isTrusted: true },
      {
        obstacleTo: (file) => obstacleTo(file, given.has(file)),
        onFile: (file) => show(() => `Working out the edits for ${shortPath(file)}`),
      },
    ),
  );
}
