import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { foldersAbove, manifestIn } from "../analysis/files/manifests.js";
import { applyEdits, type Edit } from "../fixes/edit.js";
import type { Formatted, NewText } from "./requests.js";
import { byWords, editsBetween } from "./text-diff.js";

const TIMEOUT_MS = 20_000;
const MAX_OUTPUT_BYTES = 20_000_000;

type Formatter = (text: string) => Promise<string>;

function declaresPrettier(folder: string): boolean {
  const manifest = manifestIn(folder);
  return Boolean(manifest?.devDependencies?.prettier ?? manifest?.dependencies?.prettier);
}

/** The project's own Prettier, as a process: so it finds its config, its ignore file and its plugins by itself. */
function formatterFor(file: string): Formatter | undefined {
  const cwd = foldersAbove(file).find(declaresPrettier);
  const installed = foldersAbove(file)
    .map((folder) => path.join(folder, "node_modules", "prettier"))
    .find((folder) => fs.existsSync(folder));
  const bin = installed && manifestIn(installed)?.bin;
  if (!cwd || !bin) return undefined;
  const script = path.join(installed, bin.prettier ?? bin);
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: "1", NO_COLOR: "1" };
  return async (text) => {
    const options = { cwd, env, timeout: TIMEOUT_MS, maxBuffer: MAX_OUTPUT_BYTES };
    const running = promisify(execFile)(process.execPath, [script, "--stdin-filepath", file], options);
    // If it exits before it has read the text, its own error says why.
    running.child.stdin!.on("error", () => {}).end(text);
    return (await running).stdout;
  };
}

function touches({ range: [start, end] }: Edit, changed: Edit[]): boolean {
  return changed.some(({ range }) =>
    start === end ? range[0] <= start && start < range[1] : start < range[1] && range[0] < end,
  );
}

/** `after`, with the lines in which it differs from `before` formatted. Without Prettier it is as it was. */
async function formatChanges(file: string, before: string, after: string): Promise<string> {
  const format = before === after ? undefined : formatterFor(file);
  if (!format) return after;
  const [formattedBefore, formatted] = await Promise.all([before && format(before), format(after)]);
  if (formattedBefore === before) return formatted;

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

/** A Prettier that fails costs the layout, and not the edits. */
export async function format({ file, text, before = "" }: NewText): Promise<Formatted> {
  try {
    return { text: await formatChanges(file, before, text) };
  } catch (error) {
    const { stderr, message } = error as Error & { stderr?: string };
    return { text, formatError: (stderr || message).trim().split("\n")[0] };
  }
}
