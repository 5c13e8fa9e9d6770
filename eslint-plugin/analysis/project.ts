import path from "node:path";
import type { PluginSettings } from "../settings.js";
import { Answers } from "./answers.js";
import { Budget, MAX_STEPS_PER_FILE } from "./budget.js";
import type { Imports } from "./files/imports.js";
import type { SourceFile } from "./files/source-file.js";

/** One lint of one file. What it learns about other files is dropped with it, since they may change. */
export class Project {
  #searcher: Project | undefined;
  readonly #answers = new Answers();

  constructor(
    readonly file: SourceFile,
    readonly settings: PluginSettings,
    readonly imports: Imports | undefined,
    /** The folder that ESLint runs in. */
    readonly cwd: string,
    readonly budget: Budget = new Budget(MAX_STEPS_PER_FILE),
  ) {}

  get absolutePath(): string {
    return path.resolve(this.cwd, this.file.path);
  }

  /** A view for searches of callers. It parses files of its own, so that it cannot use up what the rules may read. */
  get searcher(): Project {
    return (this.#searcher ??= this.about(this.file, this.imports?.forSearch()));
  }

  /** The view that a lint of another of its files would have. */
  about(file: SourceFile, imports: Imports | undefined = this.imports): Project {
    return new Project(file, this.settings, imports, this.cwd, this.budget);
  }

  /** The linted file, and the project's other files whose text passes `test`. */
  filesWhere(test: (text: string) => boolean): SourceFile[] {
    return [...new Set([this.file, ...(this.imports?.filesWhere(test, this.absolutePath, this.cwd) ?? [])])];
  }

  /**
   * Computes once per `question` and `key`. A cycle, or a chain past `MAX_DEPTH`, gets the given answer.
   * What rests on such an answer may be worked out again, so compare nodes and not the objects given here.
   */
  once<T>(question: object, key: unknown, onCycle: T, onTooDeep: T, compute: () => T): T {
    return this.#answers.once(question, key, onCycle, onTooDeep, compute);
  }
}
