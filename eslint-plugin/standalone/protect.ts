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

/** The text between two passes, its findings, and the offsets of those that are to stay. */
interface State {
  code: string;
  left: Problem[];
  spared: number[];
}

/** The titles of the offers that one pass took, and the state that it left. */
interface Pass {
  titles: string[];
  state: State;
}

function keepsSpared({ code, left, spared }: State): boolean {
  const starts = left.map(({ start }) => start).map(offsetsIn(code));
  return spared.every((offset) => starts.includes(offset));
}

/** Makes the edits that can be made together, if any are left, and leaves the spared findings as they are. */
function nextPass(state: State, after: (state: State, edits: readonly Edit[]) => State): Pass | undefined {
  const passOver = (problems: Problem[]): Pass | undefined => {
    const offers = compatibleOffers(problems);
    if (!offers.length) return undefined;
    const edits = offers.flatMap((offer) => offer.edits);
    return { titles: offers.map(({ title }) => title), state: after(state, edits) };
  };
  const offsetOf = offsetsIn(state.code);
  const wanted = state.left.filter(
    ({ start, offers }) => isAutomatic(offers[0]) && !state.spared.includes(offsetOf(start)),
  );
  const pass = passOver(wanted);
  if (!pass || keepsSpared(pass.state)) return pass;
  // A wanted call shares a client or an expression with a spared one, so each offer is tried alone.
  return passOver(
    wanted.flatMap((problem) => {
      const offer = problem.offers.find(
        (other) => isAutomatic(other) && keepsSpared(after(state, other.edits)),
      );
      return offer ? { ...problem, offers: [offer] } : [];
    }),
  );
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
  const stateOf = (code: string, spared: number[]): State => ({
    code,
    spared,
    left: problemsIn({ ...request, text: bom + code }, isWanted),
  });
  const after = ({ code, spared }: State, edits: readonly Edit[]): State =>
    stateOf(
      applyEdits(code, edits),
      spared.map((offset) => offsetAfter(edits, offset)),
    );

  const original = before.slice(bom.length);
  let state = stateOf(original, except.map(offsetsIn(original)));
  for (let passes = 0; passes < MAX_PASSES; passes++) {
    const pass = nextPass(state, after);
    if (!pass) break;
    applied.push(...pass.titles);
    state = pass.state;
  }
  const fixed = bom + state.code;
  const { text, formatError }: Formatted = isTrusted
    ? await format({ file, text: fixed, before })
    : { text: fixed };
  const left = text === fixed ? state.left : problemsIn({ ...request, text }, isWanted);
  return { edits: editsBetween(before, text), applied, left, formatError };
}
