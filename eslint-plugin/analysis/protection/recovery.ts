// A drill sees one request fail and another follow with the same prompt. Whether that is a retry or a fallback, or
// just the next thing that the app does, shows only in the code.
import {
  callOf,
  childrenOf,
  closest,
  contains,
  descendants,
  isCall,
  isFinallyBlock,
  isFunction,
  isLoop,
  isReturnOrBreak,
  isTryBlock,
  keyOf,
  lastName,
  type Node,
  ownCode,
} from "../ast.js";
import { fileOf } from "../files/source-file.js";
import type { Retry } from "../retries/retry.js";

const OUTCOME_FIELD = /^(ok|success|failed|err|error|status|state|type|kind|code|name|outcome)$|reason$/i;
const EXIT = /^(Return|Break|Continue)Statement$/;

function ancestorsOf(node: Node): Node[] {
  return node.parent ? [node, ...ancestorsOf(node.parent)] : [node];
}

function namesIn(node: Node): string[] {
  return descendants(node).flatMap((part) => (part.type === "Identifier" ? part.name : []));
}

/** Such as `label === "spam"`, which asks what the answer was and not whether there was one. */
function comparesContent(node: Node): boolean {
  if (node.type !== "BinaryExpression") return false;
  const sides = [node.left, node.right];
  const isText = (side: Node): boolean =>
    side.type === "Literal" && typeof side.value === "string" && side.value !== "";
  return sides.some(isText) && !sides.some((side) => OUTCOME_FIELD.test(lastName(side)));
}

/** The variables by which a condition may ask how a call went. */
function askedIn(test: Node): string[] {
  if (comparesContent(test)) return [];
  return test.type === "Identifier" ? [test.name] : childrenOf(test).flatMap(askedIn);
}

/** The variables that say how the call at `from` went: those set in its `try`, from it, or from another of them. */
function outcomesOf(from: Node, code: Node[]): Set<string> {
  const attempt = closest(from, isTryBlock)?.parent;
  const names = new Set<string>();
  for (const node of code) {
    const target =
      node.type === "VariableDeclarator"
        ? node.id
        : node.type === "AssignmentExpression"
          ? node.left
          : undefined;
    if (!target || node.range[1] < from.range[0]) continue;
    if (
      contains(node, from) ||
      (attempt && contains(attempt, node)) ||
      namesIn(node).some((name) => names.has(name))
    )
      for (const name of namesIn(target)) names.add(name);
  }
  return names;
}

/** What decides whether `child` runs, if it is a branch or a loop's body. */
function conditionOf(child: Node): Node | undefined {
  const { parent } = child;
  if (child.type === "SwitchCase") return child.parent.discriminant;
  const test = parent?.type === "LogicalExpression" ? parent.left : parent && "test" in parent && parent.test;
  return test && test !== child ? test : undefined;
}

/** Whether `node` is a `catch` clause, the handler in `.catch(…)` or `.then(…, …)`, or the name of that method. */
function handlesFailure(node: Node): boolean {
  const isName = node.parent?.type === "MemberExpression" && node.parent.property === node;
  const call = isName ? callOf(node.parent!) : node.parent;
  if (!isCall(call)) return node.type === "CatchClause";
  const method = keyOf(call.callee);
  const handler = method === "catch" ? call.arguments[0] : method === "then" && call.arguments[1];
  return Boolean(handler) && (isName || handler === node);
}

/** Whether code runs only after some failure. */
export function isInHandler(node: Node): boolean {
  return ancestorsOf(node).slice(1).some(handlesFailure);
}

/**
 * Whether code that has waited for the call at `from` comes to the one at `to` only because the first has failed.
 * If the second `isReworded`, the first may have been its guard, and a test of the answer itself proves nothing.
 */
export function isRecovery(retries: Retry[], from: Node, to: Node, isReworded: boolean): boolean {
  const code = ownCode(closest(from, isFunction) ?? fileOf(from).ast);
  const outcomes = outcomesOf(from, code);
  const loop = ancestorsOf(from).find((part) => isLoop(part) && contains(part, to));
  const attempt = closest(from, isTryBlock);

  const tellsOutcome = (test: Node | undefined): boolean => {
    if (!test) return false;
    if (isReworded && !namesIn(test).some((name) => OUTCOME_FIELD.test(name))) return false;
    return contains(test, from) || askedIn(test).some((name) => outcomes.has(name));
  };
  const isBranch = (part: Node): boolean =>
    (part.parent === loop || !contains(part, from)) && tellsOutcome(conditionOf(part));
  const isHandler = (part: Node): boolean => {
    if (contains(part, from) || !handlesFailure(part)) return false;
    const handlesFirstCall = contains(part.parent!, from);
    return handlesFirstCall || !isReworded;
  };
  const comesBetween = (exit: Node): boolean => {
    // No exit skips its own `finally`.
    if (ancestorsOf(to).some((part) => isFinallyBlock(part) && contains(part.parent, exit))) return false;
    const leavesLoop = loop !== undefined && contains(loop, exit) && isReturnOrBreak(exit);
    return exit.range[1] > from.range[0] && (exit.range[1] <= to.range[0] || leavesLoop);
  };
  const isConditional = (part: Node): boolean => !contains(part, from) && conditionOf(part) !== undefined;
  const followsSuccess = (exit: Node): boolean => {
    if (contains(exit, from) || ancestorsOf(exit).some(isBranch)) return true;
    const mayBeGuard = isReworded && ancestorsOf(exit).some(isConditional);
    return attempt !== undefined && contains(attempt, exit) && !mayBeGuard;
  };
  const isLibrarysRetry = ({ node }: Retry): boolean =>
    from === to && isCall(node) && contains(node.callee, from);

  return (
    ancestorsOf(to).some((part) => isHandler(part) || isBranch(part)) ||
    code.some((node) => EXIT.test(node.type) && comesBetween(node) && followsSuccess(node)) ||
    retries.some(isLibrarysRetry)
  );
}
