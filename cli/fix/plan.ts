import { isUtf8 } from "node:buffer";
import fs from "node:fs";
import path from "node:path";
import { type Change, POLICY_FILE, protect, type Protection } from "../../eslint-plugin/standalone/index.js";
import { shortPath } from "../paths.js";
import { type Faulty, NOT_UTF8 } from "../project/scan.js";
import type { Target } from "../project/targets.js";
import { withProgress } from "../terminal.js";
import { whyUnwritable } from "./write.js";

const BOM = "\uFEFF";

/** Writing such a file back would change its other characters, or pass over its permissions. */
function obstacleTo(file: string, isGiven: boolean): string | undefined {
  if (!isGiven && path.parse(file).name !== POLICY_FILE)
    return `its edit belongs in ${shortPath(file)}, which is not among the files to fix`;
  return isUtf8(fs.readFileSync(file)) ? whyUnwritable(file) : NOT_UTF8;
}

function withItsBom(change: Change): Change {
  const { file, before, text } = change;
  const hasBom = before !== undefined && fs.readFileSync(file, "utf8").startsWith(BOM);
  return hasBom ? { ...change, before: BOM + before, text: BOM + text } : change;
}

/** Works out every edit, and writes nothing. */
export async function planFixes(
  targets: Target[],
  faulty: Faulty[],
  suggestions: boolean,
): Promise<Protection> {
  const given = new Map(targets.map((target) => [target.file, target]));
  const files = faulty.map(({ request, problems, reach }) => ({
    ...request,
    result: { problems, reach, spots: [] },
    isNamed: given.get(request.file)!.isNamed,
  }));
  const plan = await withProgress((show) =>
    protect(
      { files, allRules: true, suggestions, isTrusted: true },
      {
        obstacleTo: (file) => obstacleTo(file, given.has(file)),
        onFile: (file) => show(() => `Working out the edits for ${shortPath(file)}`),
      },
    ),
  );
  return { ...plan, changes: plan.changes.map(withItsBom) };
}
