import { contains, descendants, isWritten, type Node, ownCode } from "../../analysis/ast.js";
import { soleConstant } from "../../analysis/values/options.js";
import { llmCallOf } from "../../analysis/calls/recognise.js";
import { isDeclaredIn, isReference } from "../../analysis/files/source-file.js";
import type { Analysis } from "../../analysis/index.js";
import { playToEnd } from "../../analysis/paths/play.js";
import { withinLimits } from "../../analysis/retries/cycle.js";
import type { Retry } from "../../analysis/retries/retry.js";
import { resolve } from "../../analysis/values/resolve.js";
import { propertiesText } from "../call-options.js";
import { expressionToWrap } from "../calls/hazards.js";
import { isPure } from "../calls/effects.js";
import { fragileReferences } from "../calls/fragile.js";
import { NOTHING_HOISTED } from "../calls/hoist.js";
import { clientOf, modelIn, requestOf } from "../calls/request.js";
import { offPerCall } from "../calls/retry-switch.js";
import { optionsIndex } from "../calls/run-options.js";
import { planRun } from "../calls/run-plan.js";
import { Draft } from "../draft.js";
import { attemptOnce, type Offer, type Outcome, Unsafe } from "../edit.js";
import { layOutOptions, movedText } from "../layout.js";
import { policyName } from "../policy-name.js";
import { indentOf } from "../style.js";
import { CAP } from "./configured.js";
import { plus } from "./counter.js";
import { type BareLoop, bareLoopOf } from "./bare-loop.js";

/** The loop's attempts, in terms of its own bound where that has a name. */
function attemptsText(draft: Draft, { bounds }: BareLoop, attempts: number): string {
  const [bound] = bounds;
  if (!bound) return String(attempts);
  const value = soleConstant(resolve(draft.analysis.project, bound));
  if (typeof value !== "number" || bounds.some((other) => draft.text(other) !== draft.text(bound)))
    throw new Unsafe("its count of attempts is not plain");
  return plus(draft.text(bound), attempts - value);
}

/** The code that the run repeats, and what is done with the run's value. */
function shapeOf(draft: Draft, { block }: BareLoop, call: Node): { moved: Node; lead: string } {
  const [first, second] = block.body;
  const isCallAlone = (node: Node | null): boolean =>
    node?.type === "AwaitExpression" && node.argument === call;
  if (first?.type === "ReturnStatement" && isCallAlone(first.argument))
    return { moved: call, lead: "return await " };
  if (
    block.body.length === 2 &&
    first?.type === "ExpressionStatement" &&
    second?.type === "BreakStatement" &&
    !second.label
  ) {
    const { expression } = first;
    if (isCallAlone(expression)) return { moved: call, lead: "await " };
    if (
      expression.type === "AssignmentExpression" &&
      expression.operator === "=" &&
      isPure(expression.left) &&
      isCallAlone(expression.right)
    )
      return { moved: call, lead: `${draft.text(expression.left)} = await ` };
  }
  const leaks = ownCode(block).some(
    (node) =>
      /^(Break|Continue)Statement$|^YieldExpression$/.test(node.type) ||
      (node.type === "VariableDeclaration" && node.kind === "var") ||
      (isWritten(node) && isReference(node) && !isDeclaredIn(block, node)),
  );
  if (leaks || block.body.at(-1)?.type !== "ReturnStatement")
    throw new Unsafe("its attempts do more than return a value");
  return { moved: block, lead: "return await " };
}

/** Deletes a statement, with its line if it has one to itself. */
function remove(draft: Draft, statement: Node, isAfterLoop: boolean): void {
  const { sourceCode } = draft;
  const [before, after] = [
    sourceCode.getTokenBefore(statement, { includeComments: true }),
    sourceCode.getTokenAfter(statement, { includeComments: true }),
  ];
  draft.edits.push({
    range: isAfterLoop ? [before!.range[1], statement.range[1]] : [statement.range[0], after!.range[0]],
    text: "",
  });
}

function buildReplacement(analysis: Analysis, { written, isUnbounded }: Retry): Offer | undefined {
  const { project, sourceCode } = analysis;
  const bare = written && bareLoopOf(project, written);
  const call = bare && llmCallOf(project, written.work.path[0]!);
  if (!call || analysis.llmCalls.some((other) => other.node !== call.node && contains(bare.loop, other.node)))
    return undefined;
  const { loop, block, declarations, finalThrow, rethrowsLast } = bare;
  const end = withinLimits(() => playToEnd(project, loop, written!.work, { work: "throws" }));
  const off = offPerCall(analysis, call);
  if (!off || !(isUnbounded || (end && (end.throws || rethrowsLast)))) return undefined;

  const draft = new Draft(analysis, loop);
  const { moved, lead } = shapeOf(draft, bare, expressionToWrap(draft, call));
  const returns = lead.startsWith("return");
  // More than the call is repeated only for the errors that repeated it before.
  if ((finalThrow && !returns) || (moved === block && bare.isSelective)) return undefined;
  const plan = planRun(draft, call, moved, off, () => NOTHING_HOISTED);
  // As in the loop, each attempt evaluates its arguments. The run's own options are evaluated outside.
  const outside = [clientOf(call), modelIn(requestOf(call)), call.node.arguments[optionsIndex(call) ?? 1]];
  const awaits = moved !== block && ownCode(moved).some(({ type }) => /Await|Yield/.test(type));
  if (
    awaits ||
    fragileReferences(draft, moved, true).length ||
    [...outside, ...(outside[1] ? [] : [requestOf(call)])].some(
      (node) => node && descendants(node).some((part) => isDeclaredIn(block, part)),
    )
  )
    throw new Unsafe("its attempts depend on values that cannot move into a callback");
  draft.check("the policy's waits will do in place of the loop's");
  const attempts = end ? attemptsText(draft, bare, end.attempts) : String(CAP);
  const properties = propertiesText(draft, [...plan.runOptions, ["maxAttempts.unlessPermanent", attempts]]);

  // The `try` block's code is two levels in, which is where the callback's goes too.
  const { newline, indent, trailingComma, semicolon } = draft.style;
  const line = (depth: number): string => newline + indentOf(sourceCode, loop) + indent.repeat(depth);
  const options = layOutOptions(draft, properties, indentOf(sourceCode, loop) + indent);
  const body = movedText(draft, moved, plan.edits, "");
  const callback =
    moved === block ? `async ${plan.parameters} => ${body}` : `${plan.parameters} =>${line(2)}${body}`;
  const dropped = [...declarations, loop, ...(finalThrow ? [finalThrow] : [])];
  const comments = dropped
    .flatMap((node) => sourceCode.getCommentsInside(node))
    .filter(({ range }) => range[0] < moved.range[0] || range[1] > moved.range[1]);
  const kept = comments.map(({ range }) => sourceCode.text.slice(...range) + line(0)).join("");
  draft.edits.push({
    range: loop.range,
    text: `${kept}${lead}${policyName(draft, loop)}.run(${line(1)}${callback},${line(1)}${options}${trailingComma}${line(0)})${semicolon}`,
  });
  for (const node of dropped) if (node !== loop) remove(draft, node, node === finalThrow);
  return draft.offer("Replace the loop by a retry policy");
}

/** Swaps a loop that only retries one LLM call for a run that retries the same failures as often. */
export function replaceLoop(analysis: Analysis, retry: Retry): Outcome {
  // Every rule that reports the loop offers this.
  return attemptOnce(analysis, buildReplacement, retry);
}
