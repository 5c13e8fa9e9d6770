import { descendants, type Node } from "../analysis/ast.js";
import type { Draft } from "./draft.js";
import { applyEdits, bracketed, type Edit } from "./edit.js";
import { indentOf, LINE_WIDTH } from "./style.js";

/** Stands for a line break inside a string while the lines round it are indented. No source text has one. */
const KEPT_BREAK = "\uFFFF";

/** The text of `node` with `edits` made and its later lines indented, leaving the inside of strings alone. */
export function movedText(
  draft: Draft,
  node: Node,
  edits: readonly Edit[],
  indent: string,
  outdent = "",
): string {
  const { text } = draft.sourceCode;
  const marks: Edit[] = [];
  for (const { type, range } of descendants(node)) {
    if (type !== "TemplateElement" && type !== "Literal" && type !== "JSXText") continue;
    for (const { index } of text.slice(...range).matchAll(/\n/g)) {
      const at = range[0] + index;
      if (!edits.some((edit) => edit.range[0] <= at && at < edit.range[1]))
        marks.push({ range: [at, at + 1], text: KEPT_BREAK });
    }
  }
  const moved = applyEdits(text, [...edits, ...marks], node.range)
    .replace(new RegExp(`\\n(?:${outdent})?(?=[^\\r\\n])`, "g"), `\n${indent}`)
    .replaceAll(KEPT_BREAK, "\n");
  return bracketed(node, moved);
}

/** The text of `node`, to stand on a line that begins with `line`: an indent, and perhaps a break before it. */
export function reindent(draft: Draft, node: Node, edits: readonly Edit[], line: string): string {
  return movedText(draft, node, edits, line.replace(/\r?\n/, ""), indentOf(draft.sourceCode, node));
}

/** A run's options, to start a line that is indented by `base`. */
export function layOutOptions(draft: Draft, options: string[], base: string): string {
  const { indent, newline, trailingComma } = draft.style;
  const oneLine = draft.braces(options);
  if (base.length + oneLine.length < LINE_WIDTH) return oneLine;
  const line = newline + base;
  return `{${options.map((option) => line + indent + option).join(",")}${trailingComma}${line}}`;
}

export interface RunText {
  /** Such as `llm.run`. */
  callee: string;
  /** Such as `({ signal }) =>`. */
  head: string;
  /** The wrapped code, given the extra indentation of its later lines. */
  body: (indent: string, width: number) => string;
  /** The run's options, each as `key: value`. */
  options: string[];
  /** How much further in than the replaced code the run stands. */
  shift: string;
}

/** A call of a policy, on one line if it fits where `replaced` stands, and otherwise as Prettier breaks it. */
export function layOutRun(
  draft: Draft,
  replaced: Node,
  { callee, head, body, options, shift }: RunText,
): string {
  const { indent, newline, trailingComma } = draft.style;
  const base = indentOf(draft.sourceCode, replaced) + shift;
  const oneLine = `${callee}(${head} ${body(shift, Infinity)}, ${draft.braces(options)})`;
  if (!oneLine.includes("\n") && replaced.loc.start.column + oneLine.length < LINE_WIDTH) return oneLine;

  const line = (depth: number): string => newline + base + indent.repeat(depth);
  const room = (depth: number): number => LINE_WIDTH - (base + indent.repeat(depth)).length - 1;
  const short = body(shift + indent, Infinity);
  const fits = !short.includes("\n") && head.length + 1 + short.length <= room(1);
  const first = fits ? `${head} ${short}` : `${head}${line(2)}${body(shift + indent.repeat(2), room(2))}`;
  const second = layOutOptions(draft, options, base + indent);
  return `${callee}(${line(1)}${first},${line(1)}${second}${trailingComma}${line(0)})`;
}
