import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { parsePatch } from "diff";
import { type LintRequest, type Problem, projectFoldersAbove } from "../../eslint-plugin/standalone/index.js";
import { isInside } from "../paths.js";
import { UsageError } from "../usage-error.js";

const SOURCES = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro"].map(
  (ending) => `*.${ending}`,
);
/** The same patch, whatever the user's git config says. */
const PLAIN_DIFF = [
  ...[
    "-c",
    "core.quotePath=false",
    "diff",
    "--unified=0",
    "--inter-hunk-context=0",
    "--find-renames",
    "--text",
  ],
  ...["--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--src-prefix=a/", "--dst-prefix=b/"],
];
/** Each of these would change what `SOURCES` match. */
const PLAIN_PATTERNS = { GIT_LITERAL_PATHSPECS: "0", GIT_GLOB_PATHSPECS: "0", GIT_NOGLOB_PATHSPECS: "0" };

/** Both count from 1, and are included. */
type LineRange = [first: number, last: number];

function git(cwd: string, args: string[], failure: string): string {
  const { status, stdout, stderr, error } = spawnSync("git", args, {
    cwd,
    env: { ...process.env, ...PLAIN_PATTERNS },
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  if (error) throw new UsageError(`--since needs git, which could not be run: ${error.message}`);
  if (status !== 0)
    throw new UsageError([failure, stderr.trim().split("\n")[0]].filter(Boolean).join(" git says: "));
  return stdout;
}

/** Where this branch left `ref`, so that what has happened on `ref` since is no change of ours. */
function baseOf(root: string, ref: string): string {
  const commit = git(
    root,
    ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`],
    `"${ref}" is no commit or branch in ${root}. In CI, it may have to be fetched first.`,
  );
  const failure = `"${ref}" has no commit in common with HEAD. In CI, fetch the whole history.`;
  return git(root, ["merge-base", commit.trim(), "HEAD"], failure).trim();
}

/** Git's number for a line that the linter counts from 0. Only JavaScript ends a line at a lone CR or at U+2028. */
function gitLineOf(text: string, line: number): number {
  const ends = text.match(/\r\n|[\r\n\u2028\u2029]/g) ?? [];
  return ends.slice(0, line).filter((end) => end.endsWith("\n")).length + 1;
}

/** The lines that differ from a commit, committed or not, in the repositories that hold some paths. */
export class Changes {
  readonly #ranges = new Map<string, LineRange[]>();
  readonly #roots: Set<string>;

  constructor(paths: string[], ref: string) {
    const folders = new Set(
      paths.map((given) => (fs.statSync(given).isDirectory() ? given : path.dirname(given))),
    );
    const roots = [...folders].map((folder) =>
      git(
        folder,
        ["rev-parse", "--show-toplevel"],
        `--since needs a git repository, and ${path.resolve(folder)} is in none.`,
      ).trim(),
    );
    const named = paths.map((given) => fs.realpathSync(given)).filter((real) => fs.statSync(real).isFile());
    this.#roots = new Set(roots.map((root) => path.resolve(root)));
    for (const root of this.#roots)
      this.#read(
        root,
        baseOf(root, ref),
        named.filter((file) => isInside(root, file)),
      );
  }

  /** The submodules and other nested repositories that hold any of `files`. The ref means nothing in them. */
  otherRepositories(files: string[]): string[] {
    const roots = new Set(files.flatMap((file) => projectFoldersAbove(file).at(-1) ?? []));
    return [...roots].filter((root) => !this.#roots.has(root));
  }

  hasFile(file: string): boolean {
    return Boolean(this.#ranges.get(file)?.length);
  }

  hasProblem({ file, text }: LintRequest, problem: Problem): boolean {
    const start = gitLineOf(text, problem.start.line);
    const end = gitLineOf(text, problem.end.line);
    return (this.#ranges.get(file) ?? []).some(([first, last]) => first <= end && start <= last);
  }

  #read(root: string, base: string, named: string[]): void {
    const failure = "The changes could not be listed.";
    for (const { newFileName, hunks } of parsePatch(
      git(root, [...PLAIN_DIFF, base, "--", ...SOURCES], failure),
    )) {
      const ranges = hunks
        .filter(({ newLines }) => newLines > 0)
        .map(({ newStart, newLines }): LineRange => [newStart, newStart + newLines - 1]);
      if (ranges.length) this.#ranges.set(path.join(root, newFileName!.slice("b/".length)), ranges);
    }
    const untracked = (...args: string[]): string[] =>
      git(root, ["ls-files", "-z", "--others", ...args], failure)
        .split("\0")
        .filter(Boolean);
    const names = untracked("--exclude-standard", "--", ...SOURCES);
    // A file that is named counts even if git ignores it.
    if (named.length) names.push(...untracked("--", ...named.map((file) => `:(literal)${file}`)));
    for (const name of names) this.#ranges.set(path.join(root, name), [[1, Infinity]]);
  }
}
