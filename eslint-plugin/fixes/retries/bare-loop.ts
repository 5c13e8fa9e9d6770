import {
  contains,
  descendants,
  isCall,
  isFunction,
  isLoop,
  isWritten,
  lastName,
  type Loop,
  type Node,
  type NodeOf,
  statementsAfter,
  wrapped,
} from "../../analysis/ast.js";
import {
  declaratorOf,
  isDeclaredIn,
  isReference,
  readsOf,
  type Variable,
  variableOf,
  writesOf,
} from "../../analysis/files/source-file.js";
import type { Project } from "../../analysis/project.js";
import { isLogging } from "../../analysis/work/logging.js";
import { isPure } from "../calls/effects.js";
import type { Written } from "./handler.js";
import { acts, reaches } from "./inert.js";

/** A loop that does nothing but retry its `try` block. */
export interface BareLoop {
  loop: Loop;
  block: NodeOf<"BlockStatement">;
  /** The declarations ahead of the loop that only the retry uses: its counter, delay and last error. */
  declarations: Node[];
  /** The `throw` straight after the loop, and whether it throws the last error. */
  finalThrow: Node | undefined;
  rethrowsLast: boolean;
  /** It tests the error in a way of its own, and so may retry less than a policy would. */
  isSelective: boolean;
  /** What the loop's counter is compared with, other than literals. */
  bounds: Node[];
}

/** A log would be lost with the loop. */
function actsOrLogs(project: Project, node: Node): boolean {
  return acts(project, node) || (isCall(node) && isLogging(node));
}

export function bareLoopOf(project: Project, { scope: loop, work, waits }: Written): BareLoop | undefined {
  if (
    !isLoop(loop) ||
    "left" in loop ||
    loop.body.type !== "BlockStatement" ||
    !/^(BlockStatement|Program)$/.test(loop.parent.type)
  )
    return undefined;
  const attempt = loop.body.body.find((node) => contains(node, work.path[0]!));
  if (attempt?.type !== "TryStatement" || !attempt.handler || attempt.finalizer) return undefined;
  const { block, handler } = attempt;
  const [next] = statementsAfter(loop);
  const finalThrow = next?.type === "ThrowStatement" ? next : undefined;

  const head = [...("init" in loop ? [loop.init, loop.update] : []), loop.test];
  const around = [...loop.body.body.filter((node) => node !== attempt), handler.body];
  const code = [...head, ...around].flatMap((node) => (node ? descendants(node) : []));
  const changed = new Set(code.filter(isWritten).map(variableOf));
  if (code.some((node) => reaches(project, node, actsOrLogs))) return undefined;
  const isPrivate = (variable: Variable | undefined): boolean =>
    variable?.defs[0]?.type === "Variable" &&
    variable.references.every(
      ({ identifier, init }) =>
        init ||
        (contains(loop, identifier)
          ? !contains(block, identifier)
          : finalThrow && contains(finalThrow, identifier)),
    );
  const declarations = [...new Set([...changed].map((variable) => variable?.defs[0]?.node.parent))].filter(
    (node) => !node || !contains(loop, node),
  );
  const canGo = (node: Node | undefined): node is Node =>
    node?.type === "VariableDeclaration" &&
    node.parent === loop.parent &&
    node.declarations.every(({ id, init }) => changed.has(variableOf(id)) && (!init || isPure(init)));
  if (![...changed].every(isPrivate) || !declarations.every(canGo)) return undefined;

  const caught = handler.param && variableOf(handler.param);
  const isError = (node: Node | null | undefined, seen = new Set<unknown>()): boolean => {
    const variable =
      node?.type === "TSAsExpression" || node?.type === "TSNonNullExpression"
        ? variableOf(node.expression)
        : node && variableOf(node);
    if (!variable || seen.has(variable)) return false;
    const writes = writesOf(variable);
    return (
      variable === caught ||
      (writes.length === 1 &&
        contains(handler, writes[0]!.identifier) &&
        isError(writes[0]!.writeExpr, seen.add(variable)))
    );
  };
  const rethrowsLast = isError(finalThrow?.argument);
  const isBookkeeping = (node: Node | null): boolean => {
    switch (node?.type) {
      case undefined:
      case "ContinueStatement":
        return !node?.label;
      case "BreakStatement":
        return rethrowsLast && !node.label;
      case "ThrowStatement":
        return isError(node.argument);
      case "BlockStatement":
        return node.body.every(isBookkeeping);
      case "IfStatement":
        return isBookkeeping(node.consequent) && isBookkeeping(node.alternate);
      case "VariableDeclaration":
        return !descendants(node).some(isFunction);
      default:
        return (
          node?.type === "ExpressionStatement" &&
          (/^(Assignment|Update)/.test(node.expression.type) || waits.some((wait) => contains(node, wait)))
        );
    }
  };
  const usesLoopVariable = descendants(block).some(
    (node) => isDeclaredIn(loop, node) && !isDeclaredIn(block, node),
  );
  if (usesLoopVariable || !around.every(isBookkeeping)) return undefined;

  const isCounter = (node: Node): boolean =>
    descendants(node).some((part) => isReference(part) && changed.has(variableOf(part)));
  const starts = [...changed].flatMap((variable) =>
    code.some((node) => node.type === "UpdateExpression" && variableOf(node.argument) === variable)
      ? (declaratorOf(variable)!.init ?? [])
      : [],
  );
  const limits = code.flatMap((node) =>
    node.type === "BinaryExpression" && /^[<>=!]/.test(node.operator) && isCounter(node)
      ? [node.left, node.right].filter((side) => !isCounter(side))
      : [],
  );
  const bounds = [...starts, ...limits]
    .map((node) => (node.type === "BinaryExpression" && node.right.type === "Literal" ? node.left : node))
    .filter((node) => node.type !== "Literal" && lastName(node) !== "undefined");
  const isSelective = (caught ? readsOf(caught) : [])
    .map(wrapped)
    .some(({ parent }) =>
      isCall(parent)
        ? lastName(parent.callee) !== "isPermanent"
        : !/^(ThrowStatement|AssignmentExpression)$/.test(parent!.type),
    );
  return { loop, block, declarations, finalThrow, rethrowsLast, isSelective, bounds };
}
