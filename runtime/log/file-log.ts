import fs from "node:fs";
import path from "node:path";
import { detach } from "../shape.js";
import { processStamp } from "./process.js";
import type { LogRecord } from "./records.js";

const MAX_FILE_BYTES = 5 * 2 ** 20;
const MAX_TOTAL_BYTES = 50 * 2 ** 20;
const MAX_FILES = 500;
/** Each process prunes after writing this much, and leaves room for fifty processes to do so. */
const PRUNE_EVERY_BYTES = 100 * 2 ** 10;
const HEADROOM_BYTES = 50 * PRUNE_EVERY_BYTES;
const PAUSE_AFTER_ERROR_MS = 5000;
const OWN_FILE = /^recourse-\d+-\w+\.jsonl$/;

/** Deletes the logs that were written to longest ago, until the rest are under the caps. Other files are left alone. */
function prune(dir: string): void {
  const logs = fs
    .readdirSync(dir)
    .filter((name) => OWN_FILE.test(name))
    .map((name) => path.join(dir, name))
    .map((file) => [file, fs.statSync(file, { throwIfNoEntry: false })] as const)
    .sort(([, a], [, b]) => (b?.mtimeMs ?? 0) - (a?.mtimeMs ?? 0));
  let total = HEADROOM_BYTES;
  logs.forEach(([file, stats], index) => {
    total += stats?.size ?? 0;
    if (total > MAX_TOTAL_BYTES || index >= MAX_FILES) fs.rmSync(file, { force: true });
  });
}

/**
 * Appends records to this process's own file in `dir`. Each write is synchronous and opens the file anew, so
 * the log survives `process.exit`, a signal, and someone deleting the file.
 */
class FileLog {
  readonly #dir: string;
  readonly #process = processStamp();
  #file = "";
  #fileBytes = Infinity;
  #unprunedBytes = Infinity;
  #failedAt: number | undefined;

  constructor(dir: string) {
    this.#dir = dir;
  }

  write(record: LogRecord): void {
    if (this.#failedAt !== undefined && performance.now() - this.#failedAt < PAUSE_AFTER_ERROR_MS) return;
    try {
      this.#append(
        Buffer.from(`${JSON.stringify({ ...record, process: record.process ?? this.#process })}\n`),
      );
    } catch (error) {
      if (this.#failedAt === undefined)
        console.warn(`llm-recourse: cannot write to RECOURSE_LOG_DIR. ${String(error)}`);
      this.#failedAt = performance.now();
      detach(() => this.#dropPartialLine());
    }
  }

  #append(line: Buffer): void {
    if (!fs.existsSync(this.#dir)) fs.mkdirSync(this.#dir, { recursive: true });
    if (this.#fileBytes + line.length > MAX_FILE_BYTES) {
      const name = `recourse-${Date.now()}-${Math.random().toString(36).slice(2, 10)}.jsonl`;
      this.#file = path.join(this.#dir, name);
      this.#fileBytes = 0;
    }
    fs.appendFileSync(this.#file, line);
    this.#fileBytes += line.length;
    this.#unprunedBytes += line.length;
    // Only after a write has worked, so that a full disk does not cost the logs that are there.
    if (this.#unprunedBytes < PRUNE_EVERY_BYTES) return;
    this.#unprunedBytes = 0;
    prune(this.#dir);
  }

  /** A write that fails may leave half a record behind, or an empty file. */
  #dropPartialLine(): void {
    const wholeBytes = fs.readFileSync(this.#file).lastIndexOf("\n") + 1;
    if (wholeBytes) fs.truncateSync(this.#file, wholeBytes);
    else fs.rmSync(this.#file);
  }
}

export function fileLog(dir: string): (record: LogRecord) => void {
  const log = new FileLog(dir);
  return (record) => log.write(record);
}
