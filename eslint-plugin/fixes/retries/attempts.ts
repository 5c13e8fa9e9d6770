import {
  type Call,
  closest,
  contains,
  descendants,
  followsAwait,
  type FunctionNode,
  isCall,
  isFunction,
  isLoop,
  lastName,
  type Node,
  ownCode,
} from "../../analysis/ast.js";
import { isReference, type Variable, variableOf } from "../../analysis/files/source-file.js";
import type { Project } from "../../analysis/project.js";
import { resolve } from "../../analysis/values/resolve.js";
import { isKnownPackage } from "../../sdks/index.js";
import type { Work } from "../../analysis/work/work.js";
import type { Draft } from "../draft.js";
import type { Written } from "./handler.js";
import { onlyComputes, onlyReports } from "./inert.js";

// A permanent failure is not worth repeating only if the next attempt would be the same as the last. A guard is
// automatic where that can be seen.

const ALIKE = "a later attempt cannot succeed by being different";
const IS_CHANCE = /random|sample|shuffle|uuid/i;
const BUILDS =
  /^(map|flatMap|filter|join|concat|split|replace|replaceAll|flat|at|find|setTimeout|abort|timeout)$/;
const CHANGES_RECEIVER = /^(push|pop|shift|unshift|splice|set|add|delete|clear)$/;

/** What `node` changes, if it is an assignment, a count, a `delete` or a call such as `push`. */
export function changedBy(node: Node): Node | undefined {
  if (node.type === "AssignmentExpression") return node.left;
  if (node.type === "UpdateExpression" || (node.type === "UnaryExpression" && node.operator === "delete"))
    return node.argument;
  if (!isCall(node) || node.callee.type !== "MemberExpression") return undefined;
  if (lastName(node.callee) === "assign") return node.arguments[0];
  return CHANGES_RECEIVER.test(lastName(node.callee)) ? node.callee.object : undefined;
}

/** Whether `node` changes something, or is a call that is not known only to compute or to report. */
export function mayAct(node: Node): boolean {
  return changedBy(node) !== undefined || (isCall(node) && !onlyComputes(node) && !onlyReports(node));
}

/** The variable at the root of `a.b.c`, or the name of the field in `this.b.c`. */
function rootOf(node: Node): Variable | string | undefined {
  if (node.type !== "MemberExpression") return isReference(node) ? variableOf(node) : undefined;
  return node.object.type === "ThisExpression" ? lastName(node) : rootOf(node.object);
}

/** The code that leads up to a request inside `body`, and the request itself. Logging, counting and waiting are left out. */
function codeUpTo(request: Call, body: Node, waits: readonly Node[]): Node[] {
  const isAside = (node: Node): boolean =>
    (isCall(node) && onlyReports(node)) ||
    (node.type === "ExpressionStatement" && node.expression.type === "UpdateExpression") ||
    (node.type.endsWith("Statement") &&
      !contains(node, request) &&
      waits.some((wait) => contains(node, wait)));
  return descendants(body, (node) => !isAside(node)).filter(
    (node) => node.range[0] < request.range[1] && !isAside(node),
  );
}

/** What a request is made from. */
export function inputsOf(
  request: Call,
  body: Node,
  waits: readonly Node[] = [],
): Set<Variable | string | undefined> {
  const isResult = (node: Node): boolean => {
    const { parent } = node;
    return parent?.type === "AssignmentExpression" && parent.left === node && contains(parent.right, request);
  };
  return new Set(
    codeUpTo(request, body, waits).flatMap((node) => (isResult(node) ? [] : (rootOf(node) ?? []))),
  );
}

export function changesInput(node: Node, inputs: Set<unknown>): boolean {
  const changed = changedBy(node);
  return changed !== undefined && descendants(changed).some((part) => inputs.has(rootOf(part)));
}

function changesOutside(fn: Node, node: Node): boolean {
  const changed = changedBy(node);
  const holder = changed && rootOf(changed);
  return changed !== undefined && !(typeof holder === "object" && contains(fn, holder.identifiers[0]!));
}

/** Whether a call can be seen to give the same result each time: it only computes, and so does all that it calls. */
function isSteady(project: Project, call: Call): boolean {
  const name = lastName(call.callee);
  if (IS_CHANCE.test(name)) return false;
  if (onlyComputes(call) || onlyReports(call) || BUILDS.test(name)) return true;
  if (followsAwait(call)) return false;
  return resolve(project, call.callee).every((callee) => {
    if (callee.kind === "external") return isKnownPackage(callee.module) || callee.module === "zod";
    if (callee.kind !== "function") return false;
    const isSteadyPart = (node: Node): boolean =>
      !changesOutside(callee.node, node) && (!isCall(node) || isSteady(project, node));
    return project.once(isSteady, callee.node, true, false, () =>
      descendants(callee.node).every(isSteadyPart),
    );
  });
}

