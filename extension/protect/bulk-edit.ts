// Makes a plan's changes, and takes them back. A closed file is written on the disk, because the editor fails when
// it is asked to open many at once. Each open one gets an edit of its own, so that Ctrl+Z there undoes only that.
import fs from "node:fs";
import path from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import {
  type Change,
  diskHolds,
  packageFolderOf,
  POLICY_FILE,
  replaceFile,
  specifiersIn,
  whyUnwritable,
} from "../../eslint-plugin/standalone/index.js";

const CHANGED = "it has changed meanwhile";

/** A document of the editor, as it is at each moment. */
export interface OpenFile {
  readonly text: string;
  readonly isDirty: boolean;
  /** Throws if the editor refuses. */
  replace(text: string): Promise<void>;
  save(): Promise<unknown>;
}

export interface Editor {
  openFileAt(file: string): OpenFile | undefined;
  onFile(done: number, total: number): void;
}

/** A new file has no `before`. */
export type Step = Pick<Change, "file" | "before" | "text">;

export interface Trouble {
  file: string;
  reason: string;
}

export interface Made {
  /** What was changed. Each text is the one that the file was left with, after any format on save. */
  steps: Step[];
  /** The files that were changed only in the editor. */
  unsaved: string[];
  /** Why the rest were not changed. */
  failure?: Trouble;
}

/** An editor with no unsaved changes may lag behind the disk, or have evened out the line ends. */
function holds(editor: Editor, file: string, text: string | undefined): boolean {
  const open = editor.openFileAt(file);
  return (open !== undefined && open.text === text) || (!open?.isDirty && diskHolds(file, text));
}

/** Gives the text that the file is left with. A file that was saved is saved again, and no other is. */
async function put(editor: Editor, { file, before, text }: Step): Promise<string> {
  const obstacle = holds(editor, file, before) ? whyUnwritable(file) : CHANGED;
  if (obstacle) throw new Error(obstacle);
  const open = editor.openFileAt(file);
  if (!open || open.text !== before) {
    replaceFile(file, text);
    return text;
  }
  const wasSaved = !open.isDirty || diskHolds(file, before);
  await open.replace(text);
  if (wasSaved) await open.save();
  return open.text;
}

/** The extension goes on answering between the files. */
async function* oneByOne(editor: Editor, steps: Step[]): AsyncGenerator<Step> {
  for (const [index, step] of steps.entries()) {
    editor.onFile(index, steps.length);
    await nextTurn();
    yield step;
  }
}

/** New policies have to come first. It stops at a failure, so that no file imports one that is not there. */
export async function makeChanges(editor: Editor, changes: Step[]): Promise<Made> {
  const made: Made = { steps: [], unsaved: [] };
  const stale = changes.find(({ file, before }) => !holds(editor, file, before));
  if (stale) return { ...made, failure: { file: stale.file, reason: CHANGED } };
  for await (const { file, before, text } of oneByOne(editor, changes)) {
    try {
      made.steps.push({ file, before, text: await put(editor, { file, before, text }) });
    } catch (error) {
      return { ...made, failure: { file, reason: (error as Error).message } };
    }
    if (editor.openFileAt(file)?.isDirty) made.unsaved.push(file);
  }
  return made;
}

async function restore(editor: Editor, { file, before, text }: Step): Promise<void> {
  if (holds(editor, file, text) || !holds(editor, file, before))
    await put(editor, { file, before: text, text: before! });
  // Ctrl+Z has been quicker, but only in the editor.
  else if (diskHolds(file, text)) await editor.openFileAt(file)?.save();
}

/** An alias is taken to lead to the policy of the file's own package. */
function importsPolicy(file: string, text: string, policy: string): boolean {
  return specifiersIn(text)
    .filter((specifier) => path.parse(specifier).name === POLICY_FILE)
    .some((specifier) =>
      specifier.startsWith(".")
        ? path.relative(path.resolve(file, "..", specifier, ".."), path.dirname(policy)) === ""
        : packageFolderOf(file) === packageFolderOf(policy),
    );
}

/** What the disk and the editor have of each file, where that may import a policy. */
async function textsNamingPolicy(editor: Editor, files: string[]): Promise<Step[]> {
  const found: Step[] = [];
  for (const file of new Set(files)) {
    const saved = await fs.promises.readFile(file, "utf8").catch(() => "");
    const open = editor.openFileAt(file);
    const text = open?.isDirty ? `${saved}\n${open.text}` : saved;
    if (text.includes(POLICY_FILE)) found.push({ file, text });
  }
  return found;
}

function removePolicy(editor: Editor, { file, text }: Step, others: Step[]): void {
  if (!fs.existsSync(file)) return;
  if (editor.openFileAt(file)?.isDirty || !diskHolds(file, text)) throw new Error(CHANGED);
  const user = others.find((other) => importsPolicy(other.file, other.text, file));
  if (user) throw new Error(`${path.basename(user.file)} imports it`);
  fs.rmSync(file);
}

/** Gives the files that have to stay as they are. `sourceFiles` may have come to import a new policy meanwhile. */
export async function takeBack(editor: Editor, steps: Step[], sourceFiles: string[]): Promise<Trouble[]> {
  const kept: Trouble[] = [];
  let others: Step[] | undefined;
  // Backwards, so that the policies go last.
  for await (const step of oneByOne(editor, steps.toReversed())) {
    try {
      if (step.before === undefined) {
        others ??= await textsNamingPolicy(editor, [...steps.map(({ file }) => file), ...sourceFiles]);
        removePolicy(editor, step, others);
      } else await restore(editor, step);
    } catch (error) {
      kept.push({ file: step.file, reason: (error as Error).message });
    }
  }
  return kept;
}
