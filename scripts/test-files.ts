// Which test files there are, and what each needs before it can run.
import fs from "node:fs";
import path from "node:path";
import { globbySync } from "globby";
import { ROOT } from "./tools.js";

export interface Suite {
  title: string;
  files: string[];
  /** Whether its files may run two at a time. */
  isParallel: boolean;
  needs?: "package" | "editor";
  flags?: string[];
}

const filesLike = (...patterns: string[]): string[] => globbySync(patterns, { cwd: ROOT }).sort();
const START_TEST = "test/package/start.test.ts";

/** The files that take seconds each: they wait in real time, start Redis or git, or simulate hours of traffic. */
const SLOW =
  "test/runtime/**/{*redis*,earlier-releases,fallback-fields,fallback-history,fallback-matrix,fallback-threads,middleware,release,routes,under-sdk,vendors}.test.ts";

/** It waits in real time for minutes and hardly computes, so a full run gives it a process beside the two jobs. */
export const REDIS_TEST = "test/runtime/redis.test.ts";

/**
 * The files that take longest, in falling order for each suite. Those of the editor are too alike to gain by it.
 * Those of the runtime race real timers, so they stay last, when the SDKs are loaded and the Redis tests are over.
 */
export const LONGEST: string[] = [
  "cli/check",
  "cli/fix",
  "drill/agreement",
  "docs/examples",
  "eslint-plugin/fixes/differential",
  "eslint-plugin/frameworks/edits",
  "extension/advice-replay",
  "report/advice",
  "package/next-chat",
  "package/install",
  "package/managers",
  "package/workerd",
].map((name) => `test/${name}.test.ts`);

/** The suite with its longest files first, so that its two jobs end together. */
export function longestFirst(suite: Suite): Suite {
  const longest = LONGEST.filter((file) => suite.files.includes(file));
  return { ...suite, files: [...new Set([...longest, ...suite.files])] };
}

export function allSuites(): Suite[] {
  return [
    {
      title: "Mocha",
      files: filesLike("test/{runtime,eslint-plugin,report,cli,drill,extension,docs,tooling}/**/*.test.ts"),
      isParallel: true,
    },
    {
      title: "Mocha: the package",
      files: filesLike("test/package/*.test.ts", `!${START_TEST}`),
      isParallel: true,
      needs: "package",
    },
    // Alone, because `npm start` builds anew what the others import.
    { title: "Mocha: npm start", files: [START_TEST], isParallel: false, needs: "package" },
    {
      title: "Editor: browser-driven",
      files: filesLike("test/editor/ui/*.test.ts"),
      isParallel: true,
      needs: "editor",
      flags: ["--timeout=180000", "--reporter=spec"],
    },
  ];
}

/** The suites, cut down to the files whose path contains one of `filters`. Each filter has to match. */
export function suitesMatching(filters: string[]): Suite[] {
  const suites = allSuites();
  const parts = filters.map((filter) => path.normalize(filter).replaceAll(path.sep, "/"));
  const unmatched = parts.find(
    (part) => !suites.some(({ files }) => files.some((file) => file.includes(part))),
  );
  if (unmatched) throw new Error(`No Mocha test file has "${unmatched}" in its path.`);
  return suites
    .map((suite) => ({
      ...suite,
      files: suite.files.filter((file) => parts.some((part) => file.includes(part))),
    }))
    .filter(({ files }) => files.length);
}

/** Whether the file, or a helper that it imports, runs an app on the built package or names a file of the build. */
export function needsBuild(file: string): boolean {
  const reached = new Set([path.resolve(ROOT, file)]);
  for (const source of reached) {
    const text = fs.readFileSync(source, "utf8");
    if (/(?<!function )\bscratchApp\(|\bdist\/(esm|cjs|cli)\//.test(text)) return true;
    for (const [, name] of text.matchAll(/\bfrom "(\.[^"]+)\.js"/g)) {
      const helper = path.resolve(source, "..", `${name}.ts`);
      if (helper.startsWith(path.join(ROOT, "test")) && fs.existsSync(helper)) reached.add(helper);
    }
  }
  return false;
}

export function fastSuite(): Suite {
  const files = filesLike("test/{runtime,eslint-plugin/rules}/**/*.test.ts", `!${SLOW}`);
  // One process, since each would spend seconds on loading the SDKs.
  return {
    title: "Mocha: the fast tests",
    files: files.filter((file) => !needsBuild(file)),
    isParallel: false,
  };
}
