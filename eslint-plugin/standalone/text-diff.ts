import { type Change, diffLines, diffWordsWithSpace } from "diff";
import type { Edit } from "../fixes/edit.js";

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
