import {
  childrenOf,
  descendants,
  dottedName,
  isAssigned,
  isCall,
  isFunction,
  keyOf,
  lastName,
  memoize,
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
import { failureHandlerOf } from "../work/handlers.js";
import { isLogging } from "../work/logging.js";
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

/** Whether a value comes from a block's work. A flag or a duration is only bookkeeping. */
function comesFromWork(value: Node, block: Node): boolean {
  return [...sourcesOf(value, block).code].some(
    (node) => node.type === "AwaitExpression" || (isCall(node) && lastName(node.callee) !== "now"),
  );
}

function filledIn(block: Node): Set<string> {
  const filled = assignmentsIn(block).filter(({ right }) => comesFromWork(right, block));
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
function aftermathOf(statement: NodeOf<"TryStatement">): Node[] {
  const { block, handler, parent } = statement;
  if (!handler) return [];
  if (endsAbruptly(handler.body) || parent.type !== "BlockStatement") return [handler.body];
  const following = statementsAfter(statement);
  const filled = filledIn(block);
  const answers = (node: Node): boolean =>
    node.type === "ReturnStatement" && comesFromWork(node, statement.parent);
  if (endsAbruptly(block) || ownCode(block).some(answers)) return [handler.body, ...following];
  return [
    handler.body,
    ...following.flatMap((next) =>
      next.type === "IfStatement" && findsMissing(next.test, filled) ? next.consequent : [],
    ),
  ];
}

/** Whether a catch, or the handler of a promise's `.catch`, supplies usable data. One that logs or apologises does not. */
function suppliesData({ attempt, aftermath }: Rescue): boolean {
  const filled = filledIn(attempt);
  const error = attempt.parent?.type === "TryStatement" ? attempt.parent.handler?.param : undefined;
  return aftermath.some((code) => {
    if (isFunction(code))
      return returnsOf(code).some(
        (value) => !(isCall(value) && isLogging(value)) && isUsable(value, code.params[0]),
      );
    const returned = ownCode(code).flatMap(
      (node) => (node.type === "ReturnStatement" && node.argument) || [],
    );
    const assigned = assignmentsIn(code).flatMap(({ left, right }) =>
      filled.has(dottedName(left)) ? right : [],
    );
    return (
      [...returned, ...assigned].some((value) => isUsable(value, error)) ||
      ownCode(code).some(asksForRedelivery) ||
      /fallback|retry/i.test(lastName(code))
    );
  });
}

/** Code that may fail, and the code that runs only if it does. */
type Rescue = { attempt: Node; aftermath: Node[] };

const rescuesIn = memoize((parent: Node): Rescue[] => {
  if (parent.type === "TryStatement") return [{ attempt: parent.block, aftermath: aftermathOf(parent) }];
  if (parent.type === "IfStatement") return rescuesIn(parent.parent);
  if (parent.type === "BlockStatement")
    return parent.body.filter(({ type }) => type === "TryStatement").flatMap(rescuesIn);
  const handler = isCall(parent) && failureHandlerOf(parent);
  return handler ? [{ attempt: parent.callee, aftermath: [handler] }] : [];
});

/** The rescues in which `node` is the attempt, or a part of the aftermath. */
export function rescuesAt(node: Node): Rescue[] {
  const part = node.type === "CatchClause" ? node.body : node;
  return rescuesIn(node.parent!).filter(
    ({ attempt, aftermath }) => attempt === part || aftermath.includes(part),
  );
}

/** Whether a catch right round `node` has something other than a model's answer to put in its place. */
export function degradesAt(project: Project, node: Node): boolean {
  const rescue = rescuesAt(node).find(({ attempt }) => attempt === node);
  return rescue !== undefined && project.once(degradesAt, node, false, false, () => suppliesData(rescue));
}
