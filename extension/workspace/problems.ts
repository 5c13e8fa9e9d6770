import * as vscode from "vscode";
import { type Links, relatedFiles } from "../../eslint-plugin/standalone/index.js";
import { plural } from "../../report/index.js";
import type { Diagnostics } from "../lint/diagnostics.js";
import type { DiskChanges } from "./disk-changes.js";
import { workspaceFiles } from "./files.js";
import { withProgress } from "./progress.js";
import { lintFiles, ruleOffInWords, scan, type Scanned } from "./scan.js";

function scanInWords(files: Scanned[]): string {
  const faulty = files.filter(({ problems }) => problems.length);
  const skipped = files.filter((file) => file.skipped).length;
  const findings = faulty.flatMap(({ problems }) => problems).length;
  const rulesOff = new Set(files.flatMap(({ rulesOff = [] }) => rulesOff));
  const linted = plural(files.length - skipped, "file");
  const nothing = rulesOff.size
    ? `The rules that are on found nothing in ${linted}.`
    : `Found no fragile LLM calls or retries in ${linted}.`;
  return [
    findings ? `Found ${plural(findings, "problem")} in ${plural(faulty.length, "file")}.` : nothing,
    ...[...rulesOff].map((rule) => ruleOffInWords(files, rule)),
    skipped && `${plural(skipped, "file")} could not be linted: see the LLM Recourse output.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** "Scan Workspace". From then on, the findings of files that are not open follow the disk and the settings. */
export class WorkspaceProblems implements vscode.Disposable {
  /** The files of the workspace, by path. Absent until the first scan. */
  #files: Map<string, Scanned> | undefined;
  /** Each file's links as of the last change to it that has been followed up. */
  #links = new Map<string, Links | undefined>();
  /** Paths that have changed, so that other files may have to follow. */
  readonly #changed = new Set<string>();
  /** Paths whose findings were those of an editor, which may not have been saved. */
  readonly #closed = new Set<string>();
  #isAllStale = false;
  #isRefreshing = false;
  readonly #subscriptions: vscode.Disposable;

  constructor(
    readonly diagnostics: Diagnostics,
    disk: DiskChanges,
  ) {
    const { workspace } = vscode;
    const affectsLint = (change: vscode.ConfigurationChangeEvent): boolean =>
      ["llmRecourse", "files.exclude", "search.exclude"].some((name) => change.affectsConfiguration(name));
    this.#subscriptions = vscode.Disposable.from(
      vscode.commands.registerCommand("llmRecourse.scanWorkspace", () => this.#scan()),
      workspace.onDidChangeConfiguration((change) => affectsLint(change) && this.#relint("all")),
      workspace.onDidChangeWorkspaceFolders(() => this.#relint("all")),
      workspace.onDidCloseTextDocument(({ uri }) => this.#onClose(uri)),
      disk.onChange((uris) => this.#relint(uris.some(({ path }) => path.endsWith(".json")) ? "all" : uris)),
    );
  }

  dispose(): void {
    this.#files = undefined;
    this.#subscriptions.dispose();
  }

  async #scan(): Promise<void> {
    const { worker, output } = this.diagnostics;
    const files = await withProgress(
      { title: "Scanning for fragile LLM calls", cancellable: true },
      async (job) => scan(worker, await workspaceFiles(worker), job),
    );
    if (!files) return;
    this.#files ??= new Map();
    this.#keepOnly(files.map(({ uri }) => uri));
    this.#links = new Map(files.map(({ uri, links }) => [uri.fsPath, links]));
    for (const file of files) {
      this.#show(file);
      if (file.skipped) output.warn(`${file.uri.fsPath} was not linted: ${file.skipped}`);
    }
    void vscode.window.showInformationMessage(scanInWords(files));
    if (files.some(({ problems }) => problems.length))
      await vscode.commands.executeCommand("workbench.actions.view.problems");
  }

  #show(file: Scanned): void {
    const { uri, problems } = file;
    if (!this.#files) return;
    const hadProblems = Boolean(this.#files.get(uri.fsPath)?.problems.length);
    this.#files.set(uri.fsPath, file);
    if (hadProblems || problems.length) this.diagnostics.showClosed(uri, problems);
  }

  #keepOnly(uris: vscode.Uri[]): void {
    const kept = new Set(uris.map(({ fsPath }) => fsPath));
    for (const [file, { uri }] of this.#files ?? []) {
      if (kept.has(file)) continue;
      this.diagnostics.showClosed(uri, []);
      this.#files!.delete(file);
    }
  }

  #relint(changed: vscode.Uri[] | "all"): void {
    if (!this.#files) return;
    if (changed === "all") this.#isAllStale = true;
    else for (const { fsPath } of changed) this.#changed.add(fsPath);
    void this.#refresh();
  }

  #onClose(uri: vscode.Uri): void {
    if (uri.scheme !== "file" || !this.#files?.has(uri.fsPath)) return;
    this.#closed.add(uri.fsPath);
    void this.#refresh();
  }

  async #refresh(): Promise<void> {
    if (this.#isRefreshing) return;
    this.#isRefreshing = true;
    while (this.#files && (this.#isAllStale || this.#changed.size || this.#closed.size))
      await this.#catchUp().catch((error: Error) => this.diagnostics.output.error(error));
    this.#isRefreshing = false;
  }

  /** Lints the files that have changed, and then those that they bear on. */
  async #catchUp(): Promise<void> {
    const [isAllStale, changed, closed] = [this.#isAllStale, new Set(this.#changed), new Set(this.#closed)];
    this.#isAllStale = false;
    this.#changed.clear();
    this.#closed.clear();

    const uris = await workspaceFiles(this.diagnostics.worker);
    const before = this.#links;
    this.#keepOnly(uris);
    // A folder that is moved is reported without its files.
    for (const { fsPath } of uris) if (!before.has(fsPath)) changed.add(fsPath);
    for (const file of before.keys()) if (!this.#files?.has(file)) changed.add(file);
    const isStale = (file: string): boolean => isAllStale || changed.has(file) || closed.has(file);
    await this.#lint(uris.filter(({ fsPath }) => isStale(fsPath)));

    const linksOf = (file: string): Links | undefined =>
      isAllStale || changed.has(file) ? this.#files?.get(file)?.links : before.get(file);
    this.#links = new Map(uris.map(({ fsPath }) => [fsPath, linksOf(fsPath)]));
    const related = [...relatedFiles([...changed], before, this.#links)].filter((file) => !isStale(file));
    const files = related.flatMap((file) => this.#files?.get(file) ?? []);
    await this.#lint(files.filter(({ isPlain }) => !isPlain).map(({ uri }) => uri));
  }

  /** Under settings that cannot be used there are no findings, as in an open file, which names the cause. */
  async #lint(uris: vscode.Uri[]): Promise<void> {
    for await (const batch of lintFiles(this.diagnostics.worker, uris))
      for (const file of batch) this.#show(file);
  }
}
