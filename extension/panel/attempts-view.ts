import path from "node:path";
import * as vscode from "vscode";
import type { BreakerRecord } from "../../runtime/log/records.js";
import type { Run } from "../../report/index.js";
import type { AdviceOnLines } from "../editor/advice.js";
import type { Calls } from "../editor/calls.js";
import { revealCaller } from "../editor/reveal.js";
import { isCapturing } from "../log/capture.js";
import type { LogStore } from "../log/store.js";
import { workspaceRoots } from "../workspace/files.js";
import { pageHtml } from "./html.js";
import type { Action, Filter, FromPanel, ToPanel, View } from "./protocol.js";
import { Shown, type Source } from "./shown.js";

export const VIEW_ID = "llmRecourse.attempts";
const REFRESH_MS = 150;
const COMMANDS: Action[] = ["openLog", "watchApp", "runDrill"];

/** The extension's side of the LLM Attempts panel. */
export class AttemptsView implements vscode.WebviewViewProvider {
  #webview: vscode.WebviewView | undefined;
  /** Absent until the page has said that it is ready, and while it is hidden. */
  #sequence: number | undefined;
  #view: View = { tab: "runs", filter: {}, first: 0, count: 0, isPaused: false };
  #pendingFilter: Filter | undefined;
  #timer: NodeJS.Timeout | undefined;
  /** Those who wait for the first snapshot. Absent once it has been sent. */
  #awaitingFirst: (() => void)[] | undefined = [];
  readonly #shown = new Shown();
  readonly #store: LogStore;

  constructor(
    readonly extensionUri: vscode.Uri,
    readonly calls: Calls,
    readonly advice: AdviceOnLines,
  ) {
    this.#store = calls.store;
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const { webview } = view;
    const folder = vscode.Uri.joinPath(this.extensionUri, "dist", "page");
    const asset = (name: string): string =>
      webview.asWebviewUri(vscode.Uri.joinPath(folder, name)).toString();
    this.#webview = view;
    webview.options = { enableScripts: true, localResourceRoots: [folder] };
    const schedule = (): void => this.#schedule();
    const subscriptions = vscode.Disposable.from(
      webview.onDidReceiveMessage((message: FromPanel) =>
        this.#receive(message).catch((error: Error) => vscode.window.showErrorMessage(error.message)),
      ),
      view.onDidChangeVisibility(() => view.visible || (this.#sequence = undefined)),
      this.#store.onChange(schedule),
      this.calls.onChange(schedule),
    );
    view.onDidDispose(() => {
      subscriptions.dispose();
      this.#webview = this.#sequence = undefined;
    });
    webview.html = pageHtml(asset("main.js"), asset("styles.css"), webview.cspSource);
  }

  async show(filter?: Filter): Promise<void> {
    this.#pendingFilter = filter;
    await vscode.commands.executeCommand(`${VIEW_ID}.focus`);
    this.#refresh();
  }

  /** In place of the live log. */
  async showFile(file: string): Promise<void> {
    await this.#store.open(file);
    await this.show({});
  }

  /** The runs and breakers that the page shows, under its filter and its pause. */
  async shown(): Promise<{ runs: readonly Run[]; breakers: BreakerRecord[] }> {
    await this.#showOnce();
    return this.#shown.overview(this.#source(), this.#view);
  }

  async clear(): Promise<void> {
    await this.#showOnce();
    this.#store.clear(this.#shown.clear(this.#source(), this.#view));
  }

  /** The page keeps its filter across a reload of the window, and tells of it only when it comes into sight. */
  async #showOnce(): Promise<void> {
    const waiting = this.#awaitingFirst;
    if (!waiting) return;
    await Promise.all([new Promise<void>((resolve) => waiting.push(resolve)), this.show()]);
    await this.calls.update();
  }

  #source(): Source {
    const { advice, advised, index } = this.calls;
    return {
      model: this.#store.shown,
      breakers: this.#store.shownBreakers,
      advice,
      advised,
      index,
      roots: workspaceRoots(),
    };
  }

  async #receive(message: FromPanel): Promise<unknown> {
    switch (message.kind) {
      case "view":
        await this.#store.firstRead;
        this.#view = message.view;
        this.#sequence = message.sequence;
        this.calls.index.keep(message.view.filter.call?.id);
        return this.#refresh();
      case "reveal":
        return revealCaller(this.calls, message.callId);
      case "fix":
        return this.advice.offerFix(message.callKey, message.editId);
      case "action":
        return this.#act(message.action);
    }
  }

  async #act(action: Action): Promise<void> {
    if (action === "closeLog") this.#store.closeFile();
    else if (COMMANDS.includes(action)) await vscode.commands.executeCommand(`llmRecourse.${action}`);
  }

  #schedule(): void {
    this.#timer ??= setTimeout(() => this.#refresh(), REFRESH_MS);
  }

  #refresh(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#sequence === undefined) return;
    const { opened, problem } = this.#store;
    if (this.#pendingFilter || this.#view.file !== opened?.file) {
      this.#post({ kind: "filter", filter: this.#pendingFilter ?? {}, file: opened?.file });
      this.#pendingFilter = undefined;
      return;
    }
    const content = this.#shown.content(this.#source(), this.#view);
    const snapshot = {
      ...content,
      notices: problem && !opened ? [problem, ...content.notices] : content.notices,
      sequence: this.#sequence,
      fileName: opened && path.basename(opened.file),
      isCapturing: isCapturing(),
    };
    this.#post({ kind: "snapshot", snapshot });
    for (const resolve of this.#awaitingFirst ?? []) resolve();
    this.#awaitingFirst = undefined;
    if (this.calls.index.isBehind) void this.calls.update().then(() => this.#schedule());
  }

  #post(message: ToPanel): void {
    void this.#webview?.webview.postMessage(message);
  }
}
