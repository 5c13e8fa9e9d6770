import { isCall, isFinallyBlock, lastName, type Node } from "../ast.js";

/** The argument of `.catch` or `.then` that is given the failure. */
export function failureHandlerOf(node: Node): Node | undefined {
  return isCall(node) ? node.arguments[["catch", "then"].indexOf(lastName(node.callee))] : undefined;
}

/** Whether `node` runs only after a failure: in a catch clause, a `finally` or a `.catch` handler. */
export function isInHandler(node: Node, scope: Node): boolean {
  for (let up = node; up !== scope && up.parent; up = up.parent) {
    if (failureHandlerOf(up.parent) === up || up.type === "CatchClause" || isFinallyBlock(up)) return true;
  }
  return false;
}
