import * as vscode from "vscode";
import type { Problem } from "./protocol.js";
import { isLintable, requestOf } from "./requests.js";
import type { WorkerClient } from "./worker-client.js";

export const SOURCE = "llm-recourse";
const TYPING_PAUSE_MS = 300;

export function rangeOf({ start, end }: Problem): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

/** Keeps the findings of open documents current. */
export class Diagnostics implements vscode.Disposable {
  readonly #collection = vscode.languages.createDiagnosticCollection(SOURCE);
  /** The lint of each document's latest version, finished or not. */
  readonly #lints = new Map<vscode.TextDocument, { version: number; problems: Promise<Problem[]> }>();
  readonly #timers = new Map<vscode.TextDocument, NodeJS.Timeout>();
  readonly #subscriptions: vscode.Disposable[];
  #lastError = "";

  constructor(
    readonly worker: WorkerClient,
    readonly docs: vscode.Uri,
    readonly output: vscode.LogOutputChannel,
  ) {
    const { workspace } = vscode;
    this.#subscriptions = [
      this.#collection,
      workspace.onDidOpenTextDocument((document) => this.#schedule(document, 0)),
      workspace.onDidChangeTextDocument(
        ({ document, contentChanges }) => contentChanges.length && this.#schedule(document, TYPING_PAUSE_MS),
      ),
      workspace.onDidCloseTextDocument((document) => this.#forget(document)),
      // A saved file may hold a client that the other open files import.
      workspace.onDidSaveTextDocument((saved) => isLintable(saved) && this.#lintAll()),
      workspace.onDidChangeConfiguration(
        (change) => change.affectsConfiguration("llmRecourse") && this.#lintAll(),
      ),
    ];
    this.#lintAll();
  }

  /** The problems in the document as it is now. Empty if it changes before the lint is done. */
  problemsOf(document: vscode.TextDocument): Promise<Problem[]> {
    const { version } = document;
    const known = this.#lints.get(document);
    if (known?.version === version) return known.problems;
    if (!isLintable(document)) return Promise.resolve([]);
    const isCurrent = (): boolean => this.#lints.get(document) === lint && document.version === version;
    const problems = this.worker
      .ask("lint", () => (isCurrent() ? requestOf(document) : undefined))
      .catch((error: Error) => this.#report(error))
      .then((result) => {
        if (!isCurrent()) return [];
        if (result?.skipped) this.output.debug(`${document.uri.fsPath} was not linted: ${result.skipped}`);
        this.show(document.uri, result?.problems ?? []);
        return result?.problems ?? [];
      });
    const lint: { version: number; problems: Promise<Problem[]> } = { version, problems };
    this.#lints.set(document, lint);
    return problems;
  }

  show(uri: vscode.Uri, problems: Problem[]): void {
    this.#collection.set(
      uri,
      problems.map((problem) => this.toDiagnostic(problem)),
    );
  }

  toDiagnostic(problem: Problem): vscode.Diagnostic {
    const { Error, Warning } = vscode.DiagnosticSeverity;
    const diagnostic = new vscode.Diagnostic(
      rangeOf(problem),
      problem.message,
      problem.severity === "error" ? Error : Warning,
    );
    diagnostic.source = SOURCE;
    diagnostic.code = {
      value: problem.rule,
      target: vscode.Uri.joinPath(this.docs, "rules", `${problem.rule}.md`),
    };
    return diagnostic;
  }

  dispose(): void {
    for (const timer of this.#timers.values()) clearTimeout(timer);
    for (const subscription of this.#subscriptions) subscription.dispose();
  }

  #report(error: Error): undefined {
    this.output.error(error.message);
    if (error.message !== this.#lastError)
      void vscode.window.showWarningMessage(`LLM Recourse could not lint: ${error.message.split("\n")[0]}`);
    this.#lastError = error.message;
    return undefined;
  }

  #lintAll(): void {
    this.#lints.clear();
    for (const document of vscode.workspace.textDocuments) this.#schedule(document, 0);
  }

  #schedule(document: vscode.TextDocument, delayMs: number): void {
    if (!isLintable(document)) return;
    clearTimeout(this.#timers.get(document));
    this.#timers.set(
      document,
      setTimeout(() => void this.problemsOf(document), delayMs),
    );
  }

  #forget(document: vscode.TextDocument): void {
    clearTimeout(this.#timers.get(document));
    this.#timers.delete(document);
    if (this.#lints.delete(document)) this.#collection.delete(document.uri);
  }
}
