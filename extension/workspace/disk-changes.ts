import path from "node:path";
import * as vscode from "vscode";
import { isNeverSource, isSourceFile } from "../../eslint-plugin/standalone/index.js";

const BATCH_MS = 200;
/** Dev servers write here all the time. */
const BUILT = /(^|[\\/])dist[\\/]/;
const AFFECTS_LINT = /^(package\.json|[jt]sconfig.*\.json|\.(git|eslint)?ignore)$/;

/** Tells, in batches, of changes to the source files and to what decides how they are linted. */
export class DiskChanges implements vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<vscode.Uri[]>();
  readonly onChange: vscode.Event<vscode.Uri[]> = this.#changed.event;
  readonly #subscriptions: vscode.Disposable;
  readonly #batch: vscode.Uri[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor() {
    const watcher = vscode.workspace.createFileSystemWatcher("**/*");
    this.#subscriptions = vscode.Disposable.from(
      this.#changed,
      watcher,
      // A folder that is moved or deleted is reported without its files.
      watcher.onDidCreate((uri) => this.#note(uri, true)),
      watcher.onDidChange((uri) => this.#note(uri)),
      watcher.onDidDelete((uri) => this.#note(uri, true)),
      // The watcher does not see files outside the workspace.
      vscode.workspace.onDidSaveTextDocument(({ uri }) => this.#note(uri)),
    );
  }

  dispose(): void {
    clearTimeout(this.#timer);
    this.#subscriptions.dispose();
  }

  #note(uri: vscode.Uri, mayBeFolder: boolean = false): void {
    const name = path.basename(uri.fsPath);
    const root = vscode.workspace.getWorkspaceFolder(uri)?.uri.fsPath;
    const place = root ? path.relative(root, uri.fsPath) : name;
    if (BUILT.test(place) || isNeverSource(path.dirname(place))) return;
    if (!isSourceFile(name) && !AFFECTS_LINT.test(name) && !mayBeFolder) return;
    this.#batch.push(uri);
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.#changed.fire(this.#batch.splice(0));
    }, BATCH_MS);
  }
}
