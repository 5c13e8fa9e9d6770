import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { parsePatch } from "diff";
import type { Problem } from "../../eslint-plugin/standalone/index.js";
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

/** Both count from 1, and are included. */
type LineRange = [first: number, last: number];

function git(cwd: string, args: string[], failure: string): string {
  const { status, stdout, stderr, error } = spawnSync("git", args, {
    cwd,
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

/** The lines that differ from a commit, committed or not, in the repositories that hold some paths. */
export class Changes {
  readonly #ranges = new Map<string, LineRange[]>();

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
    for (const root of new Set(roots)) this.#read(root, baseOf(root, ref));
  }

  hasFile(file: string): boolean {
    return Boolean(this.#ranges.get(file)?.length);
  }

  hasProblem(file: string, { start, end }: Problem): boolean {
    return (this.#ranges.get(file) ?? []).some(
      ([first, last]) => first <= end.line + 1 && start.line + 1 <= last,
    );
  }

  #read(root: string, base: string): void {
    const failure = "The changes could not be listed.";
    for (const { newFileName, hunks } of parsePatch(
      git(root, [...PLAIN_DIFF, base, "--", ...SOURCES], failure),
    )) {
      const ranges = hunks
        .filter(({ newLines }) => newLines > 0)
        .map(({ newStart, newLines }): LineRange => [newStart, newStart + newLines - 1]);
      if (ranges.length) this.#ranges.set(path.join(root, newFileName!.slice("b/".length)), ranges);
    }
    const untracked = git(
      root,
      ["ls-files", "-z", "--others", "--exclude-standard", "--", ...SOURCES],
      failure,
    );
    for (const name of untracked.split("\0").filter(Boolean))
      this.#ranges.set(path.join(root, name), [[1, Infinity]]);
  }
}
