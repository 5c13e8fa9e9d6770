import * as vscode from "vscode";
import { labelOf } from "../../eslint-plugin/standalone/index.js";
import { type Advised, adviceIdOf, hasEdit } from "../calls/advised.js";
import { actionFor } from "../lint/apply.js";
import type { Diagnostics } from "../lint/diagnostics.js";
import { SELECTOR } from "../lint/requests.js";
import type { Calls } from "./calls.js";
import { offerRemedy } from "./remedy.js";
import { goTo } from "./reveal.js";

const SOURCE = "llm-recourse advice";
const { QuickFix } = vscode.CodeActionKind;
const QUIET_MS = 3000;

function toDiagnostic(document: vscode.TextDocument, { advice, place }: Advised): vscode.Diagnostic {
  const start = new vscode.Position(place.line, place.character);
  // The receiver too, as in `llm.run`.
  const range = document.getWordRangeAtPosition(start, /[\w$.#]+/) ?? new vscode.Range(start, start);
  const message = `${advice.evidence} ${advice.remedy}`;
  const diagnostic = new vscode.Diagnostic(range, message, vscode.DiagnosticSeverity.Information);
  return Object.assign(diagnostic, { source: SOURCE, code: advice.kind });
}

function actionsFor({ file, text, offers, takesFallbackModel, place }: Advised): vscode.CodeAction[] {
  const uri = vscode.Uri.file(file);
  const elsewhere = file === place.file ? "" : ` in ${vscode.workspace.asRelativePath(uri)}`;
  const title = "Advised: Add a Fallback Model";
  const command = { title, command: "llmRecourse.addFallback" };
  return [
    ...(takesFallbackModel ? [Object.assign(new vscode.CodeAction(title, QuickFix), { command })] : []),
    ...offers.map((offer) =>
      actionFor(`Advised: ${labelOf(offer)}${elsewhere}`, QuickFix, { uri, text, edits: offer.edits }),
    ),
  ];
}

function marksOf(diagnostics: readonly vscode.Diagnostic[] = []): string {
  return JSON.stringify(diagnostics.map(({ code, range }) => [code, range]));
}

/** Shows the log's advice on the lines of its calls in open files, until the code follows it, with quick-fixes. */
export class AdviceOnLines implements vscode.CodeActionProvider, vscode.Disposable {
  readonly #collection = vscode.languages.createDiagnosticCollection(SOURCE);
  readonly #subscriptions: vscode.Disposable;
  #quiet: NodeJS.Timeout | undefined;

  constructor(
    readonly calls: Calls,
    readonly diagnostics: Diagnostics,
  ) {
    this.#subscriptions = vscode.Disposable.from(
      this.#collection,
      calls.onChange(() => this.#showAll()),
      vscode.workspace.onDidOpenTextDocument(() => this.#showAll()),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.#collection.delete(uri)),
      vscode.languages.registerCodeActionsProvider(SELECTOR, this, { providedCodeActionKinds: [QuickFix] }),
    );
  }

  async provideCodeActions(
    document: vscode.TextDocument,
    selection: vscode.Range,
  ): Promise<vscode.CodeAction[]> {
    if (!this.#collection.get(document.uri)?.length) return [];
    if (!this.#adviceIn(document)) await this.calls.update();
    const here = this.#adviceIn(document)?.filter(({ place }) => place.line === selection.start.line) ?? [];
    return here.flatMap((advised) =>
      actionsFor(advised).map((action) =>
        Object.assign(action, { diagnostics: [toDiagnostic(document, advised)] }),
      ),
    );
  }

  /** For the panel: goes to the call, and offers the edits of this one piece of advice. */
  async offerFix(call: string, adviceId: string): Promise<unknown> {
    await this.calls.update();
    const advised = this.calls.advised.find(
      (one) => one.call === call && hasEdit(one) && adviceIdOf(one.advice) === adviceId,
    );
    if (!advised)
      return void vscode.window.showInformationMessage(
        "The code or the log has changed, and this edit no longer fits.",
      );
    if (advised.isBare) return offerRemedy(this.diagnostics, advised.place);
    await goTo(advised.place.file, advised.place);
    const choice = await vscode.window.showQuickPick(
      actionsFor(advised).map(({ title, command }) => ({ label: title, command: command! })),
      { placeHolder: advised.advice.evidence },
    );
    return (
      choice && vscode.commands.executeCommand(choice.command.command, ...(choice.command.arguments ?? []))
    );
  }

  dispose(): void {
    clearTimeout(this.#quiet);
    this.#subscriptions.dispose();
  }

  /** Absent while the advice is on an earlier text. Calls that share their options share an edit too. */
  #adviceIn(document: vscode.TextDocument): Advised[] | undefined {
    const here = this.calls.advised.filter(({ place }) => place.file === document.uri.fsPath);
    if (here.some(({ place }) => place.text !== document.getText())) return undefined;
    const open = here.filter(({ isFollowed, isBare }) => !isFollowed && !isBare);
    const keyOf = ({ place, advice }: Advised): string =>
      `${place.index} ${advice.isManual ? advice.evidence : adviceIdOf(advice)}`;
    return [...new Map(open.map((one) => [keyOf(one), one])).values()];
  }

  /** Setting diagnostics cancels a request for quick-fixes, so new figures alone wait until the log is quiet. */
  #showAll(isQuiet: boolean = false): void {
    clearTimeout(this.#quiet);
    for (const document of vscode.workspace.textDocuments) {
      const advice = document.uri.scheme === "file" ? this.#adviceIn(document) : undefined;
      if (!advice) continue;
      const wanted = advice.map((advised) => toDiagnostic(document, advised));
      const shown = this.#collection.get(document.uri);
      const hasNewFigures = wanted.some(({ message }, index) => message !== shown?.[index]?.message);
      if (marksOf(wanted) !== marksOf(shown) || (isQuiet && hasNewFigures))
        this.#collection.set(document.uri, wanted);
    }
    if (!isQuiet) this.#quiet = setTimeout(() => this.#showAll(true), QUIET_MS);
  }
}
