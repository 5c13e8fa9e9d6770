import {
  closest,
  descendants,
  isCall,
  isFunction,
  isLoop,
  lastName,
  memoize,
  type Node,
  type NodeOf,
  statementsAfter,
} from "../../analysis/ast.js";
import { isReference, variableOf } from "../../analysis/files/source-file.js";
import { isLogging } from "../../analysis/work/logging.js";
import { sourcesOf } from "../../analysis/work/sources.js";
import { changedBy } from "../calls/effects.js";
import type { Draft } from "../draft.js";
import { insert, Unsafe } from "../edit.js";
import type { Written } from "./handler.js";
import type { PermanenceTest } from "./permanent.js";

// A guard treats a permanent failure as the last attempt. So it joins the cap, the `if` that tests the count and
// gives up. Where there is no cap, it stands ahead of the wait.

type IfStatement = NodeOf<"IfStatement">;

export interface Guard extends Written {
  /** The name of the error or the response. */
  subject: Node | null | undefined;
  /** The block that the failure reaches, and its statements from there on. */
  block: NodeOf<"BlockStatement">;
  statements: Node[];
  test: PermanenceTest;
  /** The statement that throws the failure. Absent where the loop would catch it again. */
  rethrow: string | undefined;
}

/** An error tracker or a metric is not a log that can be skipped. */
const LOG_LEVEL = /^(log|debug|info|warn|error)$/;

const isIf = (node: Node | undefined): node is IfStatement => node?.type === "IfStatement";
const isMix = (node: Node): boolean => node.type === "LogicalExpression" && node.operator !== "??";
const isLog = (node: Node): boolean =>
  node.type === "ExpressionStatement" &&
  isCall(node.expression) &&
  isLogging(node.expression) &&
  LOG_LEVEL.test(lastName(node.expression.callee));

/** The names that are counted, taken from a list, or passed on changed. */
const countersOf = memoize(({ scope, again }: Guard): Node[] =>
  descendants(scope).flatMap((node) => {
    if ("operator" in node && /^(\+\+|--|[-+*]=)$/.test(node.operator)) return changedBy(node)!;
    const isRenewed = node === scope || again.some((call) => call === node.parent);
    return isRenewed && "left" in node ? descendants(node.left) : [];
  }),
);

function reads({ scope }: Guard, node: Node, name: Node | null | undefined): boolean {
  return Boolean(name) && sourcesOf(node, scope).variables.has(variableOf(name!)!);
}

/** Whether `node` depends on a variable that says which attempt it is. */
function readsCount(guard: Guard, node: Node): boolean {
  return countersOf(guard).some((counter) => reads(guard, node, counter));
}

/** Whether `node` waits for the next attempt, or starts it. */
function retries({ waits, again }: Guard, node: Node): boolean {
  return descendants(node).some((part) =>
    isCall(part) ? [...waits, ...again].includes(part) : part.type === "ContinueStatement" && !part.label,
  );
}

export function givesUp(guard: Guard, node: Node | null | undefined): boolean {
  const last = node?.type === "BlockStatement" ? node.body.at(-1) : node;
  return /^(Throw|Return|Break)Statement$/.test(last?.type ?? "") && !retries(guard, node!);
}

/** Whether `node` only counts, declares, logs, waits or restarts. */
function prepares(guard: Guard, node: Node | null): boolean {
  if (node?.type === "BlockStatement") return node.body.every((statement) => prepares(guard, statement));
  if (node?.type === "IfStatement")
    return prepares(guard, node.consequent) && prepares(guard, node.alternate);
  if (!node || node.type === "VariableDeclaration" || isLog(node)) return true;
  const changed = node.type === "ExpressionStatement" && changedBy(node.expression);
  if (changed) {
    const isDelay =
      guard.waits.some((wait) => reads(guard, wait, changed)) && !reads(guard, node, guard.subject);
    return isDelay || countersOf(guard).includes(changed);
  }
  return /^(Expression|Continue|Return)/.test(node.type) && retries(guard, node);
}

/** The operator that joins a guard to `node`, if it is a cap: `||` where its test gives up, `&&` where it retries. */
function capOperator(guard: Guard, node: Node): "||" | "&&" | undefined {
  if (!isIf(node)) return undefined;
  const operator = givesUp(guard, node.consequent) ? "||" : "&&";
  const isByCount = (test: Node): boolean =>
    test.type === "LogicalExpression"
      ? test.operator === operator && (isByCount(test.left) || isByCount(test.right))
      : readsCount(guard, test) &&
        !reads(guard, test, guard.subject) &&
        ![...sourcesOf(test, guard.scope).code].some(isMix);
  const otherwise = node.alternate ? [node.alternate] : statementsAfter(node);
  const endsOtherwise = givesUp(guard, otherwise.at(-1)) && !otherwise.some((next) => retries(guard, next));
  return isByCount(node.test) && (operator === "||" || endsOtherwise) ? operator : undefined;
}

