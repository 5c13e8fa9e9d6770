// Makes a plan's changes, and takes them back. Files are written on the disk, because the editor fails when it is
// asked to open many at once, and changes more when it saves. Only a file with unsaved changes is edited there.
import fs from "node:fs";
import path from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import {
  type Change,
  diskHolds,
  locate,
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
  /** Both throw if the editor refuses. */
  replace(text: string): Promise<void>;
  save(): Promise<void>;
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
  /** What was changed. */
  steps: Step[];
  /** The files that were changed only in the editor. */
  unsaved: string[];
  /** Why the rest were not changed. */
  failure?: Trouble;
}

export interface Undone {
  /** If there are any, nothing was changed. */
  obstacles: Trouble[];
  /** The files that are left as they were after the edit. */
  kept: Trouble[];
}

const evened = (text: string): string => text.replace(/\r\n?/g, "\n");

/** An editor with no unsaved changes may lag behind the disk, or have evened out the line ends. */
function holds(editor: Editor, file: string, text: string | undefined): boolean {
  const open = editor.openFileAt(file);
  if (open?.isDirty) return open.text === text;
  if (diskHolds(file, text)) return true;
  if (text === undefined || open?.text !== text || !fs.existsSync(file)) return false;
  return evened(new TextDecoder().decode(fs.readFileSync(file))) === evened(text);
}

function obstacleTo(editor: Editor, { file, before }: Step): string | undefined {
  return holds(editor, file, before) ? whyUnwritable(file) : CHANGED;
}

async function put(editor: Editor, step: Step): Promise<void> {
  const obstacle = obstacleTo(editor, step);
  if (obstacle) throw new Error(obstacle);
  const open = editor.openFileAt(step.file);
  if (open?.isDirty) await open.replace(step.text);
  else replaceFile(step.file, step.text);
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
      await put(editor, { file, before, text });
      made.steps.push({ file, before, text });
    } catch (error) {
      return { ...made, failure: { file, reason: (error as Error).message } };
    }
    if (editor.openFileAt(file)?.isDirty) made.unsaved.push(file);
  }
  return made;
}

async function restore(editor: Editor, step: Step): Promise<void> {
  if (!holds(editor, step.file, step.before)) await put(editor, reversed(step));
  // The disk may still have the edit, as after Ctrl+Z.
  const open = editor.openFileAt(step.file);
  if (open?.isDirty && diskHolds(step.file, step.text)) await open.save();
}

function reversed({ file, before, text }: Step): Step {
  return { file, before: text, text: before! };
}

/** An alias that leads nowhere is taken to mean the policy of the file's own package. */
function importsPolicy({ file, text }: Step, policy: string): boolean {
  return specifiersIn(text).some((specifier) => {
    const found = locate(specifier, file);
    if (found) return path.relative(found, policy) === "";
    return path.parse(specifier).name === POLICY_FILE && packageFolderOf(file) === packageFolderOf(policy);
  });
}

/** What the disk and the editor have of each file. */
async function textsOf(editor: Editor, files: string[]): Promise<Step[]> {
  const found: Step[] = [];
  for (const file of new Set(files)) {
    const saved = await fs.promises.readFile(file, "utf8").catch(() => "");
    const open = editor.openFileAt(file);
    found.push({ file, text: open?.isDirty ? `${saved}\n${open.text}` : saved });
  }
  return found;
}

function removePolicy(editor: Editor, { file, text }: Step, others: Step[]): void {
  if (!fs.existsSync(file)) return;
  if (editor.openFileAt(file)?.isDirty || !diskHolds(file, text)) throw new Error(CHANGED);
  const user = others.find((other) => importsPolicy(other, file));
  if (user) throw new Error(`${path.basename(user.file)} imports it`);
  fs.rmSync(file);
}

/**
 * All of the edits or none, since one file's may rely on another's. `sourceFiles` may have come to import a new
 * policy meanwhile.
 */
export async function takeBack(editor: Editor, steps: Step[], sourceFiles: string[]): Promise<Undone> {
  const obstacles = steps.flatMap((step) => {
    const isDue = step.before !== undefined && !holds(editor, step.file, step.before);
    const reason = isDue && obstacleTo(editor, reversed(step));
    return reason ? { file: step.file, reason } : [];
  });
  if (obstacles.length) return { obstacles, kept: [] };
  const kept: Trouble[] = [];
  let others: Step[] | undefined;
  // Backwards, so that the policies go last.
  for await (const step of oneByOne(editor, steps.toReversed())) {
    try {
      if (step.before === undefined) {
        others ??= await textsOf(editor, [...steps.map(({ file }) => file), ...sourceFiles]);
        removePolicy(editor, step, others);
      } else await restore(editor, step);
    } catch (error) {
      kept.push({ file: step.file, reason: (error as Error).message });
    }
  }
  return { obstacles, kept };
}
