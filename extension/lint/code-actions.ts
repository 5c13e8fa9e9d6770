import * as vscode from "vscode";
import { offerRuntime } from "../install/install.js";
import { type Diagnostics, rangeOf } from "./diagnostics.js";
import type { Edit, Offer } from "./protocol.js";
import { SELECTOR } from "./requests.js";

const APPLY = "llmRecourse.applyFix";

export function rangeOfEdit(document: vscode.TextDocument, { range }: Edit): vscode.Range {
  return new vscode.Range(document.positionAt(range[0]), document.positionAt(range[1]));
}

/** An edit is made by a command, so that it can check that the text is still the one it was built for. */
function actionFor(
  document: vscode.TextDocument,
  offer: Offer,
  kind: vscode.CodeActionKind,
): vscode.CodeAction {
  const action = new vscode.CodeAction(offer.title, kind);
  action.command = { command: APPLY, title: offer.title, arguments: [document.uri, document.version, offer] };
  return action;
}

async function applyOffer(
  context: vscode.ExtensionContext,
  uri: vscode.Uri,
  version: number,
  offer: Offer,
): Promise<boolean> {
  const document = await vscode.workspace.openTextDocument(uri);
  if (document.version !== version) {
    void vscode.window.showInformationMessage(
      "The file has changed since this fix was offered. Ask for it again.",
    );
    return false;
  }
  const edit = new vscode.WorkspaceEdit();
  edit.set(
    uri,
    offer.edits.map((part) => vscode.TextEdit.replace(rangeOfEdit(document, part), part.text)),
  );
  const isApplied = await vscode.workspace.applyEdit(edit);
  if (isApplied) void offerRuntime(context, document);
  return isApplied;
}

export function registerCodeActions(
  context: vscode.ExtensionContext,
  diagnostics: Diagnostics,
): vscode.Disposable {
  const { QuickFix } = vscode.CodeActionKind;
  const provider: vscode.CodeActionProvider = {
    async provideCodeActions(document, selection) {
      const problems = await diagnostics.problemsOf(document);
      return problems
        .filter((problem) => rangeOf(problem).intersection(selection))
        .flatMap((problem) =>
          problem.offers.map((offer, index) =>
            Object.assign(actionFor(document, offer, QuickFix), {
              isPreferred: index === 0,
              diagnostics: [diagnostics.toDiagnostic(problem)],
            }),
          ),
        );
    },
  };
  return vscode.Disposable.from(
    vscode.languages.registerCodeActionsProvider(SELECTOR, provider, { providedCodeActionKinds: [QuickFix] }),
    vscode.commands.registerCommand(APPLY, (uri, version, offer) => applyOffer(context, uri, version, offer)),
  );
}