/** Code other than the cap that tells the last attempt from the rest, and so would notice an early end. */
function otherUseOfCount(guard: Guard, cap: Node | undefined): Node | undefined {
  const { scope } = guard;
  const isMessage = (node: Node): boolean => node.type === "ThrowStatement" || isLog(node);
  const isUse = (node: Node): boolean => {
    if (node.range[0] >= scope.range[1]) return isReference(node) && readsCount(guard, node);
    if (isIf(node)) return readsCount(guard, node.test) && !(retries(guard, node) && prepares(guard, node));
    return (
      /^(Switch|Logical|Conditional)/.test(node.type) &&
      /^(Block|Expression)/.test(node.parent!.type) &&
      readsCount(guard, node)
    );
  };
  return descendants(closest(guard.block, isFunction) ?? scope.parent, (node) => !isMessage(node)).find(
    (node) => node !== cap && node.range[0] > scope.range[0] && isUse(node),
  );
}

/** What runs after `node` on the way to the next attempt. */
function following(node: Node, scope: Node): Node[] {
  const rest = node === scope ? [] : statementsAfter(node);
  const ends = node === scope || rest.some(({ type }) => /^(Continue|Return)/.test(type));
  return ends ? rest : [...rest, ...following(node.parent!, scope)];
}

/** A log line such as "Retrying", which would be untrue of a permanent failure and says nothing else. */
function announces(draft: Draft, guard: Guard, node: Node): boolean {
  return isLog(node) && /retry|again|waiting/i.test(draft.text(node)) && !reads(guard, node, guard.subject);
}

function checkSkipped(draft: Draft, guard: Guard, skipped: Node[], cap?: Node): void {
  const runs = (node: Node): boolean => !skipped.includes(node);
  const tells = (node: Node): boolean =>
    /^(Throw|Expression)/.test(node.type) && reads(guard, node, guard.subject);
  // A log may be skipped, unless it is all that anyone would hear of the failure.
  const isTold = descendants(guard.block, runs).filter(runs).some(tells);
  const isLost = (node: Node): boolean => !isTold && isLog(node) && !announces(draft, guard, node);
  const missed = skipped.find((node) => !prepares(guard, node) || descendants(node).some(isLost));
  if (missed) draft.check(`line ${missed.loc.start.line} need not run for a permanent failure`);
  const other = otherUseOfCount(guard, cap);
  if (other) draft.check(`line ${other.loc.start.line} need not see the count run out`);
}

function joinCap(draft: Draft, guard: Guard, cap: IfStatement): void {
  const { test, consequent, alternate } = cap;
  const operator = capOperator(guard, cap)!;
  const condition = operator === "||" ? guard.test.holds : guard.test.fails;
  const isLoose = /^(Conditional|Assignment|Sequence)/.test(test.type);
  const added = condition.includes(operator === "&&" ? "||" : "&&") ? `(${condition})` : condition;
  draft.edits.push(
    insert(test.range[0], isLoose ? "(" : ""),
    insert(test.range[1], `${isLoose ? ")" : ""} ${operator} ${added}`),
  );
  const rest = operator === "||" || alternate ? following(cap, guard.scope) : [];
  const branch = operator === "||" ? alternate : consequent;
  checkSkipped(draft, guard, branch ? [branch, ...rest] : rest, cap);
}

export function placeGuard(draft: Draft, guard: Guard): void {
  const { statements, block, scope, subject, rethrow } = guard;
  const cap = statements.filter(isIf).find((node) => capOperator(guard, node));
  if (cap) return joinCap(draft, guard, cap);

  const retrying = statements.filter((node) => retries(guard, node));
  const wait = retrying.find((node) => !isIf(node) || node.alternate || !reads(guard, node.test, subject));
  // As in `if (!response.ok) { ... } return response`, where only a branch goes on to another attempt.
  const branch = retrying.filter(isIf).at(-1)?.consequent;
  const isOnlyWayOn = !wait && (!isLoop(scope) || statements.some((node) => givesUp(guard, node)));
  if (isOnlyWayOn && branch?.type === "BlockStatement")
    return placeGuard(draft, { ...guard, block: branch, statements: branch.body });

  const next = isOnlyWayOn ? retrying.at(-1) : wait;
  const ahead = statements.slice(0, next && statements.indexOf(next));
  const skipped = statements.slice(ahead.findLastIndex((node) => !announces(draft, guard, node)) + 1);
  const last = statements.at(-1) ?? block;
  checkSkipped(draft, guard, [
    ...skipped,
    ...(last.type === "ContinueStatement" ? [] : following(last, scope)),
  ]);

  // Where the last attempt's way out is not known the guard throws, so that no failure passes for a success.
  const stopsBreak = (node: Node): node is Node => isLoop(node) || /^Switch|Function/.test(node.type);
  const isCounted = "left" in scope || ("test" in scope && scope.test && readsCount(guard, scope.test));
  const breaks = isCounted && closest(block, stopsBreak) === scope && !otherUseOfCount(guard, undefined);
  if (!breaks && !rethrow) throw new Unsafe("a permanent failure has no way out of the loop");
  if (!breaks) draft.check("its callers expect a permanent failure to be thrown");
  draft.prepend(
    block,
    draft.when(block, guard.test.holds, breaks ? "break" : rethrow!),
    (node) => !skipped.includes(node),
  );
}
