import * as vscode from "vscode";
import { type Advice, ReportBuilder } from "../../report/index.js";
import { CallIndex } from "../calls/call-index.js";
import { OriginMemory } from "../calls/origin-memory.js";
import { SourceFiles } from "../calls/source-files.js";
import { isLintable, openDocumentAt } from "../lint/requests.js";
import type { WorkerClient } from "../lint/worker-client.js";
import type { LogStore } from "../log/store.js";
import type { DiskChanges } from "../workspace/disk-changes.js";
import { workspaceRoots } from "../workspace/files.js";
import { NameSearch } from "../workspace/name-search.js";

const ORIGINS = "callOrigins";
const POLL_MS = 1000;
const REFRESH_MS = 700;
/** On a large log, advice is worked out less often, so that it takes no more of the time than this. */
const MAX_BUSY_SHARE = 0.04;

/** Keeps the shown log's runs tied to their calls as the log and the code change, and has the advice on them. */
export class Calls implements vscode.Disposable {
  readonly index: CallIndex;
  /** By the ids of the calls. It rests on all the log's runs, whatever the panel's filter. */
  advice: Advice[] = [];
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onChange: vscode.Event<void> = this.#changed.event;
  readonly #subscriptions: vscode.Disposable;
  #running: Promise<void> = Promise.resolve();
  #waiting: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #pauseMs = REFRESH_MS;

  constructor(
    readonly state: vscode.Memento,
    readonly store: LogStore,
    readonly worker: WorkerClient,
    disk: DiskChanges,
    readonly output: vscode.LogOutputChannel,
  ) {
    const sources = new SourceFiles(
      (file, text) =>
        worker
          .ask("outline", () => ({ file, text, cwd: workspaceRoots()[0] ?? process.cwd() }))
          .catch(() => undefined),
      (file) => openDocumentAt(vscode.Uri.file(file))?.getText(),
    );
    const names = new NameSearch(worker);
    this.index = new CallIndex(sources, new OriginMemory(state.get(ORIGINS)), {
      roots: workspaceRoots,
      filesNaming: (sought) => names.filesWith(sought),
    });
    // An open file may be saved after an app has loaded it, and before any run has named it.
    const watch = (document: vscode.TextDocument): void => {
      if (document.uri.scheme === "file" && isLintable(document)) void sources.historyOf(document.uri.fsPath);
    };
    const onEdit = (document: vscode.TextDocument): void => {
      if (isLintable(document)) this.#schedule();
    };
    vscode.workspace.textDocuments.forEach(watch);
    const poll = setInterval(async () => (await sources.poll()) && this.#schedule(), POLL_MS);
    this.#subscriptions = vscode.Disposable.from(
      this.#changed,
      { dispose: () => clearInterval(poll) },
      store.onChange(() => this.#schedule()),
      disk.onChange((uris) => {
        names.forget(uris);
        this.#schedule();
      }),
      vscode.workspace.onDidOpenTextDocument(watch),
      vscode.workspace.onDidSaveTextDocument(watch),
      vscode.workspace.onDidChangeTextDocument(({ document }) => onEdit(document)),
      vscode.workspace.onDidCloseTextDocument(onEdit),
    );
  }

  /** Resolves once the index holds for the runs and the texts as they are now. */
  update(): Promise<void> {
    this.#waiting ??= this.#running.then(() => {
      this.#waiting = undefined;
      this.#running = this.#update().catch((error: Error) => this.output.error(error));
      return this.#running;
    });
    return this.#waiting;
  }

  dispose(): void {
    clearTimeout(this.#timer);
    this.#subscriptions.dispose();
  }

  async #update(): Promise<void> {
    await this.index.update([...this.store.shown.runs]);
    const news = this.index.memory.takeNews();
    if (news) await this.state.update(ORIGINS, news);
  }

  #schedule(): void {
    this.#timer ??= setTimeout(() => void this.#refresh(), this.#pauseMs);
  }

  async #refresh(): Promise<void> {
    this.#timer = undefined;
    await this.update();
    const startedAt = performance.now();
    const builder = new ReportBuilder();
    for (const run of this.store.shown.runs) builder.add(run, this.index.of(run).adviceId);
    this.advice = builder.report().advice;
    this.#pauseMs = Math.max(REFRESH_MS, (performance.now() - startedAt) / MAX_BUSY_SHARE);
    this.#changed.fire();
  }
}
