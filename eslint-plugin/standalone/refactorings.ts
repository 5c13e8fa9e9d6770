import { type Call, closest, isCall, type Node } from "../analysis/ast.js";
import { isProtected } from "../analysis/protection/is-protected.js";
import { isRun } from "../analysis/retries/policies.js";
import { wrapInPolicy } from "../fixes/calls/offers.js";
import { applyEdits, isOffer, labelOf } from "../fixes/edit.js";
import { refactoringsOf } from "../fixes/refactors/index.js";
import { analyseText } from "./linter.js";
import type { LintRequest, Refactoring } from "./requests.js";
import { editsBetween } from "./text-diff.js";

/** What can be added to the run at `offset`. A bare call there is wrapped by the same edits. */
export function refactorings({ offset, ...request }: LintRequest & { offset: number }): Refactoring[] {
  const analysis = analyseText(request);
  if (!analysis) return [];
  const { project, llmCalls } = analysis;
  const isHere = ({ range }: Node): boolean => range[0] <= offset && offset <= range[1];
  const run = project.file.calls.findLast((call) => isHere(call) && isRun(project, call));
  if (run)
    return refactoringsOf(analysis, run).map((offer) => ({ title: labelOf(offer), edits: offer.edits }));

  const index = llmCalls.findLastIndex(({ node }) => isHere(node));
  const wrap =
    index < 0 || isProtected(project, llmCalls[index]!)
      ? undefined
      : wrapInPolicy(analysis, llmCalls[index]!);
  if (!isOffer(wrap)) return [];
  const text = applyEdits(request.text, wrap.edits);
  const wrapped = analyseText({ ...request, text })!;
  const newRun = closest(
    wrapped.llmCalls[index]!.node,
    (node): node is Call => isCall(node) && isRun(wrapped.project, node),
  );
  return (newRun ? refactoringsOf(wrapped, newRun) : []).map(({ title, edits }) => ({
    title: labelOf({ title, edits, check: wrap.check }),
    edits: editsBetween(request.text, applyEdits(text, edits)),
  }));
}
