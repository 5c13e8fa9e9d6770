import type { CallVerdict } from "../../drill/index.js";
import { scriptHashesOf } from "../../runtime/log/script-hash.js";
import type { Version } from "./file-history.js";
import { findAgain } from "./find-again.js";
import { findFile } from "./find-file.js";
import { placeIn } from "./locate.js";
import type { SourceFiles } from "./source-files.js";

/** A verdict in today's text. Lines and characters count from 0. */
export interface PlacedVerdict {
  verdict: CallVerdict;
  line: number;
  character: number;
  /** Its file has been edited since it ran. */
  isOld: boolean;
}

/** One drill's verdicts, each with the version of its file that its line is of. */
export class Verdicts {
  readonly #byFile = new Map<string, { version: Version; verdicts: CallVerdict[] }>();
  /** A drill judges all its runs each time, so a verdict that was cleared stays away until its call runs again. */
  #cleared = new Set<string>();

  constructor(
    readonly sources: SourceFiles,
    readonly roots: readonly string[],
  ) {}

  /** A file that has changed since `loadedAt` keeps the verdicts that it had: a line of it may now mean two calls. */
  async take(calls: CallVerdict[], loadedAt: number): Promise<void> {
    for (const logged of new Set(calls.flatMap(({ file }) => file ?? []))) {
      const found = findFile(logged, this.roots);
      const history = found?.by === "path" ? await this.sources.historyOf(found.file) : undefined;
      const version = history?.text !== undefined && history.versions.at(-1);
      if (version && version.from <= loadedAt)
        this.#byFile.set(history.file, { version, verdicts: calls.filter(({ file }) => file === logged) });
    }
  }

  clear(): void {
    this.#cleared = new Set([...this.#byFile.values()].flatMap(({ verdicts }) => verdicts.map(keyOf)));
  }

  /** Those whose calls are found for sure in the file as the editor has it. */
  async in(file: string): Promise<PlacedVerdict[]> {
    const judged = [...this.#byFile].find(([path]) => this.sources.pathToday(path) === file)?.[1];
    if (!judged) return [];
    const { outline: before = [], scripts } = judged.version;
    const today = await this.sources.today(file);
    const isOld = !scripts.includes(scriptHashesOf(today.text)[0]!);
    return judged.verdicts.flatMap((verdict) => {
      if (this.#cleared.has(keyOf(verdict))) return [];
      const line = verdict.line! - 1;
      // In `llm.run(() => client.create())`, the verdict is on the inner call.
      const call = before.findLast(({ start }) => start.line === line);
      const place = isOld
        ? call && placeIn(today, findAgain(call, before, today.outline))
        : (call?.start ?? { line, character: 0 });
      return place ? { verdict, line: place.line, character: place.character, isOld } : [];
    });
  }
}

function keyOf({ file, line, runs }: CallVerdict): string {
  return `${file}:${line} ${runs}`;
}
