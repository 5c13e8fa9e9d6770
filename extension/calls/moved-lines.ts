import { diffArrays } from "diff";
import { LINE_END, type ProtectedCall } from "../../eslint-plugin/standalone/index.js";

const MAX_CHANGED_LINES = 200;

/** Finds calls in a text that does not parse, as in the middle of typing. Each has to begin as it did. */
export function lineFinder(before: string, after: string): (call: ProtectedCall) => number | undefined {
  const [were, are] = [before.split(LINE_END), after.split(LINE_END)];
  const changes = diffArrays(were, are, { maxEditLength: MAX_CHANGED_LINES }) ?? [];
  let next = 0;
  const lines = changes.flatMap(({ added, removed, count }, index) => {
    const first = next;
    if (!removed) next += count;
    const rewritten = changes[index + 1]?.added ? changes[index + 1]!.count : 0;
    const kept = removed ? rewritten : count;
    return Array.from({ length: added ? 0 : count }, (_, offset) =>
      offset < kept ? first + offset : undefined,
    );
  });
  return ({ start }) => {
    const [was, line] = [were[start.line]!, lines[start.line]];
    const head = was.slice(0, was.indexOf("(", start.character) + 1 || undefined);
    return line !== undefined && are[line]!.startsWith(head) ? line : undefined;
  };
}
