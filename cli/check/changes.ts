import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { parsePatch } from "diff";
import {
  LINE_END,
  type Problem,
  projectFoldersAbove,
  SOURCE_ENDINGS,
} from "../../eslint-plugin/standalone/index.js";
import { isInside } from "../paths.js";
import type { Faulty } from "../project/scan.js";
import { UsageError } from "../usage-error.js";

const SOURCES = SOURCE_ENDINGS.map((ending) => `*.${ending}`);
/** The same patch, whatever the user's git config says. */
const PLAIN_DIFF = [
  "-c",
  "core.quotePath=false",
  "diff",
  "--unified=0",
  "--inter-hunk-context=0",
  "--find-renames",
  "--text",
  "--no-color",
  "--no-ext-diff",
  "--no-textconv",
  "--no-relative",
  "--src-prefix=a/",
  "--dst-prefix=b/",
];
/** Each of these would change what `SOURCES` match. */
const PLAIN_PATTERNS = { GIT_LITERAL_PATHSPECS: "0", GIT_GLOB_PATHSPECS: "0", GIT_NOGLOB_PATHSPECS: "0" };
const NOT_LISTED = "The changes could not be listed.";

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

/**
 * A path as the disk spells it, so that git's and the scan's can be compared. Node's own `realpathSync` keeps the
 * letter case and the short names that were typed.
 */
function realPath(place: string): string {
  try {
    return fs.realpathSync.native(place);
  } catch {
    // The scan says why it cannot be read.
    return path.resolve(place);
  }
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

/** Git's number for each of the linter's lines. Only JavaScript ends a line at a lone CR or at U+2028. */
function gitLinesOf(text: string): number[] {
  const lines = [1];
  for (const [end] of text.matchAll(LINE_END)) lines.push(lines.at(-1)! + (end.endsWith("\n") ? 1 : 0));
  return lines;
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
    const named = paths.map(realPath).filter((real) => fs.statSync(real).isFile());
    this.#roots = new Set(roots.map(realPath));
    for (const root of this.#roots) {
      this.#readDiff(root, baseOf(root, ref));
      this.#readUntracked(root, "--exclude-standard", "--", ...SOURCES);
      // A file that is named counts even if git ignores it.
      const literals = named.filter((file) => isInside(root, file)).map((file) => `:(literal)${file}`);
      if (literals.length) this.#readUntracked(root, "--", ...literals);
    }
  }

  /** The submodules and other nested repositories that hold any of `files`. The ref means nothing in them. */
  otherRepositories(files: string[]): string[] {
    const roots = new Set(files.flatMap((file) => projectFoldersAbove(file).at(-1) ?? []));
    return [...roots].filter((root) => !this.#roots.has(realPath(root)));
  }

  hasFile(file: string): boolean {
    return this.#ranges.has(realPath(file));
  }

  /** Those of a file's problems that are on a changed line. */
  problemsIn({ request, problems }: Faulty): Problem[] {
    const ranges = this.#ranges.get(realPath(request.file)) ?? [];
    const gitLines = gitLinesOf(request.text);
    return problems.filter(({ start, end }) =>
      ranges.some(([first, last]) => first <= gitLines[end.line]! && gitLines[start.line]! <= last),
    );
  }

  #readDiff(root: string, base: string): void {
    const diff = git(root, [...PLAIN_DIFF, base, "--", ...SOURCES], NOT_LISTED);
    for (const { newFileName, hunks } of parsePatch(diff)) {
      const ranges = hunks
        .filter(({ newLines }) => newLines > 0)
        .map(({ newStart, newLines }): LineRange => [newStart, newStart + newLines - 1]);
      if (ranges.length) this.#ranges.set(path.join(root, newFileName!.slice("b/".length)), ranges);
    }
  }

  #readUntracked(root: string, ...selection: string[]): void {
    const names = git(root, ["ls-files", "-z", "--others", ...selection], NOT_LISTED).split("\0");
    for (const name of names.filter(Boolean)) this.#ranges.set(path.join(root, name), [[1, Infinity]]);
  }
}
