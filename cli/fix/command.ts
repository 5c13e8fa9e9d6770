import { type Fallback, withSnapshot } from "../../eslint-plugin/standalone/index.js";
import { exitCodeFor, scan } from "../project/scan.js";
import { findTargets } from "../project/targets.js";
import { print, warn } from "../terminal.js";
import { fallbackOf } from "./fallback.js";
import { printPatch } from "./patch.js";
import { planFixes } from "./plan.js";
import { summaryOf } from "./summary.js";
import { writeChanges } from "./write.js";

interface FixOptions {
  dryRun?: boolean;
  suggestions?: boolean;
  fallback?: string;
}

export async function fix(paths: string[], options: FixOptions): Promise<number> {
  const { dryRun = false, suggestions = false } = options;
  const fallback: Fallback | undefined =
    options.fallback === undefined ? undefined : fallbackOf(options.fallback);
  const { result, plan, summary } = await withSnapshot(async () => {
    const targets = findTargets(paths).map((target) => ({ ...target, fallback }));
    const result = await scan(targets);
    const plan = await planFixes(targets, result.faulty, suggestions);
    return { result, plan, summary: summaryOf(plan, result.skipped, dryRun, fallback) };
  });
  if (dryRun) {
    printPatch(plan.changes);
    warn(summary);
  } else {
    writeChanges(plan.changes);
    print(summary);
  }
  const exitCode = exitCodeFor(
    result,
    plan.left.map(({ problem }) => problem),
  );
  return exitCode || (fallback && !plan.reached.length ? 1 : 0);
}
