import * as vscode from "vscode";
import type { LintResult, Problem } from "../../eslint-plugin/standalone/index.js";
import type { DiskChanges } from "../workspace/disk-changes.js";
import { isLintable, openDocumentAt, requestOf } from "./requests.js";
import type { WorkerClient } from "./worker-client.js";

const SOURCE = "llm-recourse";
const TYPING_PAUSE_MS = 300;
const NOTHING: LintResult = { problems: [], spots: [] };

export function rangeOf({ start, end }: Problem): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

/** Keeps the findings of open documents current. */
export class Diagnostics implements vscode.Disposable {
  readonly #collection = vscode.languages.createDiagnosticCollection(SOURCE);
  /** The lint of each document's latest version, finished or not. */
  readonly #lints = new Map<vscode.TextDocument, { version: number; result: Promise<LintResult> }>();
  readonly #shown = new Map<string, { uri: vscode.Uri; problems: Problem[]; visible: Problem[] }>();
  readonly #timers = new Map<vscode.TextDocument, NodeJS.Timeout>();
  readonly #subscriptions: vscode.Disposable[];
  #lastError = "";

  constructor(
    readonly worker: WorkerClient,
    readonly docs: vscode.Uri,
    readonly output: vscode.LogOutputChannel,
    disk: DiskChanges,
  ) {
    const { workspace } = vscode;
    this.#subscriptions = [
      this.#collection,
      workspace.onDidOpenTextDocument((document) => this.#schedule(document, 0)),
      workspace.onDidChangeTextDocument(
        ({ document, contentChanges }) => contentChanges.length && this.#schedule(document, TYPING_PAUSE_MS),
      ),
      workspace.onDidCloseTextDocument((document) => this.#forget(document)),
      vscode.languages.onDidChangeDiagnostics(({ uris }) => uris.forEach((uri) => this.#yieldToEslint(uri))),
      // Another file may hold a client or a policy that the open ones use, or their settings.
      disk.onChange(() => this.#lintAll()),
      workspace.onDidChangeConfiguration(
        (change) => change.affectsConfiguration("llmRecourse") && this.#onSettings(),
      ),
    ];
    this.#lintAll();
  }

  /** The lint of the document as it is now. Empty if it changes before the lint is done. */
  resultOf(document: vscode.TextDocument): Promise<LintResult> {
    const { version } = document;
    const known = this.#lints.get(document);
    if (known?.version === version) return known.result;
    if (!isLintable(document)) return Promise.resolve(NOTHING);
    const isCurrent = (): boolean => this.#lints.get(document) === lint && document.version === version;
    const result: Promise<LintResult> = this.worker
      .ask("lint", () => (isCurrent() ? requestOf(document) : undefined))
      .catch((error: Error) => this.#report(error))
      .then((result = NOTHING) => {
        // Another file has changed meanwhile, and whoever is waiting still wants an answer.
        if (!isCurrent())
          return document.version === version && !document.isClosed ? this.resultOf(document) : NOTHING;
        if (result.skipped) this.output.debug(`${document.uri.fsPath} was not linted: ${result.skipped}`);
        this.#show(document.uri, result.problems);
        return result;
      });
    const lint: { version: number; result: Promise<LintResult> } = { version, result };
    this.#lints.set(document, lint);
    return result;
  }

  /** Shows what a scan has found in a file, unless that is open and so has findings of its own. */
  showClosed(uri: vscode.Uri, problems: Problem[]): void {
    const document = openDocumentAt(uri);
    if (!document || !isLintable(document)) this.#show(uri, problems);
  }

  pageOf(rule: string): vscode.Uri {
    return vscode.Uri.joinPath(this.docs, "rules", `${rule}.md`);
  }

  /** The problems that the ESLint extension is not showing, and so not offering fixes for. */
  unclaimed(uri: vscode.Uri, problems: Problem[]): Problem[] {
    const claimed = new Set(
      vscode.languages
        .getDiagnostics(uri)
        .filter(({ source }) => source === "eslint")
        .map(
          ({ code, range }) =>
            `${typeof code === "object" ? code.value : code} ${range.start.line}:${range.start.character}`,
        ),
    );
    return problems.filter(
      ({ rule, start }) => !claimed.has(`${SOURCE}/${rule} ${start.line}:${start.character}`),
    );
  }

  #show(uri: vscode.Uri, problems: Problem[]): void {
    const visible = this.unclaimed(uri, problems);
    if (problems.length) this.#shown.set(uri.toString(), { uri, problems, visible });
    else this.#shown.delete(uri.toString());
    this.#collection.set(
      uri,
      visible.length ? visible.map((problem) => this.toDiagnostic(problem)) : undefined,
    );
  }

  /** Our own updates fire this event too, so nothing is set unless it differs. */
  #yieldToEslint(uri: vscode.Uri): void {
    const { problems = [], visible = [] } = this.#shown.get(uri.toString()) ?? {};
    const wanted = problems.length ? this.unclaimed(uri, problems) : [];
    if (wanted.length !== visible.length || wanted.some((problem, index) => problem !== visible[index]))
      this.#show(uri, problems);
  }

  toDiagnostic(problem: Problem): vscode.Diagnostic {
    const { Error, Warning } = vscode.DiagnosticSeverity;
    const diagnostic = new vscode.Diagnostic(
      rangeOf(problem),
      problem.message,
      problem.severity === "error" ? Error : Warning,
    );
    diagnostic.source = SOURCE;
    diagnostic.code = { value: problem.rule, target: this.pageOf(problem.rule) };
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

  #onSettings(): void {
    this.#lastError = "";
    this.#lintAll();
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
      setTimeout(() => void this.resultOf(document), delayMs),
    );
  }

  #forget(document: vscode.TextDocument): void {
    clearTimeout(this.#timers.get(document));
    this.#timers.delete(document);
    this.#lints.delete(document);
    this.#show(document.uri, []);
  }
}
