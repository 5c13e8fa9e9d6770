import fs from "node:fs/promises";
import type { Outline } from "./find-again.js";
import { scriptHashesOf } from "../../runtime/log/script-hash.js";

/** A run is traced once, soon after it is logged, so only the last few saves are of any use. */
const MAX_VERSIONS = 5;
const MAX_BYTES = 20 * 2 ** 20;

/** Absent if the text does not parse. */
export type Outliner = (file: string, text: string) => Promise<Outline | undefined>;

/** A file as it was on disk for a while. Between one version's `until` and the next one's `from`, nobody looked. */
export interface Version {
  from: number;
  until: number;
  scripts: string[];
  outline: Outline | undefined;
}

/** The last versions that one file has been seen to have, oldest first. */
export class FileHistory {
  readonly versions: Version[] = [];
  /** What is on disk, which is the last version. Absent if the file is gone, or too large. */
  text: string | undefined;
  #stamp: string | undefined;
  #looking: Promise<void> = Promise.resolve();

  constructor(
    readonly file: string,
    readonly outliner: Outliner,
  ) {}

  /** Notes what the file is now. It is read only if it has changed. */
  look(): Promise<void> {
    this.#looking = this.#looking
      .then(() => this.#look())
      .catch(() => void (this.text = this.#stamp = undefined));
    return this.#looking;
  }

  async #look(): Promise<void> {
    const now = Date.now();
    const { ino, size, ctimeMs } = await fs.stat(this.file);
    const stamp = `${ino} ${size} ${ctimeMs}`;
    if (stamp === this.#stamp) {
      if (this.text !== undefined) this.versions.at(-1)!.until = now;
      return;
    }
    this.text = undefined;
    this.#stamp = stamp;
    if (size > MAX_BYTES) return;
    const text = new TextDecoder().decode(await fs.readFile(this.file));
    if ((await fs.stat(this.file)).ctimeMs !== ctimeMs) return;
    const outline = await this.outliner(this.file, text);
    // Not the time of modification, which a copy or a move carries over from long ago.
    const version = { from: Math.floor(ctimeMs), until: now, scripts: scriptHashesOf(text), outline };
    if (this.versions.push(version) > MAX_VERSIONS) this.versions.shift();
    this.text = text;
  }
}
