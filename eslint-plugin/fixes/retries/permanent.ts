import { descendants, lastName, type Node } from "../../analysis/ast.js";
import { fileOf } from "../../analysis/files/source-file.js";
import type { Work } from "../../analysis/work/work.js";
import type { Draft } from "../draft.js";

/** A condition that holds for a permanent failure, and one that holds for any other. */
export interface PermanenceTest {
  holds: string;
  fails: string;
}

/** Whether an attempt can be aborted. That may be by a timer of its own, which is not the caller giving up. */
function mayBeAborted(work: Work | undefined): boolean {
  if (!work || work.kind === "passed-in") return true;
  return work.path.some(
    (call) =>
      fileOf(call).membersNamed("abort").length > 0 ||
      descendants(call).some((node) => /signal$/i.test(lastName(node))),
  );
}

/** For a response, or an error that no timer of the attempt's own can have caused. */
export function plainTest(draft: Draft, place: Node, subject: string): PermanenceTest {
  const holds = `${draft.use("isPermanent", place)}(${subject})`;
  return { holds, fails: `!${holds}` };
}

/** `subject` names an error. `work` is absent where it cannot be seen. */
export function errorTest(
  draft: Draft,
  place: Node,
  subject: string,
  work: Work | undefined,
): PermanenceTest {
  const test = plainTest(draft, place, subject);
  if (!mayBeAborted(work)) return test;
  const [kind, aborted] = [`${draft.use("classify", place)}(${subject}).kind`, draft.quoted("aborted")];
  return {
    holds: `${test.holds} && ${kind} !== ${aborted}`,
    fails: `${test.fails} || ${kind} === ${aborted}`,
  };
}
