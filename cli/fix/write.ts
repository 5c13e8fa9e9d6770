import fs from "node:fs";
import path from "node:path";
import type { Change } from "../../eslint-plugin/standalone/index.js";
import { plural } from "../../report/index.js";
import { shortPath } from "../paths.js";
import { UsageError } from "../usage-error.js";

const READ_ONLY = "the file or its folder is read-only";
const WRITE_BITS = 0o222;

export function whyUnwritable(file: string): string | undefined {
  try {
    // A file is replaced, which takes its folder's permission and would pass over its own.
    for (const place of [file, path.dirname(file)]) fs.accessSync(place, fs.constants.W_OK);
    // Root may write anything.
    return fs.statSync(file).mode & WRITE_BITS ? undefined : READ_ONLY;
  } catch {
    return READ_ONLY;
  }
}

function isAsPlanned({ file, before }: Change): boolean {
  return (fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined) === before;
}

/**
 * Writes beside the file and then renames, so that the file is either as it was or wholly changed.
 * write-file-atomic would do this too, but takes a short write on a full disk for a whole one.
 */
function replaceFile(file: string, text: string): void {
  const old = fs.statSync(file, { throwIfNoEntry: false });
  // The file's own name may be too long to add to.
  const draft = path.join(path.dirname(file), `.llm-recourse-${process.pid}.tmp`);
  try {
    fs.writeFileSync(draft, text, { flush: true, mode: old?.mode });
    if (old) fs.chmodSync(draft, old.mode);
    // As in a container, where root would else take the file from its owner.
    if (old && process.getuid?.() === 0) fs.chownSync(draft, old.uid, old.gid);
    fs.renameSync(draft, file);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** Puts off a signal such as Ctrl+C until the synchronous code that is running ends, so that no draft is left. */
function deferSignals(): void {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"])
    process.once(signal, () => process.kill(process.pid, signal));
  // Node hears a signal only in a further turn of its event loop, which nothing else may ask for.
  setImmediate(() => setImmediate(() => {}));
}

export function writeChanges(changes: Change[]): void {
  const stale = changes.find((change) => !isAsPlanned(change));
  if (stale)
    throw new UsageError(
      `${shortPath(stale.file)} changed while the edits were worked out. Nothing was written. Run the command again.`,
    );
  deferSignals();
  for (const [index, { file, text }] of changes.entries()) {
    try {
      replaceFile(file, text);
    } catch (error) {
      const written = changes.slice(0, index).map((change) => shortPath(change.file));
      const done = index
        ? `${plural(index, "file")} had been written: ${written.join(", ")}.`
        : "Nothing was written.";
      throw new UsageError(
        `${shortPath(file)} could not be written, and is as it was: ${(error as Error).message}. ${done}`,
      );
    }
  }
}
