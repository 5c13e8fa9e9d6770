import { type Change, diskHolds, replaceFile } from "../../eslint-plugin/standalone/index.js";
import { plural } from "../../report/index.js";
import { shortPath } from "../paths.js";
import { UsageError } from "../usage-error.js";

/** Puts off a signal such as Ctrl+C until the synchronous code that is running ends, so that no draft is left. */
function deferSignals(): void {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"])
    process.once(signal, () => process.kill(process.pid, signal));
  // Node hears a signal only in a further turn of its event loop, which nothing else may ask for.
  setImmediate(() => setImmediate(() => {}));
}

export function writeChanges(changes: Change[]): void {
  const stale = changes.find(({ file, before }) => !diskHolds(file, before));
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
