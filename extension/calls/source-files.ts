import { FileHistory, type Outliner } from "./file-history.js";
import type { Outline } from "./find-again.js";

const MAX_FILES = 2000;

export interface Today {
  outline: Outline;
  /** False while the text does not parse. The outline is then the last one that there was. */
  isCurrent: boolean;
}

/** The source files that are open or that runs have named: what they have been, and what they are. */
export class SourceFiles {
  readonly #histories = new Map<string, FileHistory>();
  /** Each file's latest outline, so that one text is not parsed twice. */
  readonly #parsed = new Map<string, { text: string; outline: Promise<Outline | undefined> }>();
  readonly #lastGood = new Map<string, Outline>();
  readonly #parse: Outliner;
  readonly #openText: (file: string) => string | undefined;

  constructor(parse: Outliner, openText: (file: string) => string | undefined) {
    this.#parse = parse;
    this.#openText = openText;
  }

  readonly outliner: Outliner = async (file, text) => {
    if (this.#parsed.get(file)?.text !== text)
      this.#parsed.set(file, { text, outline: this.#parse(file, text) });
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

  /** Looks at every file, and says whether any has changed. */
  async poll(): Promise<boolean> {
    const changes = [...this.#histories.values()].map(async (history) => {
      const before = history.current;
      await history.look();
      return history.current !== before;
    });
    return (await Promise.all(changes)).includes(true);
  }

  /** As the editor has it, or else as the disk does. */
  async today(file: string): Promise<Today> {
    const text = this.#openText(file);
    const { current } = await this.historyOf(file);
    const outline = text === undefined ? current?.outline : await this.outliner(file, text);
    if (outline) this.#lastGood.set(file, outline);
    return { outline: this.#lastGood.get(file) ?? [], isCurrent: outline !== undefined };
  }

  #forget(file: string): void {
    for (const table of [this.#histories, this.#parsed, this.#lastGood]) table.delete(file);
  }
}
