import type { TSESLint } from "@typescript-eslint/utils";
import { memoize, type Node } from "../analysis/ast.js";

export type SourceCode = Readonly<TSESLint.SourceCode>;

/** How the file's author writes, so that edits look like the rest. */
export interface Style {
  quote: string;
  semicolon: string;
  indent: string;
  newline: string;
  /** What goes inside the braces of a one-line object. */
  pad: string;
  /** What follows the last item of a list that spans lines. */
  trailingComma: string;
}

export const LINE_WIDTH = 100;
const SAMPLE_TOKENS = 4000;

function indentUnit(lines: readonly string[]): string {
  const leads = lines.flatMap((line) => /^(?:\t| {2})[ \t]*(?=[^\s*])/.exec(line) ?? []);
  if (leads.filter((lead) => lead.startsWith("\t")).length * 2 > leads.length) return "\t";
  const widths = leads.filter((lead) => lead.startsWith(" ")).map((lead) => lead.length);
  return " ".repeat(widths.length ? Math.min(4, ...new Set(widths)) : 2);
}

export const styleOf: (sourceCode: SourceCode) => Style = memoize((sourceCode) => {
  const votes = { double: 0, padded: 0, trailing: 0 };
  const tokens = sourceCode.ast.tokens.slice(0, SAMPLE_TOKENS);
  tokens.forEach((token, index) => {
    const previous = tokens[index - 1];
    if (token.type === "String") votes.double += token.value.startsWith('"') ? 1 : -1;
    if (token.value !== "}" || !previous || previous.value === "{") return;
    if (previous.loc.end.line === token.loc.start.line)
      votes.padded += previous.range[1] < token.range[0] ? 1 : -1;
    else if (previous.value === ",") votes.trailing++;
  });
  const statements = tokens.filter(({ value }) => /^(const|let|import|return)$/.test(value)).length;
  const semicolons = tokens.filter(
    ({ value, loc }, index) => value === ";" && tokens[index + 1]?.loc.start.line !== loc.end.line,
  ).length;
  return {
    quote: votes.double < 0 ? "'" : '"',
    semicolon: semicolons * 2 >= statements ? ";" : "",
    indent: indentUnit(sourceCode.lines.slice(0, SAMPLE_TOKENS)),
    newline: /\r?\n/.exec(sourceCode.text)?.[0] ?? "\n",
    pad: votes.padded < 0 ? "" : " ",
    trailingComma: votes.trailing ? "," : "",
  };
});

/** The white space at the start of the line on which `node` begins. */
export function indentOf(sourceCode: SourceCode, node: Pick<Node, "loc">): string {
  return /^[ \t]*/.exec(sourceCode.lines[node.loc.start.line - 1]!)![0];
}

export function isMultiline({ loc }: Node): boolean {
  return loc.start.line !== loc.end.line;
}
