import fs from "node:fs";
import path from "node:path";
import type { ProtectedCall } from "../../eslint-plugin/standalone/index.js";
import { FileHistory, type Outliner } from "./file-history.js";
import type { Outline } from "./find-again.js";
import { lineFinder } from "./moved-lines.js";

export const MAX_FILES = 5000;
const MAX_RENAMES = 200;

export interface Today {
  file: string;
  text: string;
  /** While the text does not parse, it is the last one that there was. */
  outline: Outline;
  /** Where one of the outline's calls is in the text. */
  lineOf(call: ProtectedCall): number | undefined;
}

/** A file's or a folder's old path, and its new one. */
export type Rename = [from: string, to: string];

/** The source files that are open or that runs have named: what they have been, and what they are. */
export class SourceFiles {
  readonly #histories = new Map<string, FileHistory>();
  /** Each file's latest outline, so that one text is not parsed twice. */
  readonly #parsed = new Map<string, { text: string; outline: Promise<Outline | undefined> }>();
  readonly #lastGood = new Map<string, { text: string; outline: Outline }>();

  constructor(
    readonly parse: Outliner,
    readonly openText: (file: string) => string | undefined,
    /** Oldest first. */
    public renames: Rename[] = [],
  ) {}

  readonly outliner: Outliner = async (file, text) => {
    if (this.#parsed.get(file)?.text !== text)
      this.#parsed.set(file, { text, outline: this.parse(file, text) });
    return this.#parsed.get(file)!.outline;
  };

  async historyOf(file: string): Promise<FileHistory> {
    const history = this.#histories.get(file) ?? new FileHistory(file, this.outliner);
    this.#histories.delete(file);
    if (this.#histories.set(file, history).size > MAX_FILES)
      this.#forget(this.#histories.keys().next().value!);
    await history.look();
    return history;
  }

  /** As the editor has it, or else as the disk does. */
  async today(earlierPath: string): Promise<Today> {
    const file = this.pathToday(earlierPath);
    const { text: saved, versions } = await this.historyOf(file);
    const text = this.openText(file) ?? saved ?? "";
    const outline = await this.outliner(file, text);
    if (outline) {
      this.#lastGood.set(file, { text, outline });
      return { file, text, outline, lineOf: ({ start }) => start.line };
    }
    const good = this.#lastGood.get(file) ?? { text: saved ?? "", outline: versions.at(-1)?.outline ?? [] };
    return { file, text, outline: good.outline, lineOf: lineFinder(good.text, text) };
  }

  pathToday(file: string): string {
    return this.renames.reduce((current, [from, to]) => {
      const isMoved = (current === from || current.startsWith(from + path.sep)) && !fs.existsSync(current);
      return isMoved ? to + current.slice(from.length) : current;
    }, file);
  }

  rename(...rename: Rename): void {
    this.renames = [...this.renames, rename].slice(-MAX_RENAMES);
  }

  /** For a move that the editor has not made: a known file has gone, as one with its text has come. */
  async noticeMoves(changed: string[]): Promise<void> {
    const gone = changed.filter((file) => this.#histories.has(file) && !fs.existsSync(this.pathToday(file)));
    const scriptOf = (file: string): string | undefined =>
      this.#histories.get(file)?.versions.at(-1)?.scripts[0];
    const byScript = new Map(gone.map((file) => [scriptOf(file), file]));
    for (const file of gone.length ? changed : []) {
      const from = (await this.historyOf(file)).text && byScript.get(scriptOf(file));
      if (from) this.rename(from, file);
    }
  }

  #forget(file: string): void {
    for (const table of [this.#histories, this.#parsed, this.#lastGood]) table.delete(file);
  }
}
