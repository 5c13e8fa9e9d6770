import * as vscode from "vscode";
import {
  isAutomatic,
  labelOf,
  type LintResult,
  type Refactoring,
} from "../../eslint-plugin/standalone/index.js";
import { applySteps } from "./apply.js";
import { type Diagnostics, rangeOf } from "./diagnostics.js";
import { requestOf, SELECTOR } from "./requests.js";

const APPLY = "llmRecourse.applyFix";
const { QuickFix, RefactorRewrite } = vscode.CodeActionKind;

/** An edit is made by a command, so that it can check that the text is still the one it was built for. */
function actionFor(
  { uri }: vscode.TextDocument,
  version: number,
  { title, steps }: Refactoring,
  kind: vscode.CodeActionKind,
): vscode.CodeAction {
  const action = new vscode.CodeAction(title, kind);
  action.command = { command: APPLY, title, arguments: [uri, version, steps] };
  return action;
}

export function registerCodeActions(
  context: vscode.ExtensionContext,
  diagnostics: Diagnostics,
): vscode.Disposable {
  function quickFixes(
    document: vscode.TextDocument,
    version: number,
    { problems }: LintResult,
    selection: vscode.Range,
  ): vscode.CodeAction[] {
    const actions = new Map<string, vscode.CodeAction>();
    for (const problem of diagnostics.unclaimed(document.uri, problems)) {
      if (!rangeOf(problem).intersection(selection)) continue;
      problem.offers.forEach((offer, index) => {
        const { edits } = offer;
        const title = labelOf(offer);
        // Several findings on one loop offer the same replacement.
        const key = JSON.stringify(edits);
        const action = actions.get(key) ?? actionFor(document, version, { title, steps: [edits] }, QuickFix);
        action.isPreferred ||= index === 0 && isAutomatic(offer);
        action.diagnostics = [...(action.diagnostics ?? []), diagnostics.toDiagnostic(problem)];
        actions.set(key, action);
      });
    }
    return [...actions.values()];
  }

  const provider: vscode.CodeActionProvider = {
    async provideCodeActions(document, selection, { only }, token) {
      const { version } = document;
      const result = await diagnostics.resultOf(document);
      const offset = document.offsetAt(selection.start);
      const isWanted = (): boolean => !token.isCancellationRequested && document.version === version;
      const canRefactor =
        (!only || only.intersects(RefactorRewrite)) &&
        result.spots.some(([start, end]) => start <= offset && offset <= end);
      const refactorings = canRefactor
        ? await diagnostics.worker.ask("refactorings", () =>
            isWanted() ? { ...requestOf(document), offset } : undefined,
          )
        : [];
      return [
        ...quickFixes(document, version, result, selection),
        ...(refactorings ?? []).map((refactoring) =>
          actionFor(document, version, refactoring, RefactorRewrite),
        ),
      ];
    },
  };
  return vscode.Disposable.from(
    vscode.languages.registerCodeActionsProvider(SELECTOR, provider, {
      providedCodeActionKinds: [QuickFix, RefactorRewrite],
    }),
    vscode.commands.registerCommand(APPLY, (uri, version, steps) => applySteps(context, uri, version, steps)),
  );
}
