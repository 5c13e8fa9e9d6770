import path from "node:path";
import * as vscode from "vscode";
import type { Places } from "../editor/places.js";
import { isCapturing } from "../log/capture.js";
import { applyFilter, type Filter, type Run } from "../../report/index.js";
import type { LogStore } from "../log/store.js";
import { pageHtml } from "./html.js";
import type { FromPanel, ToPanel, View } from "./protocol.js";
import { Snapshots } from "./snapshot.js";

export const VIEW_ID = "llmRecourse.attempts";
const REFRESH_MS = 150;

/** The extension's side of the LLM Attempts panel. */
export class AttemptsView implements vscode.WebviewViewProvider {
  #webview: vscode.WebviewView | undefined;
  /** Absent until the page has said that it is ready, and while it is hidden. */
  #page: { view: View; sequence: number } | undefined;
  #filter: Filter = {};
  #pendingFilter: Filter | undefined;
  #timer: NodeJS.Timeout | undefined;
  readonly #snapshots = new Snapshots();

  constructor(
    readonly extensionUri: vscode.Uri,
    readonly store: LogStore,
    readonly places: Places,
  ) {}

  resolveWebviewView(view: vscode.WebviewView): void {
    const { webview } = view;
    const folder = vscode.Uri.joinPath(this.extensionUri, "dist", "page");
    const asset = (name: string): string =>
      webview.asWebviewUri(vscode.Uri.joinPath(folder, name)).toString();
    this.#webview = view;
    webview.options = { enableScripts: true, localResourceRoots: [folder] };
    const subscriptions = vscode.Disposable.from(
      webview.onDidReceiveMessage((message: FromPanel) => this.#receive(message)),
      view.onDidChangeVisibility(() => view.visible || (this.#page = undefined)),
      this.store.onChange(() => (this.#timer ??= setTimeout(() => this.#refresh(), REFRESH_MS))),
    );
    view.onDidDispose(() => {
      subscriptions.dispose();
      this.#webview = this.#page = undefined;
    });
    webview.html = pageHtml(asset("main.js"), asset("styles.css"), webview.cspSource);
  }

  async show(filter?: Filter): Promise<void> {
    this.#pendingFilter = filter;
    await vscode.commands.executeCommand(`${VIEW_ID}.focus`);
    this.#refresh();
  }

  showLive(): Promise<void> {
    this.store.closeFile();
    return this.show({});
  }

  matchingRuns(): readonly Run[] {
    return applyFilter(this.store.shown.runs, this.#filter);
  }

  #receive(message: FromPanel): void {
    if (message.kind === "view") {
      this.#page = message;
      this.#filter = message.view.filter;
      this.#refresh();
    } else if (message.kind === "reveal") {
      void this.places.reveal(this.store.shown.run(message.runId));
    } else if (message.action === "closeLog") {
      this.store.closeFile();
    } else {
      const command = message.action === "runDrill" ? "llmRecourse.runDrill" : "llmRecourse.openLog";
      vscode.commands
        .executeCommand(command)
        .then(undefined, (error: Error) => vscode.window.showErrorMessage(error.message));
    }
  }

  #refresh(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (!this.#page) return;
    if (this.#pendingFilter) {
      this.#post({ kind: "filter", filter: this.#pendingFilter });
      this.#pendingFilter = undefined;
      return;
    }
    const { shown, opened, problem } = this.store;
    const content = this.#snapshots.take(shown, this.#page.view);
    const snapshot = {
      ...content,
      notices: problem && !opened ? [problem, ...content.notices] : content.notices,
      sequence: this.#page.sequence,
      fileName: opened && path.basename(opened.file),
      roots: vscode.workspace.workspaceFolders?.map(({ uri }) => uri.fsPath) ?? [],
      isCapturing: isCapturing(),
    };
    this.#post({ kind: "snapshot", snapshot });
  }

  #post(message: ToPanel): void {
    void this.#webview?.webview.postMessage(message);
  }
}
