import * as vscode from "vscode";
import {
  isAutomatic,
  labelOf,
  type LintRequest,
  type Problem,
} from "../../eslint-plugin/standalone/index.js";
import { actionFor, applyFix } from "./apply.js";
import { type Diagnostics, rangeOf } from "./diagnostics.js";
import { requestOf, SELECTOR } from "./requests.js";

const DISABLE = "llmRecourse.disableForLine";
const { QuickFix, RefactorRewrite } = vscode.CodeActionKind;

export function registerCodeActions(diagnostics: Diagnostics): vscode.Disposable {
  const { worker } = diagnostics;

  function quickFixes(uri: vscode.Uri, text: string, problems: Problem[]): vscode.CodeAction[] {
    const actions = new Map<string, vscode.CodeAction>();
    for (const problem of problems) {
      problem.offers.forEach((offer, index) => {
        const { edits, elsewhere } = offer;
        // Several findings on one loop offer the same replacement.
        const key = JSON.stringify([edits, elsewhere?.map((part) => part.edits)]);
        const where = elsewhere ? `, in ${vscode.workspace.asRelativePath(elsewhere[0]!.file)}` : "";
        const action =
          actions.get(key) ??
          actionFor(labelOf({ ...offer, title: offer.title + where }), QuickFix, {
            uri,
            text,
            edits,
            elsewhere,
          });
        action.isPreferred ||= index === 0 && isAutomatic(offer);
        action.diagnostics = [...(action.diagnostics ?? []), diagnostics.toDiagnostic(problem)];
        actions.set(key, action);
      });
    }
    return [...actions.values()];
  }

  function disabling(uri: vscode.Uri, request: LintRequest, problem: Problem): vscode.CodeAction {
    const { rule, start } = problem;
    const title = `Disable for this line: ${rule}`;
    const action = new vscode.CodeAction(title, QuickFix);
    action.diagnostics = [diagnostics.toDiagnostic(problem)];
    action.command = { command: DISABLE, title, arguments: [uri, { ...request, rule, start }] };
    return action;
  }

  async function disable(
    uri: vscode.Uri,
    request: LintRequest & Pick<Problem, "rule" | "start">,
  ): Promise<boolean> {
    const edit = await worker.ask("disableEdit", () => request);
    return edit !== undefined && applyFix({ uri, text: request.text, edits: [edit] });
  }

  const provider: vscode.CodeActionProvider = {
    async provideCodeActions(document, selection, { only }, token) {
      const { uri, version } = document;
      const request = requestOf(document);
      const { text } = request;
      const { problems, spots } = await diagnostics.resultOf(document);
      const offset = document.offsetAt(selection.start);
      const isWanted = (): boolean => !token.isCancellationRequested && document.version === version;
      const canRefactor =
        (!only || only.intersects(RefactorRewrite)) &&
        spots.some(([start, end]) => start <= offset && offset <= end);
      const refactorings = canRefactor
        ? await worker.ask("refactorings", () => (isWanted() ? { ...request, offset } : undefined))
        : [];
      const here = diagnostics
        .unclaimed(uri, problems)
        .filter((problem) => rangeOf(problem).intersection(selection));
      const oneForEachRule = new Map(here.map((problem) => [problem.rule, problem]));
      return [
        ...quickFixes(uri, text, here),
        ...[...oneForEachRule.values()].map((problem) => disabling(uri, request, problem)),
        ...(refactorings ?? []).map(({ title, edits }) =>
          actionFor(title, RefactorRewrite, { uri, text, edits }),
        ),
      ];
    },
  };
  return vscode.Disposable.from(
    vscode.languages.registerCodeActionsProvider(SELECTOR, provider, {
      providedCodeActionKinds: [QuickFix, RefactorRewrite],
    }),
    vscode.commands.registerCommand(DISABLE, disable),
  );
}
