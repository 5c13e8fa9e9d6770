import fs from "node:fs";

// In an editor any file may change between two lints, so each lint reads the disk anew. A command that lints a
// whole project would then read every file once for each finding.

const MAX_READ_BYTES = 1_000_000;

interface Snapshot {
  read: Map<string, unknown>;
  /** What files are to hold, in place of what the disk has. Some do not exist yet. */
  planned: Map<string, string>;
  /** What has been worked out since the last of those was planned. */
  derived: Map<string, unknown>;
}

let snapshot: Snapshot | undefined;

/** Runs `work`, during which files are taken to stay as they are. */
export async function withSnapshot<T>(work: () => Promise<T>): Promise<T> {
  const outer = snapshot;
  snapshot ??= { read: new Map(), planned: new Map(), derived: new Map() };
  try {
    return await work();
  } finally {
    snapshot = outer;
  }
}

function remembered<T>(memory: Map<string, unknown> | undefined, key: string, compute: () => T): T {
  if (memory && !memory.has(key)) memory.set(key, compute());
  return memory ? (memory.get(key) as T) : compute();
}

/** What `read` gives. Within a snapshot it is called once for each `key`. */
export function fromDisk<T>(key: string, read: () => T): T {
  return remembered(snapshot?.read, key, read);
}

/** As `fromDisk`, for what depends on the text of source files. */
export function fromSources<T>(key: string, compute: () => T): T {
  return remembered(snapshot?.derived, key, compute);
}

/** Makes the rest of the snapshot see `text` in `file`. */
export function planText(file: string, text: string): void {
  snapshot!.planned.set(file, text);
  snapshot!.derived.clear();
}

export function isPlanned(file: string): boolean {
  return Boolean(snapshot?.planned.has(file));
}

function readNow(file: string): string | undefined {
  try {
    return fs.statSync(file).size > MAX_READ_BYTES
      ? undefined
      : new TextDecoder().decode(fs.readFileSync(file));
  } catch {
    return undefined;
  }
}

/** A file's text, with no byte order mark. Absent if it cannot be read, or is too large to be worth following. */
export function textOf(file: string): string | undefined {
  return snapshot?.planned.get(file) ?? fromDisk(`text ${file}`, () => readNow(file));
}
