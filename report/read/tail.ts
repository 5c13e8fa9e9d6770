import fs from "node:fs";
import path from "node:path";
import { GrowingFile } from "./growing-file.js";
import type { LineSink } from "./lines.js";

export const MAX_FILE_BYTES = 2 ** 30;
const POLL_MS = 1000;
/** Without a watcher, as when the folder does not exist yet, polling is all there is. */
const UNWATCHED_POLL_MS = 200;
const BATCH_MS = 30;

export interface TailSink extends LineSink {
  /** A file could not be read, for the given reason. */
  problem(message: string): void;
  /** A round of reading has brought something new. */
  changed(): void;
}

export function checkSize(file: string, size: number): void {
  if (size > MAX_FILE_BYTES)
    throw new Error(
      `${path.basename(file)} is larger than 1 GiB, the most that is read. Split it, or open its tail.`,
    );
}

/** Follows every `*.jsonl` file in a folder. A watcher makes it quick, and polling makes it certain. */
export class FolderTail {
  /** By inode, so that a file renamed by rotation is not read again. */
  #files = new Map<string, { reader: GrowingFile; stamp: string }>();
  #watcher: { watcher: fs.FSWatcher; inode: number } | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isScanning = false;
  #isDue = false;
  #isDisposed = false;

  constructor(
    readonly folder: string,
    readonly sink: TailSink,
  ) {}

  /** Resolves once what is there now has been read. */
  start(): Promise<void> {
    return this.#poll();
  }

  dispose(): void {
    this.#isDisposed = true;
    clearTimeout(this.#timer);
    this.#watcher?.watcher.close();
  }

  /** Reads whatever is new, once. */
  async scan(): Promise<void> {
    const names = await fs.promises.readdir(this.folder).catch(() => []);
    const logs = names
      .filter((name) => /\.jsonl(\.\d+)?$/.test(name))
      .sort()
      .map((name) => path.join(this.folder, name));
    const stats = await Promise.all(logs.map((file) => fs.promises.stat(file).catch(() => undefined)));
    const known = this.#files;
    this.#files = new Map();
    let hasNews = false;
    for (const [index, file] of logs.entries()) {
      const stat = stats[index];
      if (!stat?.isFile()) continue;
      const key = String(stat.ino || file);
      const entry = known.get(key) ?? { reader: new GrowingFile(this.sink), stamp: "" };
      this.#files.set(key, entry);
      if (entry.stamp === `${stat.size} ${stat.mtimeMs}`) continue;
      entry.stamp = `${stat.size} ${stat.mtimeMs}`;
      hasNews = true;
      try {
        checkSize(file, stat.size);
        await entry.reader.read(file);
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code === "ENOENT") entry.stamp = "";
        else this.sink.problem((error as Error).message);
      }
    }
    if (hasNews) this.sink.changed();
  }

  async #poll(): Promise<void> {
    this.#isScanning = true;
    this.#isDue = false;
    this.#watch();
    await this.scan();
    this.#isScanning = false;
    if (!this.#isDisposed)
      this.#timer = setTimeout(
        () => void this.#poll(),
        this.#isDue ? BATCH_MS : this.#watcher ? POLL_MS : UNWATCHED_POLL_MS,
      );
  }

  #hurry(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    if (this.#isScanning) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => void this.#poll(), BATCH_MS);
  }

  #unwatch(): void {
    this.#watcher?.watcher.close();
    this.#watcher = undefined;
  }

  /** Watches the folder that is there now, which may not be the one that was. */
  #watch(): void {
    try {
      const inode = fs.statSync(this.folder).ino;
      if (this.#watcher?.inode === inode) return;
      this.#unwatch();
      const watcher = fs.watch(this.folder, (_event, name) => {
        if (name === path.basename(this.folder)) this.#unwatch();
        this.#hurry();
      });
      this.#watcher = { inode, watcher: watcher.on("error", () => this.#unwatch()) };
    } catch {
      this.#unwatch();
    }
  }
}
