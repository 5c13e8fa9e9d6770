import path from "node:path";
import type { PluginSettings } from "../settings.js";
import type { Imports } from "./files/imports.js";
import type { SourceFile } from "./files/source-file.js";

/** Chains of aliases, calls and imports are followed this many steps. What lies further is unknown. */
export const MAX_DEPTH = 60;

/** One lint of one file. What it learns about other files is dropped with it, since they may change. */
export class Project {
  depth = 0;
  #searcher: Project | undefined;
  readonly #results = new Map<object, Map<unknown, unknown>>();

  constructor(
    readonly file: SourceFile,
    readonly settings: PluginSettings,
    readonly imports: Imports | undefined,
    /** The folder that ESLint runs in. */
    readonly cwd: string,
  ) {}

  get absolutePath(): string {
    return path.resolve(this.cwd, this.file.path);
  }

  /** A view for searches of callers. It parses files of its own, so that it cannot use up what the rules may read. */
  get searcher(): Project {
    return (this.#searcher ??= new Project(this.file, this.settings, this.imports?.forSearch(), this.cwd));
  }

  /** The linted file, and the project's other files whose text passes `test`. */
  filesWhere(test: (text: string) => boolean): SourceFile[] {
    return [...new Set([this.file, ...(this.imports?.filesWhere(test, this.absolutePath, this.cwd) ?? [])])];
  }

  /** Computes once per `question` and `key`. A cycle, or a chain past `MAX_DEPTH`, gets the given answer. */
  once<T>(question: object, key: unknown, onCycle: T, onTooDeep: T, compute: () => T): T {
    let results = this.#results.get(question) as Map<unknown, T> | undefined;
    if (!results) this.#results.set(question, (results = new Map()));
    if (results.has(key)) return results.get(key) as T;
    if (this.depth >= MAX_DEPTH) return onTooDeep;
    results.set(key, onCycle);
    this.depth++;
    const result = compute();
    this.depth--;
    results.set(key, result);
    return result;
  }
}