/** Other work that shares the request's `try`, and whose own failure another answer may cure. */
function laterWork(request: Call, body: Node): Node[] {
  const attempt = closest(
    request,
    (node): node is Node => node.parent?.type === "TryStatement" && contains(body, node),
  );
  return ownCode(attempt ?? (isFunction(body.parent) ? body : request)).filter(
    (node) => node.range[0] >= request.range[1] && isCall(node) && followsAwait(node) && !onlyComputes(node),
  );
}

/** Whether running `body` again may lead to other requests than it did before. */
function mayDiffer(project: Project, request: Call, body: Node, waits: readonly Node[] = []): boolean {
  const inputs = inputsOf(request, body, waits);
  for (const input of inputs)
    if (typeof input === "object" && contains(body, input.identifiers[0]!)) inputs.delete(input);
  const varies = (node: Node): boolean =>
    isCall(node) && !contains(node, request) && !isSteady(project, node);
  return (
    codeUpTo(request, body, waits).some(varies) ||
    laterWork(request, body).some((node) => !waits.includes(node)) ||
    descendants(body).some((node) => changesInput(node, inputs))
  );
}

/** Whether a function on the way to the request does something of its own about a failure. */
function handlesFailure(fn: FunctionNode): boolean {
  const handlers = ownCode(fn.body).flatMap((node): Node[] => {
    if (node.type === "CatchClause") return [node];
    return isCall(node) && lastName(node.callee) === "catch" ? node.arguments : [];
  });
  return handlers.flatMap((handler) => descendants(handler)).some(mayAct);
}

/** `skipped` is how many steps of the work's path have been judged already. */
function checkPath(draft: Draft, { kind, path }: Work, skipped: number): void {
  if (kind === "passed-in")
    return draft.check(
      "no function that is passed in mends its own failure, or differs when it is called again",
    );
  const differs = path.slice(skipped).some((call) => {
    const fn = closest(call, isFunction);
    return fn !== undefined && (mayDiffer(draft.analysis.project, call, fn.body) || handlesFailure(fn));
  });
  if (differs) draft.check(ALIKE);
}

/** For the function that a library repeats, which is told the attempt's number. */
export function checkRepeatedAlike(draft: Draft, work: Work | undefined): void {
  if (!work) return draft.check(ALIKE);
  const [first] = work.path;
  const fn = first && closest(first, isFunction);
  const inputs = fn ? [...inputsOf(first, fn.body)] : [];
  const isTold = (input: (typeof inputs)[number]): boolean =>
    typeof input === "object" &&
    input.name !== "signal" &&
    fn!.params.some((param) => contains(param, input.identifiers[0]!));
  if (inputs.some(isTold)) draft.check(ALIKE);
  checkPath(draft, work, 0);
}

/** What a loop's head, or a recursion's restart, gives a new value for each attempt. */
function renewedBy({ scope, again }: Written): Node[] {
  if (!isLoop(scope)) {
    const isPassedOn = (call: Call, param: Node, index: number): boolean =>
      call.arguments[index]?.type === "Identifier" &&
      lastName(call.arguments[index]) === lastName(param.type === "AssignmentPattern" ? param.left : param);
    return scope.params.filter((param, index) => !again.every((call) => isPassedOn(call, param, index)));
  }
  if ("left" in scope) return [scope.left];
  return [scope.test, "update" in scope ? scope.update : null]
    .flatMap((part) => (part ? descendants(part) : []))
    .flatMap((node) => changedBy(node) ?? []);
}

export function checkWrittenAlike(draft: Draft, written: Written): void {
  const { scope, work, waits } = written;
  const request = work.path[0]!;
  const body = contains(scope.body, request) ? scope.body : (closest(request, isFunction)?.body ?? request);
  const inputs = inputsOf(request, body, waits);
  const isRenewed = renewedBy(written).some((name) =>
    descendants(name).some((part) => isReference(part) && inputs.has(variableOf(part))),
  );
  if (isRenewed || mayDiffer(draft.analysis.project, request, body, waits)) draft.check(ALIKE);
  checkPath(draft, work, 1);
}
