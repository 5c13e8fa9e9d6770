import type { Node } from "../../analysis/ast.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { objectText, propertiesText, type Settings } from "../call-options.js";
import type { Draft } from "../draft.js";
import { type Edit, replace } from "../edit.js";
import { layOutRun, movedText } from "../layout.js";
import { policyName } from "../policy-name.js";
import { indentOf, isMultiline } from "../style.js";
import { callerChecks } from "./callers.js";
import { expressionToWrap, isAwaited } from "./hazards.js";
import { hoist } from "./hoist.js";
import { patienceOf } from "./retry-switch.js";
import { planRun } from "./run-plan.js";

/** The call with each argument on a line of its own, the new options last. */
function brokenCall(draft: Draft, { node }: LlmCall, edits: Edit[], options: string, indent: string): string {
  const { style, sourceCode } = draft;
  const line = style.newline + indentOf(sourceCode, node) + indent;
  const inside = (part: Node): Edit[] =>
    edits.filter(({ range }) => part.range[0] <= range[0] && range[1] <= part.range[1]);
  const args = [
    ...node.arguments.map((part) => movedText(draft, part, inside(part), indent + style.indent)),
    options,
  ];
  return `${movedText(draft, node.callee, inside(node.callee), indent)}(${args.map((text) => line + style.indent + text).join(",")}${style.trailingComma}${line})`;
}

/** Whether the call is written `callee(a, b)`, with nothing between its parts that re-laying it would lose. */
function isPlainlyWritten({ sourceCode }: Draft, { node }: LlmCall): boolean {
  const parts = [node.callee, ...node.arguments];
  const gaps = parts.map((part, index) =>
    sourceCode.text.slice(part.range[1], parts[index + 1]?.range[0] ?? node.range[1]),
  );
  return (
    node.callee.range[0] === node.range[0] &&
    !isMultiline(node.callee) &&
    gaps.join("").replaceAll(", ", "") === "()"
  );
}

/**
 * Adds to `draft` the edits that put one call inside a policy. `stream` is the expression that opens a stream,
 * if the call is to go into `llm.stream`.
 */
export function wrapCall(draft: Draft, call: LlmCall, off: Settings, stream?: Node): void {
  const moved = expressionToWrap(draft, call, stream !== undefined);
  draft.check(...callerChecks(draft.analysis.project, call));
  // The `await` of a stream goes, unless a comment or a bracket stands between it and the call.
  const replaced =
    stream && /^(await\s+)?$/.test(draft.sourceCode.text.slice(stream.range[0], moved.range[0]))
      ? stream
      : moved;
  const { parameters, settings, edits, hoisted, runOptions } = planRun(draft, call, moved, off, (signal) =>
    hoist(draft, call, { moved, replaced, signal, isAwaited: stream !== undefined || isAwaited(moved) }),
  );
  const addsArgument = settings.length > 0 && call.sdk.options?.argument === call.node.arguments.length;
  const canBreak = moved === call.node && addsArgument && isPlainlyWritten(draft, call);
  const text = layOutRun(draft, replaced, {
    callee: `${policyName(draft, moved)}.${stream ? "stream" : "run"}`,
    head: `${parameters} =>`,
    body: (indent, width) => {
      const inline = movedText(draft, moved, edits, indent);
      const isLong = width !== Infinity && (inline.includes("\n") || inline.length > width);
      return canBreak && isLong
        ? brokenCall(draft, call, hoisted.edits, objectText(draft, settings), indent)
        : inline;
    },
    options: propertiesText(draft, [...runOptions, ...patienceOf(draft.analysis.project, call)]),
    shift: hoisted.shift,
  });
  draft.edits.push(replace(replaced, text));
}
