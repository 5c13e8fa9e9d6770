import { withSnapshot } from "../../eslint-plugin/standalone/index.js";
import { exitCodeFor, scan } from "../project/scan.js";
import { findTargets } from "../project/targets.js";
import { print, warn } from "../terminal.js";
import { printPatch } from "./patch.js";
import { planFixes } from "./plan.js";
import { summaryOf } from "./summary.js";
import { writeChanges } from "./write.js";

export async function fix(paths: string[], { dryRun = false }: { dryRun?: boolean }): Promise<number> {
  const { result, plan } = await withSnapshot(async () => {
    const result = await scan(findTargets(paths));
    return { result, plan: await planFixes(result.faulty) };
  });
  const summary = summaryOf(plan, result.skipped, dryRun);
  if (dryRun) {
    printPatch(plan.changes);
    warn(summary);
  } else {
    writeChanges(plan.changes);
    print(summary);
  }
  return exitCodeFor(
    result,
    plan.left.map(({ problem }) => problem),
  );
}
