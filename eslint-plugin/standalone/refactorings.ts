import { type Call, closest, isCall, type Node } from "../analysis/ast.js";
import type { LlmCall } from "../analysis/calls/llm-call.js";
import type { Analysis } from "../analysis/index.js";
import { isProtected } from "../analysis/protection/is-protected.js";
import { isRun } from "../analysis/retries/policies.js";
import { offersFor, wrapInPolicy } from "../fixes/calls/offers.js";
import { iteratedStream } from "../fixes/calls/streams.js";
import { applyEdits, isOffer, labelOf, type Offer } from "../fixes/edit.js";
import { isRefactorable, refactoringsOf } from "../fixes/refactors/index.js";
import { analyseText } from "./linter.js";
import type { LintRequest, Refactoring } from "./requests.js";
import { editsBetween } from "./text-diff.js";

/** The edits that put a call into `llm.run` and, if it is a stream that is read on the spot, into `llm.stream`. */
function wrapsOf(analysis: Analysis, call: LlmCall): Offer[] {
  const outcomes = iteratedStream(analysis.project, call)
    ? offersFor(analysis, call)
    : [wrapInPolicy(analysis, call)];
  return outcomes.filter(isOffer).filter(({ covers }) => !covers);
}

/** What can be added once `wrap` has put the file's call number `index` into a run. Each includes the wrap. */
function offersAfter(wrap: Offer, request: LintRequest, index: number): Offer[] {
  const text = applyEdits(request.text, wrap.edits);
  const wrapped = analyseText({ ...request, text })!;
  const run = closest(
    wrapped.llmCalls[index]!.node,
    (node): node is Call => isCall(node) && isRun(wrapped.project, node),
  );
  return (run ? refactoringsOf(wrapped, run) : []).map(({ title, edits }) => ({
    title,
    check: wrap.check,
    edits: editsBetween(request.text, applyEdits(text, edits)),
  }));
}

function offersAt(request: LintRequest, offset: number): Offer[] {
  const analysis = analyseText(request);
  if (!analysis) return [];
  const { project, llmCalls } = analysis;
  const isHere = ({ range }: Node): boolean => range[0] <= offset && offset <= range[1];
  const ours = project.file.calls.filter((call) => isHere(call) && isRefactorable(project, call));
  const index = llmCalls.findLastIndex(({ node }) => isHere(node));
  // A run goes first, then a bare call, and then a policy.
  const chosen = ours.findLast((call) => isRun(project, call)) ?? (index < 0 ? ours.at(-1) : undefined);
  if (chosen) return refactoringsOf(analysis, chosen);

  if (index < 0 || isProtected(project, llmCalls[index]!)) return [];
  const offers = wrapsOf(analysis, llmCalls[index]!).flatMap((wrap) => offersAfter(wrap, request, index));
  // Each comes with the first wrap under which it works.
  return offers.filter((offer) => offer === offers.find(({ title }) => title === offer.title));
}

/** What can be added to the run or the policy at `offset`. A bare call there is wrapped by the same edits. */
export function refactorings({ offset, ...request }: LintRequest & { offset: number }): Refactoring[] {
  return offersAt(request, offset).map((offer) => ({ title: labelOf(offer), edits: offer.edits }));
}
