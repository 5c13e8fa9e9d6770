import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { withSnapshot } from "../../eslint-plugin/standalone/index.js";
import { relativePath } from "../paths.js";
import { exitCodeFor, scan } from "../project/scan.js";
import { findTargets } from "../project/targets.js";
import { print, warn, withoutControls } from "../terminal.js";
import { type Change, planFixes } from "./plan.js";
import { summaryOf } from "./summary.js";
import { writeChanges } from "./write.js";

function patchOf({ file, before, after }: Change): string {
  const name = relativePath(process.cwd(), file);
  const from = before === undefined ? "/dev/null" : `a/${name}`;
  const options = { context: 3, headerOptions: FILE_HEADERS_ONLY };
  return createTwoFilesPatch(from, `b/${name}`, before ?? "", after, undefined, undefined, options);
}

/** Into a pipe or a file it goes byte for byte, so that `git apply` takes it. */
function printPatch(changes: Change[]): void {
  const patch = changes.map(patchOf).join("");
  process.stdout.write(process.stdout.isTTY ? patch.split(/\r?\n/).map(withoutControls).join("\n") : patch);
}

export async function fix(paths: string[], { dryRun = false }: { dryRun?: boolean }): Promise<number> {
  const { plan, skipped } = await withSnapshot(async () => {
    const { faulty, skipped } = await scan(await findTargets(paths));
    return { plan: await planFixes(faulty), skipped };
  });
  const summary = summaryOf(plan, skipped, dryRun);
  if (dryRun) {
    printPatch(plan.changes);
    warn(summary);
  } else {
    writeChanges(plan.changes);
    print(summary);
  }
  return exitCodeFor(plan.left.map(({ problem }) => problem));
}
