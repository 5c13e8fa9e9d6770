import * as vscode from "vscode";
import { isSourceFile } from "../../eslint-plugin/standalone/index.js";
import { plural } from "../../report/index.js";
import type { Diagnostics } from "../lint/diagnostics.js";
import type { DiskChanges } from "./disk-changes.js";
import { workspaceFiles } from "./files.js";
import { lintFile, ruleOffInWords, scan, type Scanned, withCancellableProgress } from "./scan.js";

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
  /** The files of the workspace, by URI. Absent until the first scan. */
  #files: Map<string, Scanned> | undefined;
  readonly #stale = new Set<string>();
  #isDue = false;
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
      workspace.onDidChangeConfiguration((change) => affectsLint(change) && this.#relint(() => true)),
      workspace.onDidChangeWorkspaceFolders(() => this.#relint(() => true)),
      workspace.onDidCloseTextDocument(
        ({ uri }) =>
          this.#files?.has(uri.toString()) && this.#relint((file) => file.uri.toString() === uri.toString()),
      ),
      disk.onChange((uris) => {
        const changed = new Set(uris.map((uri) => uri.toString()));
        const isAllAffected = uris.some(({ path }) => path.endsWith(".json"));
        // A change may have protected a client that other files use.
        const mayMend = uris.some(({ path }) => isSourceFile(path));
        this.#relint(
          ({ uri, problems }) =>
            isAllAffected || changed.has(uri.toString()) || (mayMend && problems.length > 0),
        );
      }),
    );
  }

  dispose(): void {
    this.#files = undefined;
    this.#subscriptions.dispose();
  }

  async #scan(): Promise<void> {
    const { worker, output } = this.diagnostics;
    const files = await withCancellableProgress("Scanning for fragile LLM calls", async (job) =>
      scan(worker, await workspaceFiles(worker), job),
    );
    if (!files) return;
    this.#files ??= new Map();
    this.#keepOnly(files.map(({ uri }) => uri));
    for (const file of files) {
      this.#show(file);
      if (file.skipped) output.warn(`${file.uri.fsPath} was not linted: ${file.skipped}`);
    }
    void vscode.window.showInformationMessage(scanInWords(files));
    if (files.some(({ problems }) => problems.length))
      await vscode.commands.executeCommand("workbench.actions.view.problems");
  }

  #show(file: Scanned): void {
    const key = file.uri.toString();
    const hadProblems = Boolean(this.#files?.get(key)?.problems.length);
    this.#files?.set(key, file);
    if (hadProblems || file.problems.length) this.diagnostics.showClosed(file.uri, file.problems);
  }

  #keepOnly(uris: vscode.Uri[]): void {
    const kept = new Set(uris.map((uri) => uri.toString()));
    for (const [key, { uri }] of this.#files ?? []) {
      if (kept.has(key)) continue;
      this.diagnostics.showClosed(uri, []);
      this.#files!.delete(key);
    }
  }

  #relint(isStale: (file: Scanned) => boolean): void {
    if (!this.#files) return;
    for (const [key, file] of this.#files) if (isStale(file)) this.#stale.add(key);
    this.#isDue = true;
    if (!this.#isRefreshing) void this.#refresh();
  }

  async #refresh(): Promise<void> {
    const { worker, output } = this.diagnostics;
    this.#isRefreshing = true;
    while (this.#isDue && this.#files) {
      this.#isDue = false;
      const uris = await workspaceFiles(worker).catch((error: Error) => output.error(error));
      if (!uris) break;
      this.#keepOnly(uris);
      for (const uri of uris) {
        const key = uri.toString();
        if (!this.#stale.delete(key) && this.#files?.has(key) !== false) continue;
        // Under settings that cannot be used there are no findings, as in an open file, which names the cause.
        this.#show(await lintFile(worker, uri).catch(() => ({ uri, problems: [], spots: [] })));
      }
    }
    this.#isRefreshing = false;
  }
}
