import path from "node:path";
import * as vscode from "vscode";
import { isSourceFile } from "../../eslint-plugin/standalone/index.js";
import { type Advice, ReportBuilder } from "../../report/index.js";
import { type Advised, adviceInCode } from "../calls/advised.js";
import { CallIndex } from "../calls/call-index.js";
import { OriginMemory } from "../calls/origin-memory.js";
import { SourceFiles } from "../calls/source-files.js";
import { isLintable, openDocumentAt } from "../lint/requests.js";
import type { WorkerClient } from "../lint/worker-client.js";
import type { LogStore } from "../log/store.js";
import type { DiskChanges } from "../workspace/disk-changes.js";
import { workspaceRoots } from "../workspace/files.js";
import { NameSearch } from "../workspace/name-search.js";
import { AdviceEditsCache } from "./advice-edits.js";

const ORIGINS = "callOrigins";
const RENAMES = "renamedFiles";
const POLL_MS = 1000;
const REFRESH_MS = 700;
/** On a large log, advice is worked out less often, so that it takes no more of the time than this. */
const MAX_BUSY_SHARE = 0.04;

/** Keeps the shown log's runs tied to their calls as the log and the code change, and has the advice on them. */
export class Calls implements vscode.Disposable {
  readonly index: CallIndex;
  /** It rests on all the log's runs, whatever the panel's filter. */
  advice: Advice[] = [];
  /** That advice, where its calls have been found in the code. */
  advised: Advised[] = [];
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onChange: vscode.Event<void> = this.#changed.event;
  readonly #edits: AdviceEditsCache;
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
        worker.ask("outline", () => ({ file, text, cwd: path.dirname(file) })).catch(() => undefined),
      (file) => openDocumentAt(vscode.Uri.file(file))?.getText(),
      state.get(RENAMES),
    );
    const names = new NameSearch(worker);
    this.index = new CallIndex(sources, new OriginMemory(state.get(ORIGINS)), {
      roots: workspaceRoots,
      filesNaming: (name) => names.filesWith(name),
    });
    this.#edits = new AdviceEditsCache(worker, output);
    // An open file may be saved after an app has loaded it, and before any run has named it.
    const watch = (document: vscode.TextDocument): void => {
      if (document.uri.scheme === "file" && isLintable(document)) void sources.historyOf(document.uri.fsPath);
    };
    const onCodeChange = (): void => {
      this.#edits.clear();
      this.#schedule();
    };
    const onEdit = (document: vscode.TextDocument): unknown => isLintable(document) && onCodeChange();
    vscode.workspace.textDocuments.forEach(watch);
    const poll = setInterval(() => vscode.workspace.textDocuments.forEach(watch), POLL_MS);
    this.#subscriptions = vscode.Disposable.from(
      this.#changed,
      { dispose: () => clearInterval(poll) },
      store.onChange(() => this.#schedule()),
      disk.onChange(async (uris) => {
        names.forget(uris);
        await sources.noticeMoves(uris.map(({ fsPath }) => fsPath).filter(isSourceFile));
        onCodeChange();
      }),
      vscode.workspace.onDidRenameFiles(({ files }) => {
        for (const { oldUri, newUri } of files) sources.rename(oldUri.fsPath, newUri.fsPath);
        onCodeChange();
      }),
      vscode.workspace.onDidOpenTextDocument(watch),
      vscode.workspace.onDidSaveTextDocument(watch),
      vscode.workspace.onDidChangeTextDocument(({ document }) => onEdit(document)),
      vscode.workspace.onDidCloseTextDocument(onEdit),
    );
  }

  /** Resolves once the index and the advice hold for the runs and the texts as they are now. */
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
    const { index, state } = this;
    const runs = [...this.store.shown.runs];
    await index.update(runs);
    const startedAt = performance.now();
    const builder = new ReportBuilder();
    for (const run of runs) builder.add(run);
    const advice = builder.advice();
    this.#pauseMs = Math.max(REFRESH_MS, (performance.now() - startedAt) / MAX_BUSY_SHARE);
    this.advised = await adviceInCode(advice, runs, index, this.#edits.editsIn);
    this.advice = advice;
    this.#changed.fire();

    const news = index.memory.takeNews();
    if (news) await state.update(ORIGINS, news);
    const { renames } = index.sources;
    if (JSON.stringify(renames) !== JSON.stringify(state.get(RENAMES, [])))
      await state.update(RENAMES, renames);
  }

  #schedule(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      void this.update();
    }, this.#pauseMs);
  }
}
