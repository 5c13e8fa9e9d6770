import * as vscode from "vscode";
import { editsBetween } from "../../eslint-plugin/standalone/index.js";
import { rangeOfEdit } from "../lint/apply.js";
import { openDocumentAt } from "../lint/requests.js";
import type { WorkerClient } from "../lint/worker-client.js";
import { workspaceFiles } from "../workspace/files.js";
import { withProgress } from "../workspace/progress.js";
import { type Editor, type Made, makeChanges, type OpenFile, type Step, takeBack } from "./bulk-edit.js";
import { reportUndo } from "./result.js";

/** An untitled document has no file of its own. */
type UriOf = (file: string) => vscode.Uri;

/** A bulk edit that has been made, wholly or in part. */
export interface Done extends Made {
  undo(): Promise<void>;
}

function openFileOf(document: vscode.TextDocument): OpenFile {
  return {
    get text() {
      return document.getText();
    },
    get isDirty() {
      return document.isDirty;
    },
    async replace(text) {
      const edit = new vscode.WorkspaceEdit();
      for (const part of editsBetween(document.getText(), text))
        edit.replace(document.uri, rangeOfEdit(document, part), part.text);
      if (!(await vscode.workspace.applyEdit(edit))) throw new Error("the editor has refused the edit");
    },
    async save() {
      if (!(await document.save())) throw new Error("the editor could not save it");
    },
  };
}

/** There is no Cancel, which would leave half of the files changed. */
function inEditor<T>(title: string, uriOf: UriOf, work: (editor: Editor) => Promise<T>): Promise<T> {
  const openFileAt = (file: string): OpenFile | undefined => {
    const document = openDocumentAt(uriOf(file));
    return document && openFileOf(document);
  };
  return withProgress({ title, cancellable: false }, ({ count }) => work({ openFileAt, onFile: count }));
}

/** The bulk edits of this window that can still be undone. */
export class History {
  readonly #undoable = new Set<Done>();
  #last: Promise<unknown> = Promise.resolve();

  constructor(
    readonly worker: WorkerClient,
    readonly output: vscode.LogOutputChannel,
  ) {}

  /** Edits take turns, or an Undo could delete a policy that a plan under way is about to import. */
  inTurn<T>(work: () => PromiseLike<T>): Promise<T> {
    const result = this.#last.then(work);
    this.#last = result.catch(() => {});
    return result;
  }

  async make(changes: Step[], uriOf: UriOf): Promise<Done> {
    const made = await inEditor("Writing the edits", uriOf, (editor) => makeChanges(editor, changes));
    const done: Done = { ...made, undo: () => this.inTurn(() => this.#undo(done, uriOf)) };
    if (made.steps.length) this.#undoable.add(done);
    return done;
  }

  async undoLast(): Promise<void> {
    await this.#last;
    const last = [...this.#undoable].at(-1);
    if (last) await last.undo();
    else void vscode.window.showInformationMessage("There is no bulk edit to undo in this window.");
  }

  async #undo(done: Done, uriOf: UriOf): Promise<void> {
    const undone = await inEditor("Undoing the edits", uriOf, async (editor) => {
      const files = (await workspaceFiles(this.worker)).map(({ fsPath }) => fsPath);
      return takeBack(editor, done.steps, files);
    });
    if (!undone.obstacles.length) this.#undoable.delete(done);
    reportUndo(this.output, done.steps.length, undone);
  }
}
