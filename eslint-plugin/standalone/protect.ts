import { applyEdits, type Edit, inOrder, isAutomatic } from "../fixes/edit.js";
import { lint } from "./lint.js";
import { formatChanges } from "./prettier.js";
import {
  CALL_RULE,
  type Formatted,
  type LintRequest,
  type NewText,
  type Problem,
  type ProtectRequest,
  type Protection,
} from "./requests.js";
import { editsBetween, offsetAfter, offsetsIn } from "./text-diff.js";

/** Each pass makes at least one edit. Edits that share an import or a loop take a pass each. */
const MAX_PASSES = 30;

/** A Prettier that fails costs the layout, and not the edits. */
export async function format({ file, text, before = "" }: NewText): Promise<Formatted> {
  try {
    return { text: await formatChanges(file, before, text) };
  } catch (error) {
    const { stderr, message } = error as Error & { stderr?: string };
    return { text, formatError: (stderr || message).trim().split("\n")[0] };
  }
}

function problemsIn(request: LintRequest, isWanted: (problem: Problem) => boolean): Problem[] {
  const { problems, skipped } = lint(request);
  if (skipped) throw new Error(`${request.file} could not be protected: ${skipped}`);
  return problems.filter(isWanted);
}

/** The automatic offers that can be made together. As in ESLint, none may reach into the span of another. */
function compatibleOffers(problems: Problem[]): { title: string; edits: Edit[] }[] {
  const offers = problems
    .flatMap(({ offers: [offer] }) =>
      isAutomatic(offer) ? { title: offer.title, edits: inOrder(offer.edits) } : [],
    )
    .sort((a, b) => a.edits[0]!.range[0] - b.edits[0]!.range[0]);
  let end = -1;
  return offers.filter(({ edits }) => {
    if (edits[0]!.range[0] <= end) return false;
    end = edits.at(-1)!.range[1];
    return true;
  });
}

/** Does to a text what `eslint --fix` does with `autofix: true`, and says what it did and what is left. */
export async function protect({
  isTrusted,
  allRules,
  except = [],
  ...request
}: ProtectRequest): Promise<Protection> {
  const { file, text: before } = request;
  const isWanted = ({ rule }: Problem): boolean => allRules === true || rule === CALL_RULE;
  const applied: string[] = [];
  // ESLint's ranges start after a byte order mark.
  const bom = before.startsWith("\uFEFF") ? "\uFEFF" : "";
  let fixed = before;
  let left = problemsIn(request, isWanted);
  let spared = except.map(offsetsIn(before.slice(bom.length)));
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const offsetOf = offsetsIn(fixed.slice(bom.length));
    const offers = compatibleOffers(left.filter(({ start }) => !spared.includes(offsetOf(start))));
    if (!offers.length) break;
    applied.push(...offers.map(({ title }) => title));
    const edits = offers.flatMap((offer) => offer.edits);
    fixed = bom + applyEdits(fixed.slice(bom.length), edits);
    spared = spared.map((offset) => offsetAfter(edits, offset));
    left = problemsIn({ ...request, text: fixed }, isWanted);
  }
  const { text, formatError }: Formatted = isTrusted
    ? await format({ file, text: fixed, before })
    : { text: fixed };
  if (text !== fixed) left = problemsIn({ ...request, text }, isWanted);
  return { edits: editsBetween(before, text), applied, left, formatError };
}
