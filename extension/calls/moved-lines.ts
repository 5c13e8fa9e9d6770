import { LINE_END, type ProtectedCall } from "../../eslint-plugin/standalone/index.js";

function commonLength(one: string[], other: string[]): number {
  const index = one.findIndex((line, at) => line !== other[at]);
  return index < 0 ? one.length : index;
}

/**
 * Finds calls in a text that does not parse, as in the middle of typing: those above the first change, those below
 * the last, and one whose own line is the only one to be typed in.
 */
export function lineFinder(before: string, after: string): (call: ProtectedCall) => number | undefined {
  const [were, are] = [before.split(LINE_END), after.split(LINE_END)];
  const above = commonLength(were, are);
  const below = were.length - commonLength(were.slice(above).reverse(), are.slice(above).reverse());
  return ({ start: { line, character } }) => {
    if (line < above) return line;
    if (line >= below) return line + are.length - were.length;
    const head = were[line]!.slice(0, were[line]!.indexOf("(", character) + 1 || undefined);
    return below - above === 1 && are[line]?.startsWith(head) ? line : undefined;
  };
}
