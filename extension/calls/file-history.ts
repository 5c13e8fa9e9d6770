import fs from "node:fs/promises";
import type { Outline } from "./find-again.js";
import { scriptHashesOf } from "../../runtime/log/script-hash.js";

const MAX_VERSIONS = 500;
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

/** The versions that one file has been seen to have, oldest first. */
export class FileHistory {
  readonly versions: Version[] = [];
  /** The version that is on disk. Absent if the file is gone, or too large. */
  current: Version | undefined;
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
      .catch(() => void (this.current = this.#stamp = undefined));
    return this.#looking;
  }

  async #look(): Promise<void> {
    const now = Date.now();
    const { ino, size, ctimeMs } = await fs.stat(this.file);
    const stamp = `${ino} ${size} ${ctimeMs}`;
    if (stamp === this.#stamp) {
      if (this.current) this.current.until = now;
      return;
    }
    this.current = undefined;
    this.#stamp = stamp;
    if (size > MAX_BYTES) return;
    const text = new TextDecoder().decode(await fs.readFile(this.file));
    if ((await fs.stat(this.file)).ctimeMs !== ctimeMs) return;
    const outline = await this.outliner(this.file, text);
    // Not the time of modification, which a copy or a move carries over from long ago.
    this.current = { from: Math.floor(ctimeMs), until: now, scripts: scriptHashesOf(text), outline };
    if (this.versions.push(this.current) > MAX_VERSIONS) this.versions.shift();
  }
}
