import { planText } from "../analysis/files/snapshot.js";
import { applyEdits, type Edit } from "../fixes/edit.js";
import { lint } from "./lint.js";
import type { Formatters } from "./prettier.js";
import type { FileToProtect, LintResult, Problem } from "./requests.js";
import { byWords, editsBetween, offsetAfter, offsetsIn } from "./text-diff.js";

/** A file in the course of a bulk fix. It is linted when its findings are asked for. */
export class PlannedFile {
  readonly before: string;
  readonly applied: string[] = [];
  isNew = false;
  formatError: string | undefined;
  /** The offsets of the findings that are to stay. */
  spared: number[];
  #result: LintResult | undefined;

  /** `isBeside`: it was not asked for, and is there only to take an edit for another. */
  constructor(
    public request: FileToProtect,
    readonly onFile?: (file: string) => void,
    readonly isBeside: boolean = false,
  ) {
    this.before = request.text;
    this.spared = (request.except ?? []).map(offsetsIn(request.text));
    this.#result = request.result;
    planText(request.file, request.text);
  }

  #linted(): LintResult {
    if (this.isBeside) return { problems: [], spots: [] };
    if (!this.#result) {
      this.onFile?.(this.request.file);
      this.#result = lint(this.request);
    }
    const { skipped } = this.#result;
    if (skipped) throw new Error(`${this.request.file} could not be protected: ${skipped}`);
    return this.#result;
  }

  get problems(): Problem[] {
    return this.#linted().problems;
  }

  get reach(): Problem[] {
    return this.#linted().reach ?? [];
  }

  spares({ start }: Problem): boolean {
    return this.spared.length > 0 && this.spared.includes(offsetsIn(this.request.text)(start));
  }

  forget(): void {
    this.#result = undefined;
  }

  /** `text` is what the edits were built for. */
  edit(edits: readonly Edit[], text: string = this.request.text): void {
    this.request = { ...this.request, text: applyEdits(text, edits) };
    this.spared = this.spared.map((offset) => offsetAfter(edits, offset));
    planText(this.request.file, this.request.text);
    this.forget();
  }

  async format(formatters: Formatters): Promise<void> {
    const { file, text } = this.request;
    this.onFile?.(file);
    const formatted = await formatters.format({ file, text, before: this.isNew ? undefined : this.before });
    this.formatError = formatted.formatError;
    const hasFindings = this.problems.length + this.reach.length > 0;
    if (formatted.text === text) return;
    if (hasFindings) this.edit(editsBetween(text, formatted.text).flatMap((edit) => byWords(text, edit)));
    else this.request = { ...this.request, text: formatted.text };
  }
}
