import * as vscode from "vscode";
import { applyEdits, type Edit, type Offer, TAB_STOP } from "../../eslint-plugin/standalone/index.js";
import { offerRuntime } from "../install/install.js";

const APPLY = "llmRecourse.applyFix";

/** Edits to a file, and the text that they were built for. */
export interface Fix {
  uri: vscode.Uri;
  text: string;
  edits: readonly Edit[];
  elsewhere?: Offer["elsewhere"];
}

export function rangeOfEdit(document: vscode.TextDocument, { range }: Edit): vscode.Range {
  return new vscode.Range(document.positionAt(range[0]), document.positionAt(range[1]));
}

/** The user's own `$` and `}` stay text. */
function snippetOf(text: string): vscode.SnippetString {
  const snippet = new vscode.SnippetString();
  text
    .split(TAB_STOP)
    .forEach((part, index) => (index % 2 ? snippet.appendPlaceholder(part) : snippet.appendText(part)));
  return snippet;
}

function toEditorEdit(document: vscode.TextDocument, edit: Edit): vscode.TextEdit | vscode.SnippetTextEdit {
  const range = rangeOfEdit(document, edit);
  if (!edit.text.includes(TAB_STOP)) return vscode.TextEdit.replace(range, edit.text);
  return Object.assign(vscode.SnippetTextEdit.replace(range, snippetOf(edit.text)), { keepWhitespace: true });
}

function partsOf({ elsewhere = [], ...here }: Fix): Fix[] {
  const others = elsewhere.map((part) => ({ ...part, uri: vscode.Uri.file(part.file) }));
  return [here, ...others].filter(({ edits }) => edits.length);
}

/** Makes the edits as one step, if each text is still the one that they were built for. */
export async function applyFix(fix: Fix): Promise<boolean> {
  const edit = new vscode.WorkspaceEdit();
  for (const { uri, text, edits } of partsOf(fix)) {
    const document = await vscode.workspace.openTextDocument(uri);
    if (vscode.window.activeTextEditor?.document !== document) await vscode.window.showTextDocument(document);
    if (document.getText() !== text) {
      void vscode.window.showInformationMessage(
        uri === fix.uri
          ? "The file has changed since this fix was offered. Ask for it again."
          : "This fix was made for the saved file. Save it, and ask for the fix again.",
      );
      return false;
    }
    edit.set(
      uri,
      edits.map((part) => toEditorEdit(document, part)),
    );
  }
  return vscode.workspace.applyEdit(edit);
}

/** An edit is made by a command, so that it can check the text first. */
export function actionFor(title: string, kind: vscode.CodeActionKind, fix: Fix): vscode.CodeAction {
  const action = new vscode.CodeAction(title, kind);
  action.command = { command: APPLY, title, arguments: [fix] };
  return action;
}

export function registerApplyCommand(context: vscode.ExtensionContext): vscode.Disposable {
  return vscode.commands.registerCommand(APPLY, async (fix: Fix) => {
    if (!(await applyFix(fix))) return false;
    void vscode.commands.executeCommand("setContext", "llmRecourse.hasFixed", true);
    const edited = partsOf(fix).map(({ uri, text, edits }) => ({ uri, text: applyEdits(text, edits) }));
    offerRuntime(context, edited);
    return true;
  });
}
