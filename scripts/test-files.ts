// Which test files there are, and what each needs before it can run.
import fs from "node:fs";
import path from "node:path";
import { globbySync } from "globby";
import { ROOT } from "./tools.js";

export interface Suite {
  title: string;
  files: string[];
  /** How many of its files may run at a time. */
  jobs: number;
  needs?: "package" | "editor";
  flags?: string[];
}

const filesLike = (...patterns: string[]): string[] => globbySync(patterns, { cwd: ROOT }).sort();

/** These try other people's tools, at length, so only `npm run test:release` runs them. */
export const RELEASE_TESTS: string[] = ["test/package/managers.test.ts", "test/package/next-chat.test.ts"];

/** The files that take seconds each: they wait in real time, start Redis or git, or simulate hours of traffic. */
const SLOW =
  "test/runtime/**/{*redis*,earlier-releases,fallback-fields,fallback-history,fallback-matrix,fallback-threads,middleware,release,routes,under-sdk,vendors}.test.ts";

/** The files that take longest, in falling order for each suite of a full run. */
export const LONGEST: string[] = [
  "drill/agreement",
  "drill/lines",
  "drill/command",
  "package/install",
  "extension/advice-replay",
  "eslint-plugin/fixes/differential",
  "eslint-plugin/frameworks/edits",
  "package/workerd",
  "package/start",
  "cli/fix-fallback",
  "report/advice",
  "editor/ui/large",
  "editor/ui/panel",
  "editor/ui/watch",
  "editor/ui/install",
  "editor/ui/first-steps",
].map((name) => `test/${name}.test.ts`);

/** So that the jobs end together. */
function longestFirst(files: string[]): string[] {
  return [...new Set([...LONGEST.filter((file) => files.includes(file)), ...files])];
}

const editorSuite = (): Suite => ({
  title: "Editor: browser-driven",
  files: longestFirst(filesLike("test/editor/ui/*.test.ts")),
  jobs: 2,
  needs: "editor",
  flags: ["--timeout=180000", "--reporter=spec"],
});

export function allSuites(): Suite[] {
  return [
    {
      title: "Mocha",
      files: filesLike("test/{runtime,eslint-plugin,report,cli,drill,extension,docs,tooling}/**/*.test.ts"),
      jobs: 2,
    },
    {
      title: "Mocha: the package",
      files: filesLike("test/package/*.test.ts"),
      jobs: 2,
      needs: "package",
    },
    editorSuite(),
  ];
}

/** The files of `npm test`, by how they use the machine. */
export function fullRun(): Record<"redis" | "runtime" | "drill" | "rest" | "editor", Suite> {
  const editor = editorSuite();
  const left = new Set(allSuites().flatMap(({ files }) => files));
  for (const file of [...RELEASE_TESTS, ...editor.files]) left.delete(file);
  const take = (title: string, pattern: RegExp, jobs: number): Suite => {
    const files = [...left].filter((file) => pattern.test(file));
    for (const file of files) left.delete(file);
    return { title: `Mocha: ${title}`, files: longestFirst(files), jobs };
  };
  return {
    // These two mostly wait, so one process is enough for each.
    redis: take("Redis", /^test\/runtime\/(redis|earlier-releases)\./, 1),
    runtime: take("the runtime", /^test\/runtime\//, 1),
    drill: take("the drill", /^test\/drill\//, 2),
    // One more than a small machine has cores, since some of these wait too.
    rest: take("the rest", /./, 3),
    editor,
  };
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
    jobs: 1,
  };
}
