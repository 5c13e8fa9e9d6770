import { FolderTail, LogModel, readLogFile } from "../../report/index.js";

/** The live log of this workspace, and a file that has been opened in its place. */
export class LogStore {
  live: LogModel;
  opened: { file: string; model: LogModel } | undefined;
  /** The latest reason why a file could not be read. */
  problem: string | undefined;
  readonly #listeners = new Set<() => void>();
  readonly #tail: FolderTail;

  constructor(folder: string, clearedAt: number) {
    this.live = new LogModel(clearedAt);
    this.#tail = new FolderTail(folder, {
      line: (text) => this.live.line(text),
      longLine: () => this.live.longLine(),
      problem: (message) => (this.problem = message),
      changed: () => this.#notify(),
    });
    this.#tail.start();
  }

  get shown(): LogModel {
    return this.opened?.model ?? this.live;
  }

  onChange(listener: () => void): { dispose(): void } {
    this.#listeners.add(listener);
    return { dispose: () => this.#listeners.delete(listener) };
  }

  /** Forgets the live runs up to `now`. Their files stay, until the runtime's size cap removes them. */
  clear(now: number): void {
    this.live = new LogModel(now);
    this.problem = undefined;
    this.#notify();
  }

  async open(file: string): Promise<void> {
    this.opened = { file, model: await readLogFile(file) };
    this.#notify();
  }

  closeFile(): void {
    this.opened = undefined;
    this.#notify();
  }

  dispose(): void {
    this.#tail.dispose();
  }

  #notify(): void {
    for (const listener of this.#listeners) listener();
  }
}
