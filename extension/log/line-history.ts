const MAX_SAVES = 200;

/** The text from line `from` up to `character` of line `to` was replaced, and what follows moved by `delta`. */
interface Shift {
  from: number;
  to: number;
  character: number;
  delta: number;
}

/** How a file's lines have moved, so that a line logged before an edit still leads to its call. */
export class LineHistory {
  /** The edits that each save wrote, and last those that are not yet saved. */
  readonly #periods: { savedAt: number; shifts: Shift[] }[] = [{ savedAt: Infinity, shifts: [] }];

  edited(
    { start, end }: Record<"start" | "end", { line: number; character: number }>,
    newText: string,
  ): void {
    const [from, to] = [start.line, end.line];
    const delta = newText.split("\n").length - 1 - (to - from);
    if (delta) this.#periods.at(-1)!.shifts.push({ from, to, character: end.character, delta });
  }

  saved(time: number): void {
    if (!this.#periods.at(-1)!.shifts.length) return;
    this.#periods.at(-1)!.savedAt = time;
    this.#periods.push({ savedAt: Infinity, shifts: [] });
    if (this.#periods.length > MAX_SAVES) this.#periods.shift();
  }

  /** Closing a file throws its unsaved edits away. */
  closed(): void {
    this.#periods.at(-1)!.shifts = [];
  }

  /** Where a line is now, given the file as it was on disk at `time`. */
  follow(line: number, column: number, time: number): number {
    for (const { savedAt, shifts } of this.#periods) {
      for (const { from, to, character, delta } of savedAt > time ? shifts : []) {
        const isAfter = line > to || (line === to && column >= character);
        line = isAfter ? line + delta : Math.min(line, Math.max(from, to + delta));
      }
    }
    return line;
  }
}
