import {
  closest,
  contains,
  descendants,
  dottedName,
  isFunction,
  isInConstructor,
  isWritten,
  lastName,
  type Node,
  unwrap,
} from "../../analysis/ast.js";
import { httpCallOf } from "../../analysis/calls/http.js";
import { fileOf, isReference, readsOf, variableOf, writesOf } from "../../analysis/files/source-file.js";
import type { Project } from "../../analysis/project.js";
import { resolve } from "../../analysis/values/resolve.js";
import { functionsIn } from "../../analysis/values/value.js";
import { sourcesOf } from "../../analysis/work/sources.js";
import type { Work } from "../../analysis/work/work.js";
import { changedBy } from "../calls/effects.js";
import type { Draft } from "../draft.js";
import { acts, reaches } from "./inert.js";

// A permanent failure is not worth repeating only if the next attempt would be the same as the last.

export const ALIKE = "a later attempt cannot succeed by being different";

/** Chance, the clock, or a variable or a field that other code sets, as a timer may set a token. */
function varies(_: Project, node: Node): boolean {
  if (/^(Math\.random|Date|performance)\b/.test(dottedName(node))) return true;
  const variable = isReference(node) && variableOf(node);
  const fields = node.type === "MemberExpression" ? fileOf(node).membersNamed(lastName(node)) : [];
  const writes = variable ? writesOf(variable).map(({ identifier }) => identifier) : fields.filter(isWritten);
  const fn = closest(node, isFunction);
  return writes.some((write) => closest(write, isFunction) !== fn && !isInConstructor(write));
}

/** Whether `change` is to a variable that the request reads, or that code outside `scope` may pass on to it. */
function changesInput(change: Node, scope: Node, { uses }: Work): boolean {
  const target = changedBy(change);
  const variable = target && variableOf(target.type === "MemberExpression" ? unwrap(target.object) : target);
  const isElsewhere = (read: Node): boolean =>
    !contains(scope, read) &&
    (read.range[0] < scope.range[0] || closest(read, isFunction) !== closest(scope, isFunction));
  return variable !== undefined && (uses.has(variable) || readsOf(variable).some(isElsewhere));
}

/**
 * Makes the guard a suggestion unless `code`, the part of `scope` that can lead to another attempt, sends the same
 * request each time and is otherwise inert. `checkFor` words the check for the first part that is not.
 */
export function checkAttempts(
  draft: Draft,
  work: Work,
  scope: Node,
  code: Node[],
  checkFor: (culprit: Node) => string = () => ALIKE,
): void {
  const { project } = draft.analysis;
  const { path, kind, uses } = work;
  if (kind === "passed-in")
    return draft.check(
      "no function that is passed in mends its own failure, or differs when it is called again",
    );
  // The helpers on the way to the request are read as part of the attempt.
  const steps = path.slice(0, -1).flatMap(({ callee }, index) => {
    const [fn, other] = functionsIn(resolve(project, callee));
    return fn && !other && contains(fn, path[index + 1]!) ? { callee: unwrap(callee), fn } : [];
  });
  const request = path.at(-1)!;
  const culprit = [...code, ...steps.flatMap(({ fn }) => descendants(fn.body))]
    .filter((node) => node !== request && !steps.some(({ callee }) => callee === node))
    .find(
      (node) => reaches(project, node, acts) || (contains(scope, node) && changesInput(node, scope, work)),
    );
  if (culprit) draft.check(checkFor(culprit));

  const given = isFunction(scope) ? scope.params : "left" in scope ? [scope.left] : [];
  const isGiven = (node: Node): boolean =>
    isReference(node) && node.name !== "signal" && uses.has(variableOf(node));
  const mayIntercept = (node: Node): boolean => fileOf(node).membersNamed("interceptors").length > 0;
  if (
    given.flatMap((pattern) => descendants(pattern)).some(isGiven) ||
    [...sourcesOf(path[0]!, scope).code].some((node) => reaches(project, node, varies)) ||
    [request, ...(httpCallOf(project, request)?.origins ?? [])].some(mayIntercept)
  )
    draft.check(ALIKE);
}
