import fs from "node:fs";
import path from "node:path";
import type { LogRecord } from "./records.js";

const MAX_FILE_BYTES = 5 * 2 ** 20;
const MAX_TOTAL_BYTES = 50 * 2 ** 20;
const MAX_FILES = 500;
const OWN_FILE = /^recourse-\d+-\w+\.jsonl$/;

/** Deletes the oldest logs until a new, full file fits under the caps. Other files are left alone. */
function prune(dir: string): void {
  const logs = fs
    .readdirSync(dir)
    .filter((name) => OWN_FILE.test(name))
    .map((name) => path.join(dir, name))
    .map((file) => [file, fs.statSync(file, { throwIfNoEntry: false })] as const)
    .sort(([, a], [, b]) => (b?.mtimeMs ?? 0) - (a?.mtimeMs ?? 0));
  let total = MAX_FILE_BYTES;
  logs.forEach(([file, stats], index) => {
    total += stats?.size ?? 0;
    if (total > MAX_TOTAL_BYTES || index + 1 >= MAX_FILES) fs.rmSync(file, { force: true });
  });
}

/**
 * Appends records to this process's own file in `dir`. Each write is synchronous and opens the file anew, so
 * the log survives `process.exit`, a signal, and someone deleting the file.
 */
export function fileLog(dir: string): (record: LogRecord) => void {
  let file = "";
  let room = 0;
  let warned = false;

  const append = (line: Buffer): void => {
    if (line.length > room) {
      fs.mkdirSync(dir, { recursive: true });
      prune(dir);
      file = path.join(dir, `recourse-${Date.now()}-${Math.random().toString(36).slice(2, 10)}.jsonl`);
      room = MAX_FILE_BYTES;
    }
    const left = room - line.length;
    // If the write fails, the next one starts over with the folder and a new file.
    room = 0;
    fs.appendFileSync(file, line);
    room = left;
  };

  return (record) => {
    const line = Buffer.from(`${JSON.stringify(record)}\n`);
    try {
      if (room && !fs.existsSync(dir)) room = 0;
      append(line);
    } catch (error) {
      if (!warned) console.warn(`llm-recourse: cannot write to RECOURSE_LOG_DIR. ${String(error)}`);
      warned = true;
    }
  };
}
