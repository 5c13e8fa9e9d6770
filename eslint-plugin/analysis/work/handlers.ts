import { isCall, lastName, type Node } from "../ast.js";

/** Whether `node` runs only after a failure: in a catch clause, a `finally` or a `.catch` handler. */
export function isInHandler(node: Node, scope: Node): boolean {
  for (let up = node; up !== scope && up.parent; up = up.parent) {
    const { parent } = up;
    if (up.type === "CatchClause" || (parent.type === "TryStatement" && parent.finalizer === up)) return true;
    if (
      isCall(parent) &&
      parent.arguments[
        lastName(parent.callee) === "catch" ? 0 : lastName(parent.callee) === "then" ? 1 : -1
      ] === up
    )
      return true;
  }
  return false;
}
