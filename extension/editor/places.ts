import * as vscode from "vscode";
import { LineHistory } from "../log/line-history.js";
import { type Run, Sites } from "../../report/index.js";

/** Builds replace source maps, so what was read of them is forgotten after this long. */
const SITES_MEMORY_MS = 10_000;

/** Finds a run's call in the source as it is now, through source maps and the edits made since. */
export class Places implements vscode.Disposable {
  readonly #histories = new Map<string, LineHistory>();
  readonly #subscriptions: vscode.Disposable;
  #sites: { until: number; value: Sites } | undefined;

  constructor() {
    const { workspace } = vscode;
    this.#subscriptions = vscode.Disposable.from(
      workspace.onDidChangeTextDocument(({ document: { uri }, contentChanges }) => {
        if (uri.scheme !== "file") return;
        const history = this.#histories.get(uri.fsPath) ?? new LineHistory();
        this.#histories.set(uri.fsPath, history);
        for (const { range, text } of contentChanges) history.edited(range, text);
      }),
      workspace.onDidSaveTextDocument(({ uri }) => this.#histories.get(uri.fsPath)?.saved(Date.now())),
      workspace.onDidCloseTextDocument(
        ({ uri }) => uri.scheme === "file" && this.#histories.get(uri.fsPath)?.closed(),
      ),
    );
  }

  /** Lines and characters count from 0. Absent when there is no such source file here. */
  of({ site: logged, startedAt }: Run): { file: string; line: number; character: number } | undefined {
    if (!this.#sites || Date.now() > this.#sites.until) {
      const roots = vscode.workspace.workspaceFolders?.map(({ uri }) => uri.fsPath) ?? [];
      this.#sites = { until: Date.now() + SITES_MEMORY_MS, value: new Sites(roots) };
    }
    const site = logged && this.#sites.value.resolve(logged);
    if (!site) return undefined;
    // The editor spells a Windows drive in lower case.
    const file = site.file.replace(/^[A-Z]:/, (drive) => drive.toLowerCase());
    return {
      file,
      line: this.#histories.get(file)?.follow(site.line - 1, site.column - 1, startedAt) ?? site.line - 1,
      character: site.column - 1,
    };
  }

  /** A path from a log is only ever opened as a text file, never as a link. */
  async reveal(run: Run | undefined): Promise<void> {
    this.#sites = undefined;
    const place = run && this.of(run);
    if (!place) {
      // The path is left out: a notification would turn Markdown links in it into real ones.
      void vscode.window.showInformationMessage(
        "This run's source file was not found in the workspace. For bundled code, run Node with --enable-source-maps.",
      );
      return;
    }
    const position = new vscode.Position(place.line, place.character);
    const document = await vscode.workspace.openTextDocument(vscode.Uri.file(place.file));
    await vscode.window.showTextDocument(document, { selection: new vscode.Range(position, position) });
  }

  dispose(): void {
    this.#subscriptions.dispose();
  }
}
