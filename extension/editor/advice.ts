import * as vscode from "vscode";
import { type AdviceEdits, labelOf } from "../../eslint-plugin/standalone/index.js";
import type { Advice } from "../../report/index.js";
import type { Place } from "../calls/call-index.js";
import { actionFor } from "../lint/apply.js";
import type { Diagnostics } from "../lint/diagnostics.js";
import { isLintable, requestOf, SELECTOR } from "../lint/requests.js";
import type { Calls } from "./calls.js";
import { offerRemedy } from "./remedy.js";
import { revealCall } from "./reveal.js";

const SOURCE = "llm-recourse advice";

/** A piece of advice on one call in a document. */
interface Placed extends AdviceEdits {
  advice: Advice;
  id: string;
  range: vscode.Range;
}

function toDiagnostic({ advice: { kind, evidence, remedy }, range }: Placed): vscode.Diagnostic {
  const diagnostic = new vscode.Diagnostic(
    range,
    `${evidence} ${remedy}`,
    vscode.DiagnosticSeverity.Information,
  );
  diagnostic.source = SOURCE;
  diagnostic.code = kind;
  return diagnostic;
}

function rangeAt(document: vscode.TextDocument, { line, character }: Place): vscode.Range {
  const start = new vscode.Position(line, character);
  // The receiver too, as in `llm.run`.
  return document.getWordRangeAtPosition(start, /[\w$.#]+/) ?? new vscode.Range(start, start);
}

/** Shows the log's advice on the lines of its calls in open files, until the code follows it, with quick-fixes. */
export class AdviceOnLines implements vscode.CodeActionProvider, vscode.Disposable {
  readonly #collection = vscode.languages.createDiagnosticCollection(SOURCE);
  readonly #subscriptions: vscode.Disposable;

  constructor(
    readonly calls: Calls,
    readonly diagnostics: Diagnostics,
  ) {
    this.#subscriptions = vscode.Disposable.from(
      this.#collection,
      calls.onChange(() => vscode.workspace.textDocuments.forEach((document) => void this.#show(document))),
      vscode.workspace.onDidOpenTextDocument((document) => void this.#show(document)),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.#collection.delete(uri)),
      vscode.languages.registerCodeActionsProvider(SELECTOR, this, {
        providedCodeActionKinds: [vscode.CodeActionKind.QuickFix],
      }),
    );
  }

  async provideCodeActions(
    document: vscode.TextDocument,
    selection: vscode.Range,
  ): Promise<vscode.CodeAction[]> {
    const isOnLine = ({ range }: { range: vscode.Range }): boolean =>
      range.start.line === selection.start.line;
    if (!this.#collection.get(document.uri)?.some(isOnLine)) return [];
    return (await this.#adviceIn(document)).filter(isOnLine).flatMap((placed) =>
      placed.offers.map((offer) => {
        const uri = vscode.Uri.file(placed.file);
        const elsewhere =
          placed.file === document.uri.fsPath ? "" : ` in ${vscode.workspace.asRelativePath(uri)}`;
        const fix = { uri, text: placed.text, edits: offer.edits };
        const action = actionFor(
          `Advised: ${labelOf(offer)}${elsewhere}`,
          vscode.CodeActionKind.QuickFix,
          fix,
        );
        action.diagnostics = [toDiagnostic(placed)];
        return action;
      }),
    );
  }

  /** For the panel: goes to the call, and opens the menu of edits or says why there is none. */
  async offerFix(id: string, kind: string): Promise<void> {
    const document = (await revealCall(this.calls, id)) && vscode.window.activeTextEditor?.document;
    if (!document) return;
    const { isWatched, place } = this.calls.index.withId(id) ?? {};
    if (isWatched && place) return offerRemedy(this.diagnostics, place);
    const placed = (await this.#show(document)).find(
      (other) => other.id === this.calls.index.withId(id)?.adviceId && other.advice.kind === kind,
    );
    if (placed?.offers.length) return void vscode.commands.executeCommand("editor.action.quickFix");
    void vscode.window.showInformationMessage(
      placed?.isFollowed
        ? "The code follows this advice already. Clear the attempts and run it again to see the effect."
        : "There is no ready edit for this advice on this call. The advice says what to change.",
    );
  }

  dispose(): void {
    this.#subscriptions.dispose();
  }

  async #show(document: vscode.TextDocument): Promise<Placed[]> {
    if (!isLintable(document)) return [];
    const placed = await this.#adviceIn(document);
    if (!document.isClosed)
      this.#collection.set(document.uri, placed.filter(({ isFollowed }) => !isFollowed).map(toDiagnostic));
    return placed;
  }

  async #adviceIn(document: vscode.TextDocument): Promise<Placed[]> {
    const { version } = document;
    const { index, worker } = this.calls;
    const here = (): { advice: Advice; id: string; place: Place }[] =>
      this.calls.advice.flatMap((advice) =>
        advice.calls.flatMap((id) => {
          const { place, isWatched } = index.withId(id) ?? {};
          return !isWatched && place?.file === document.uri.fsPath ? { advice, id, place } : [];
        }),
      );
    if (!here().length) return [];
    await this.calls.update();
    const found = here();
    const unsaved = vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty);
    const edits = await worker
      .ask("adviceEdits", () =>
        document.version === version
          ? {
              ...requestOf(document),
              advice: found.map(({ advice, place }) => ({ ...advice, index: place.index })),
              unsaved: Object.fromEntries(unsaved.map((other) => [other.uri.fsPath, other.getText()])),
            }
          : undefined,
      )
      .catch((error: Error) => this.calls.output.error(error));
    if (!edits || document.version !== version) return [];
    return edits.map((edit, at) => {
      const { advice, id, place } = found[at]!;
      return { ...edit, advice, id, range: rangeAt(document, place) };
    });
  }
}
