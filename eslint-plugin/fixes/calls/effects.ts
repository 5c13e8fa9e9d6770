import { isCall, isFunction, lastName, type Node, ownCode, wrapped } from "../../analysis/ast.js";

const MUTATES = /^(shift|pop|push|unshift|splice|next|dequeue|read|reverse)$/;

export function mustRunOnce(node: Node): boolean {
  return (
    /^(Await|Yield|Update|Assignment)Expression$/.test(node.type) ||
    (isCall(node) && MUTATES.test(lastName(node.callee)))
  );
}

export function hasEffect(node: Node): boolean {
  return (
    mustRunOnce(node) ||
    isCall(node) ||
    node.type === "NewExpression" ||
    node.type === "TaggedTemplateExpression"
  );
}

/** Whether reading the expression twice, or earlier, changes nothing. */
export function isPure(node: Node): boolean {
  return !ownCode(node).some(hasEffect);
}

/** Whether `node` runs only in some cases when `root` runs. */
export function isConditional(node: Node, root: Node): boolean {
  for (let up = node; up !== root; up = up.parent!) {
    const parent = up.parent!;
    if (
      isFunction(parent) ||
      (parent.type === "ConditionalExpression" && parent.test !== up) ||
      (parent.type === "LogicalExpression" && parent.left !== up)
    )
      return true;
    if (
      parent.type === "AssignmentPattern" ||
      (isCall(parent) && parent.callee !== up && wrapped(parent).type === "ChainExpression")
    )
      return true;
  }
  return false;
}
