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
  returnsOf,
  statementsAfter,
  unwrap,
} from "../ast.js";
import { isReference, variableOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import { llmCallsReached } from "../work/reached.js";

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

/** Whether a catch tries another model or supplies usable data. One that logs, rethrows or apologises does not. */
export function catchFallsBack(project: Project, statement: NodeOf<"TryStatement">): boolean {
  const { block, handler, parent } = statement;
  if (!handler) return false;
  // `try { return first() } catch {}` goes on to whatever follows.
  const returnsOnSuccess = ownCode(block).some(({ type }) => type === "ReturnStatement");
  const following =
    returnsOnSuccess && !endsAbruptly(handler.body) && parent.type === "BlockStatement"
      ? statementsAfter(statement)
      : [];
  const filled = new Set(assignmentsIn(block).map(({ left }) => dottedName(left)));
  return [handler.body, ...following].some((code) => {
    const returned = ownCode(code).flatMap((node) =>
      node.type === "ReturnStatement" && node.argument ? [node.argument] : [],
    );
    const assigned = assignmentsIn(code).flatMap(({ left, right }) =>
      filled.has(dottedName(left)) ? [right] : [],
    );
    return (
      [...returned, ...assigned].some((value) => isUsable(value, handler.param)) ||
      llmCallsReached(project, code).length > 0
    );
  });
}

/** The same question for the handler of a promise's `.catch`. */
export function handlerFallsBack(project: Project, handler: Node | undefined): boolean {
  if (!isFunction(handler)) return handler !== undefined && /fallback|retry/i.test(lastName(handler));
  const isLog = (value: Node): boolean => isCall(value) && /^(console|log)/i.test(dottedName(value.callee));
  return (
    returnsOf(handler).some((value) => !isLog(value) && isUsable(value, handler.params[0])) ||
    llmCallsReached(project, handler).length > 0
  );
}
