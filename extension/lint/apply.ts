import * as vscode from "vscode";
import { type Edit, TAB_STOP } from "../../eslint-plugin/standalone/index.js";
import { offerRuntime } from "../install/install.js";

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

/** Makes each step's edits in turn, if the document is still at the version that they were built for. */
export async function applySteps(
  context: vscode.ExtensionContext,
  uri: vscode.Uri,
  version: number,
  steps: (readonly Edit[])[],
): Promise<boolean> {
  const document = await vscode.workspace.openTextDocument(uri);
  for (const [index, edits] of steps.entries()) {
    if (document.version !== version + index) {
      void vscode.window.showInformationMessage(
        "The file has changed since this fix was offered. Ask for it again.",
      );
      return false;
    }
    const edit = new vscode.WorkspaceEdit();
    edit.set(
      uri,
      edits.map((part) => toEditorEdit(document, part)),
    );
    if (!(await vscode.workspace.applyEdit(edit))) return false;
  }
  void vscode.commands.executeCommand("setContext", "llmRecourse.hasFixed", true);
  void offerRuntime(context, document);
  return true;
}
