import fs from "node:fs";
import path from "node:path";
import { foldersAbove, manifestIn } from "../analysis/files/manifests.js";
import { applyEdits, type Edit } from "../fixes/edit.js";
import { PrettierProcess } from "./prettier-process.js";
import type { Formatted, NewText } from "./requests.js";
import { byWords, editsBetween } from "./text-diff.js";

type Formatter = (text: string) => Promise<string>;

function declaresPrettier(folder: string): boolean {
  const manifest = manifestIn(folder);
  return Boolean(manifest?.devDependencies?.prettier ?? manifest?.dependencies?.prettier);
}

function touches({ range: [start, end] }: Edit, changed: Edit[]): boolean {
  return changed.some(({ range }) =>
    start === end ? range[0] <= start && start < range[1] : start < range[1] && range[0] < end,
  );
}

/** `after`, with the lines in which it differs from `before` formatted. */
async function formatChanges(format: Formatter, before: string, after: string): Promise<string> {
  const formatted = await format(after);
  if (formatted === after || !before || (await format(before)) === before) return formatted;

  // The file was not formatted, and the rest of it is not ours to change.
  const newline = /\r?\n/.exec(after)?.[0] ?? "\n";
  const changed = editsBetween(after, before);
  const isWanted = (edit: Edit): boolean => touches(edit, changed);
  const wanted = editsBetween(after, formatted.replace(/\r?\n/g, newline))
    .filter(isWanted)
    .flatMap((edit) => byWords(after, edit))
    .filter(isWanted);
  const partly = applyEdits(after, wanted);
  // Half of a change of Prettier's, such as one bracket of a pair, would be another program.
  const isSameProgram = await format(partly).then(
    (text) => text === formatted,
    () => false,
  );
  return isSameProgram ? partly : after;
}

/** The projects' own Prettiers, for one bulk edit. */
export class Formatters {
  #running: { cwd: string; prettier: PrettierProcess } | undefined;

  /** A Prettier that fails costs the layout, and not the edits. */
  async format({ file, text, before = "" }: NewText): Promise<Formatted> {
    const prettier = before === text ? undefined : this.#prettierFor(file);
    if (!prettier) return { text };
    try {
      return { text: await formatChanges((code) => prettier.format(file, code), before, text) };
    } catch (error) {
      return { text, formatError: (error as Error).message.trim().split("\n")[0] };
    }
  }

  end(): void {
    this.#running?.prettier.end();
  }

  /** Files come folder by folder, so one process at a time is enough. */
  #prettierFor(file: string): PrettierProcess | undefined {
    const cwd = foldersAbove(file).find(declaresPrettier);
    const installed = foldersAbove(file)
      .map((folder) => path.join(folder, "node_modules", "prettier"))
      .find((folder) => fs.existsSync(folder));
    if (!cwd || !installed) return undefined;
    if (this.#running?.cwd !== cwd) {
      this.end();
      this.#running = { cwd, prettier: new PrettierProcess(installed, cwd) };
    }
    return this.#running.prettier;
  }
}
