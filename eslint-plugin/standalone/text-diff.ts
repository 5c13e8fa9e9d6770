import { type Change, diffLines, diffWordsWithSpace } from "diff";
import { LINE_END } from "../analysis/files/file-types.js";
import type { Edit } from "../fixes/edit.js";
import type { Position } from "./requests.js";

/** `offset` is where the compared text begins. */
function editsOf(changes: Change[], offset: number): Edit[] {
  const edits: Edit[] = [];
  for (const { value, added, removed } of changes) {
    const start = offset;
    if (!added) offset += value.length;
    if (!added && !removed) continue;
    const last = edits.at(-1)?.range[1] === start ? edits.pop() : undefined;
    edits.push({ range: [last?.range[0] ?? start, offset], text: (last?.text ?? "") + (added ? value : "") });
  }
  return edits;
}

/** One edit for each run of changed lines, so that a preview shows them one by one. */
export function editsBetween(before: string, after: string): Edit[] {
  return editsOf(diffLines(before, after), 0);
}

/** The same change as `edit` makes to `text`, as one edit for each run of changed words. */
export function byWords(text: string, edit: Edit): Edit[] {
  return editsOf(diffWordsWithSpace(text.slice(...edit.range), edit.text), edit.range[0]);
}

/** Turns positions in `text` into offsets. */
export function offsetsIn(text: string): (position: Position) => number {
  const lineStarts = [0, ...[...text.matchAll(LINE_END)].map((end) => end.index + end[0].length)];
  return ({ line, character }) => lineStarts[line]! + character;
}

/** Where the text at `offset` is once `edits` are made. */
export function offsetAfter(edits: readonly Edit[], offset: number): number {
  const earlier = edits.filter(({ range }) => range[1] <= offset);
  return earlier.reduce(
    (moved, { range: [start, end], text }) => moved + text.length - (end - start),
    offset,
  );
}
