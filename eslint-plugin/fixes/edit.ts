import type { Node } from "../analysis/ast.js";
import type { Analysis } from "../analysis/index.js";
import { goesTooDeep, MAX_NESTING } from "../analysis/nesting.js";

/** A change to the file's text. Offsets leave out a byte order mark, as ESLint's do. */
export interface Edit {
  range: readonly [number, number];
  text: string;
}

/** Edits to another file than the linted one, and the text that they fit. */
export interface FileEdits extends Pick<Offer, "edits" | "declaresPolicy"> {
  file: string;
  text: string;
}

/** Some code in one of the project's files. */
export interface Place {
  file: string;
  range: readonly [number, number];
}

/** One complete way to fix a finding, imports included. */
export interface Offer {
  title: string;
  edits: readonly Edit[];
  /**
   * What has not been shown, and is left to the author. It completes "Check that ...". An offer without one is
   * automatic: `autofix` and the bulk commands apply it.
   */
  check?: string;
  /** It declares a policy in the file, having found none to use. */
  declaresPolicy?: boolean;
  elsewhere?: FileEdits[];
  /** Present if the retry goes below the SDK, where a policy's fallback reaches: the calls that it then covers. */
  covers?: Place[];
}

/** Thrown while building an edit that cannot be shown safe. It completes "No edit is offered, because ...". */
export class Unsafe extends Error {}

/** An offer, the reason why it is unsafe, or nothing where the edit does not apply. */
export type Outcome = Offer | Unsafe | undefined;

export function isOffer(outcome: Outcome): outcome is Offer {
  return outcome !== undefined && !(outcome instanceof Unsafe);
}

export function isAutomatic(outcome: Outcome): outcome is Offer {
  return isOffer(outcome) && outcome.check === undefined;
}

/** The title as a menu shows it. */
export function labelOf({ title, check }: Offer): string {
  return check ? `${title} (check that ${check})` : title;
}

export function attempt<Built = Outcome>(build: () => Built): Built | Unsafe {
  try {
    return build();
  } catch (error) {
    if (error instanceof Unsafe) return error;
    throw error;
  }
}

/** Edits are built by recursion over the code, and follow names to anywhere in the file. */
export function checkNesting({ project }: Analysis): void {
  if (goesTooDeep(project.file.ast))
    throw new Unsafe(`the file has code nested more than ${MAX_NESTING} levels deep`);
}

/** Like `attempt`, for an edit that several findings offer: it is built once for each `subject`. */
export function attemptOnce<Subject>(
  analysis: Analysis,
  build: (analysis: Analysis, subject: Subject) => Outcome,
  subject: Subject,
): Outcome {
  return analysis.project.once(build, subject, undefined, undefined, () =>
    attempt(() => build(analysis, subject)),
  );
}

/** Stands on both sides of a part for the user to fill in. It is a noncharacter, so no source text has one. */
export const TAB_STOP = "\uFDD0";

export function tabStop(text: string): string {
  return TAB_STOP + text + TAB_STOP;
}

/** The `text` of `node`, fit to stand elsewhere. A comma expression needs its brackets, which its range leaves out. */
export function bracketed(node: Node, text: string): string {
  return node.type === "SequenceExpression" ? `(${text})` : text;
}

export function insert(offset: number, text: string): Edit {
  return { range: [offset, offset], text };
}

export function replace({ range }: { range: readonly [number, number] }, text: string): Edit {
  return { range, text };
}

/** Edits in order. Insertions at one offset are joined, as they were listed. */
export function inOrder(edits: readonly Edit[]): Edit[] {
  const ordered: Edit[] = [];
  for (const edit of edits.toSorted((a, b) => a.range[0] - b.range[0] || a.range[1] - b.range[1])) {
    const last = ordered.at(-1);
    if (last && last.range[1] > edit.range[0]) throw new Unsafe("its edits overlap");
    if (last?.range[1] === edit.range[0])
      ordered[ordered.length - 1] = { range: [last.range[0], edit.range[1]], text: last.text + edit.text };
    else ordered.push(edit);
  }
  return ordered;
}

/** The part of `text` in `range`, with the edits made. */
export function applyEdits(
  text: string,
  edits: readonly Edit[],
  [start, end]: readonly [number, number] = [0, text.length],
): string {
  let result = "";
  for (const { range, text: replacement } of inOrder(edits)) {
    result += text.slice(start, range[0]) + replacement;
    start = range[1];
  }
  return result + text.slice(start, end);
}
