const GAP = "\n[…]\n";

/** Cuts a text to `length`. Instructions tend to come first and the question last, so the middle goes. */
export function dropMiddle(text: string, length: number): string {
  const half = Math.floor((length - GAP.length) / 2);
  if (half < 1 || text.length <= length) return text;
  return (
    text.slice(0, half).replace(/[\uD800-\uDBFF]$/, "") +
    GAP +
    text.slice(-half).replace(/^[\uDC00-\uDFFF]/, "")
  );
}
