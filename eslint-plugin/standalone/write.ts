// Puts a bulk fix on the disk. Its texts have no byte order mark, and a file that has one keeps it.
import { isUtf8 } from "node:buffer";
import fs from "node:fs";
import path from "node:path";

const BOM = "\uFEFF";
export const NOT_UTF8 = "it is not saved as UTF-8";
const READ_ONLY = "the file or its folder is read-only";
const WRITE_BITS = 0o222;

/** Why a file may not be written back: that would change its other characters, or pass over its permissions. */
export function whyUnwritable(file: string): string | undefined {
  if (!fs.existsSync(file)) return undefined;
  try {
    if (!isUtf8(fs.readFileSync(file))) return NOT_UTF8;
    // A file is replaced, which takes its folder's permission and would pass over its own.
    for (const place of [file, path.dirname(file)]) fs.accessSync(place, fs.constants.W_OK);
    // Root may write anything.
    return fs.statSync(file).mode & WRITE_BITS ? undefined : READ_ONLY;
  } catch {
    return READ_ONLY;
  }
}

function bomIn(bytes: Buffer): string {
  return bytes.toString().startsWith(BOM) ? BOM : "";
}

/** The byte order mark that a file starts with, or else an empty string. */
export function bomOf(file: string): string {
  return fs.existsSync(file) ? bomIn(fs.readFileSync(file)) : "";
}

/** Whether the disk has `text` in a file or, for no text, has no such file. */
export function diskHolds(file: string, text: string | undefined): boolean {
  if (text === undefined) return !fs.existsSync(file);
  try {
    const bytes = fs.readFileSync(file);
    return bytes.equals(Buffer.from(bomIn(bytes) + text));
  } catch {
    return false;
  }
}

/**
 * Writes beside the file and then renames, so that the file is either as it was or wholly changed.
 * write-file-atomic would do this too, but takes a short write on a full disk for a whole one.
 */
export function replaceFile(name: string, text: string): void {
  const old = fs.statSync(name, { throwIfNoEntry: false });
  // An import may lead to a link, which has to stay one.
  const file = old ? fs.realpathSync(name) : name;
  // The file's own name may be too long to add to.
  const draft = path.join(path.dirname(file), `.llm-recourse-${process.pid}.tmp`);
  try {
    fs.writeFileSync(draft, bomOf(file) + text, { flush: true, mode: old?.mode });
    if (old) fs.chmodSync(draft, old.mode);
    // As in a container, where root would else take the file from its owner.
    if (old && process.getuid?.() === 0) fs.chownSync(draft, old.uid, old.gid);
    fs.renameSync(draft, file);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
