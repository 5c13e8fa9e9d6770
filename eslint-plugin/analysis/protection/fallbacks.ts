import {
  childrenOf,
  descendants,
  dottedName,
  isAssigned,
  isCall,
  isFunction,
  keyOf,
  lastName,
  type Node,
  type NodeOf,
  ownCode,
  receiverOf,
  returnsOf,
  statementsAfter,
  unwrap,
} from "../ast.js";
import { isReference, variableOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import { llmCallsReached } from "../work/reached.js";
import { sourcesOf } from "../work/sources.js";

const APOLOGY = /error|sorry|fail|unable|could ?n|can ?not|can't|try again|unavailable|wrong|apolog|oops/i;

/** `null`, `false`, `""`, `[]`, and objects that hold nothing else. */
function isBlank(node: Node): boolean {
  if (node.type === "Literal") return typeof node.value !== "string" || !node.value;
  if (node.type === "Property") return isBlank(unwrap(node.value));
  return /^(Array|Object)Expression$/.test(node.type)
    ? childrenOf(node).every(isBlank)
    : lastName(node) === "undefined";
}

/** Whether a value could stand in for the model's answer, rather than report that there is none. */
function isUsable(expression: Node, error: Node | null | undefined): boolean {
  const node = unwrap(expression.type === "AwaitExpression" ? expression.argument : expression);
  const caught = error && variableOf(error);
  if (isBlank(node)) return false;
  return !descendants(node).some((part) => {
    if (isReference(part))
      return (caught && variableOf(part) === caught) || /error|fail|^(reject|exit)$/i.test(part.name);
    if (part.type === "Property")
      return (
        /^err/i.test(keyOf(part) ?? "") ||
        (/^(success|ok)$/.test(keyOf(part) ?? "") && part.value.type === "Literal" && !part.value.value)
      );
    if (part.type === "MemberExpression") return /error|fail|^(reject|exit)$/i.test(lastName(part));
    if (part.type === "TemplateElement") return APOLOGY.test(part.value.raw);
    return (
      part.type === "Literal" &&
      (typeof part.value === "number"
        ? part.value >= 400 && part.value < 600 && /status/i.test(statusContext(part))
        : APOLOGY.test(String(part.value)))
    );
  });
}

function statusContext({ parent }: Node): string {
  return (isCall(parent) ? `${lastName(parent.callee)} status` : parent && keyOf(parent)) ?? "";
}

function assignmentsIn(code: Node): NodeOf<"AssignmentExpression">[] {
  return ownCode(code)
    .filter(isAssigned)
    .map(({ parent }) => parent as NodeOf<"AssignmentExpression">);
}

function endsAbruptly(block: NodeOf<"BlockStatement">): boolean {
  return /^(Return|Throw)Statement$/.test(block.body.at(-1)?.type ?? "");
}

/** A queue's `message.retry()`. */
function asksForRedelivery(node: Node): boolean {
  return isCall(node) && receiverOf(node) !== undefined && /^retry(All)?$/.test(lastName(node.callee));
}

type Try = NodeOf<"TryStatement">;

/** What a block assigns from its work. A flag or a duration, which its catch may set too, is only bookkeeping. */
function filledIn(block: Node): Set<string> {
  const isWork = (node: Node): boolean =>
    node.type === "AwaitExpression" || (isCall(node) && lastName(node.callee) !== "now");
  const filled = assignmentsIn(block).filter(({ right }) => [...sourcesOf(right, block).code].some(isWork));
  return new Set(filled.map(({ left }) => dottedName(left)));
}

/** Whether a test is `!name` or `name == null`, for one of `names`. */
function findsMissing(test: Node, names: Set<string>): boolean {
  if (test.type === "LogicalExpression") return childrenOf(test).some((part) => findsMissing(part, names));
  if (test.type === "UnaryExpression") return test.operator === "!" && names.has(dottedName(test.argument));
  return (
    test.type === "BinaryExpression" &&
    /^===?$/.test(test.operator) &&
    names.has(dottedName(test.left)) &&
    isBlank(test.right)
  );
}

/** The code that runs only when a `try` block has failed: its catch, and what a catch that swallows leads to. */
function aftermathOf(statement: Try): Node[] {
  const { block, handler, parent } = statement;
  if (!handler) return [];
  if (endsAbruptly(handler.body) || parent.type !== "BlockStatement") return [handler.body];
  const following = statementsAfter(statement);
  if (ownCode(block).some(({ type }) => type === "ReturnStatement")) return [handler.body, ...following];
  const filled = filledIn(block);
  return [
    handler.body,
    ...following.flatMap((next) =>
      next.type === "IfStatement" && findsMissing(next.test, filled) ? next.consequent : [],
    ),
  ];
}

/** Whether a catch tries another model or supplies usable data. One that logs, rethrows or apologises does not. */
function catchFallsBack(project: Project, statement: Try): boolean {
  const { block, handler } = statement;
  const filled = filledIn(block);
  return aftermathOf(statement).some((code) => {
    const returned = ownCode(code).flatMap((node) =>
      node.type === "ReturnStatement" && node.argument ? [node.argument] : [],
    );
    const assigned = assignmentsIn(code).flatMap(({ left, right }) =>
      filled.has(dottedName(left)) ? [right] : [],
    );
    return (
      [...returned, ...assigned].some((value) => isUsable(value, handler?.param)) ||
      ownCode(code).some(asksForRedelivery) ||
      llmCallsReached(project, code).length > 0
    );
  });
}

/** The same question for the handler of a promise's `.catch`. */
function handlerFallsBack(project: Project, handler: Node | undefined): boolean {
  if (!isFunction(handler)) return handler !== undefined && /fallback|retry/i.test(lastName(handler));
  const isLog = (value: Node): boolean => isCall(value) && /^(console|log)/i.test(dottedName(value.callee));
  return (
    returnsOf(handler).some((value) => !isLog(value) && isUsable(value, handler.params[0])) ||
    llmCallsReached(project, handler).length > 0
  );
}

/** The code in a block that stands in for an LLM call which failed in one of the block's `try` statements. */
function standInsOf(project: Project, block: Node): Set<Node> {
  return project.once(standInsOf, block, new Set(), new Set(), () => {
    const attempts = childrenOf(block).filter(
      (statement): statement is Try =>
        statement.type === "TryStatement" && llmCallsReached(project, statement.block).length > 0,
    );
    return new Set(attempts.flatMap(aftermathOf));
  });
}

/** Whether `parent` has a fallback for a failure in its child `node`, or `node` is itself the fallback. */
export function fallsBackAt(project: Project, node: Node, parent: Node): boolean {
  if (parent.type === "TryStatement")
    return node === parent.block
      ? project.once(catchFallsBack, parent, false, false, () => catchFallsBack(project, parent))
      : node === parent.handler && llmCallsReached(project, parent.block).length > 0;
  if (parent.type === "BlockStatement") return standInsOf(project, parent).has(node);
  if (parent.type === "IfStatement") return standInsOf(project, parent.parent).has(node);
  if (!isCall(parent)) return false;
  const name = lastName(parent.callee);
  const handler = name === "catch" ? parent.arguments[0] : name === "then" ? parent.arguments[1] : undefined;
  if (!handler) return false;
  return node === handler
    ? llmCallsReached(project, parent.callee).length > 0
    : handlerFallsBack(project, handler);
}
