import { isUtf8 } from "node:buffer";
import fs from "node:fs/promises";
import {
  lint,
  type LintRequest,
  mayHaveFindings,
  NOT_UTF8,
  type Problem,
  SettingsError,
  withProjectSettings,
} from "../../eslint-plugin/standalone/index.js";
import { partOf } from "../../report/index.js";
import { withProgress } from "../terminal.js";
import { NOT_DONE, UsageError } from "../usage-error.js";
import type { Target } from "./targets.js";

/** A file that has findings, or calls for a fallback to reach. */
export interface Faulty {
  request: LintRequest;
  problems: Problem[];
  reach?: Problem[];
}

export interface Skipped {
  file: string;
  reason: string;
}

export interface Scan {
  /** How many files were checked, which leaves out the skipped ones. */
  files: number;
  faulty: Faulty[];
  skipped: Skipped[];
  /** Every file was skipped, or one that was named. A folder may well hold a template that does not parse. */
  hasFailed: boolean;
}

/** Absent for a clean file. It throws the reason why one cannot be linted. */
async function scanFile({ file, cwd, fallback }: Target): Promise<Faulty | undefined> {
  const bytes = await fs.readFile(file);
  const request = withProjectSettings({ file, cwd, fallback, text: new TextDecoder().decode(bytes) });
  if (!mayHaveFindings(request)) return undefined;
  const { problems, reach, skipped } = lint(request);
  if (skipped) throw new Error(isUtf8(bytes) ? skipped : NOT_UTF8);
  return problems.length || reach?.length ? { request, problems, reach } : undefined;
}

/** Checks those of a command's targets that are wanted. */
export async function scan(all: Target[], isWanted: (target: Target) => boolean = () => true): Promise<Scan> {
  const targets = all.filter(isWanted);
  const faulty: Faulty[] = [];
  const skipped: Skipped[] = [];
  await withProgress(async (show) => {
    for (const [index, target] of targets.entries()) {
      show(() => `Checked ${partOf(index, targets.length, "file")}`);
      try {
        const found = await scanFile(target);
        if (found) faulty.push(found);
      } catch (error) {
        if (error instanceof SettingsError) throw new UsageError(error.message);
        skipped.push({ file: target.file, reason: (error as Error).message.split("\n")[0]! });
      }
    }
  });
  const files = targets.length - skipped.length;
  const named = new Set(targets.filter(({ isNamed }) => isNamed).map(({ file }) => file));
  const hasFailed = skipped.length === all.length || skipped.some(({ file }) => named.has(file));
  return { files, faulty, skipped, hasFailed };
}

/** `problems` are the findings that stand. */
export function exitCodeFor({ hasFailed }: Scan, problems: Problem[]): number {
  if (hasFailed) return NOT_DONE;
  return problems.some(({ severity }) => severity === "error") ? 1 : 0;
}
