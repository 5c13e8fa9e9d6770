// In an editor any file may change between two lints, so each lint reads the disk anew. A command that lints a
// whole project would then read every file once for each finding.

let snapshot: Map<string, unknown> | undefined;

/** Runs `work`, during which files are taken to stay as they are. */
export async function withSnapshot<T>(work: () => Promise<T>): Promise<T> {
  snapshot = new Map();
  try {
    return await work();
  } finally {
    snapshot = undefined;
  }
}

/** What `read` gives. Within a snapshot it is called once for each `key`. */
export function fromDisk<T>(key: string, read: () => T): T {
  if (!snapshot) return read();
  if (!snapshot.has(key)) snapshot.set(key, read());
  return snapshot.get(key) as T;
}
