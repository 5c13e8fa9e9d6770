import type { Position, ProtectedCall } from "../../eslint-plugin/standalone/index.js";
import type { Site } from "../../runtime/log/records.js";

/** A file's protected calls and its requests at one time. */
export type Outline = readonly ProtectedCall[];

type Test = (call: ProtectedCall) => boolean;

/** The call that passes `test` today, if only one does and only one did. */
function soleMatch(before: Outline, today: Outline, test: Test): ProtectedCall | undefined {
  const matches = today.filter(test);
  return matches.length === 1 && before.filter(test).length === 1 ? matches[0] : undefined;
}

/** The same code in another scope: it was cut and pasted, or its function was renamed. */
function findMoved(call: ProtectedCall, before: Outline, today: Outline): ProtectedCall | undefined {
  const moved = soleMatch(before, today, ({ code }) => code === call.code);
  // What is new in its old scope may be the call itself, edited, and the other a copy.
  const isNew: Test = ({ code }) => !before.some((other) => other.code === code);
  if (today.some((other) => other.scope === call.scope && isNew(other))) return undefined;
  const hasVanished: Test = ({ code }) => !today.some((other) => other.code === code);
  // A call that stood in that scope may have been edited into this code.
  return moved && !before.some((other) => other.scope === moved.scope && hasVanished(other))
    ? moved
    : undefined;
}

/**
 * New code in the same place, among neighbours that are all as they were. A different call that has taken
 * the place of an unnamed one cannot be told from a rewrite, and gets its runs.
 */
function findEdited(call: ProtectedCall, before: Outline, today: Outline): ProtectedCall | undefined {
  const isNeighbour: Test = ({ scope }) => scope === call.scope;
  const [were, are] = [before.filter(isNeighbour), today.filter(isNeighbour)];
  const edited = are[were.indexOf(call)];
  if (!edited || were.length !== are.length) return undefined;
  if (were.some((other, index) => other !== call && other.code !== are[index]!.code)) return undefined;
  const isAnother = call.name !== undefined && edited.name !== undefined && call.name !== edited.name;
  const wasAnothers = ({ name, code }: ProtectedCall): boolean =>
    code === edited.code || (name !== undefined && name !== call.name && name === edited.name);
  return isAnother || before.some(wasAnothers) ? undefined : edited;
}

/** Which of today's calls an earlier one has become. Absent if it is gone, or if there is any doubt. */
export function findAgain(call: ProtectedCall, before: Outline, today: Outline): ProtectedCall | undefined {
  const named = call.name && soleMatch(before, today, ({ name }) => name === call.name);
  if (named) return named;

  const isTwin: Test = ({ scope, code }) => scope === call.scope && code === call.code;
  const [were, are] = [before.filter(isTwin), today.filter(isTwin)];
  if (are.length) return were.length === are.length ? are[were.indexOf(call)] : undefined;

  const edited = findEdited(call, before, today);
  // If its old code stands elsewhere too, either may be the copy.
  const isCopied =
    today.filter(({ code }) => code === call.code).length >=
    before.filter(({ code }) => code === call.code).length;
  if (edited) return isCopied ? undefined : edited;
  return findMoved(call, before, today);
}

function compare(a: Position, b: Position): number {
  return a.line - b.line || a.character - b.character;
}

/** The call that a stack frame points at. The frame of a request is that of an SDK's call, and not of a policy's. */
export function callAt(
  outline: Outline,
  { line, column }: Site,
  isRequest: boolean,
): ProtectedCall | undefined {
  const frame = { line: line - 1, character: column - 1 };
  const holds: Test = ({ isBare, from, start, end }) =>
    (isRequest || !isBare) && compare(isRequest ? from : start, frame) <= 0 && compare(frame, end) < 0;
  // In a chain, the later links hold the earlier ones.
  return outline.filter(holds).sort((a, b) => compare(a.end, b.end))[0];
}

export function callNamed(outline: Outline, name: string | undefined): ProtectedCall | undefined {
  const [call, other] = outline.filter((candidate) => name && candidate.name === name);
  return other ? undefined : call;
}
