import { isCall, lastName, type Node } from "../ast.js";

/** The argument of `.catch` or `.then` that is given the failure. */
export function failureHandlerOf(node: Node): Node | undefined {
  return isCall(node) ? node.arguments[["catch", "then"].indexOf(lastName(node.callee))] : undefined;
}

/** Whether `node` runs only after a failure: in a catch clause, a `finally` or a `.catch` handler. */
export function isInHandler(node: Node, scope: Node): boolean {
  for (let up = node; up !== scope && up.parent; up = up.parent) {
    const { parent } = up;
    if (up.type === "CatchClause" || (parent.type === "TryStatement" && parent.finalizer === up)) return true;
    if (failureHandlerOf(parent) === up) return true;
  }
  return false;
}
