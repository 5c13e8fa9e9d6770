import {
  dottedName,
  isCall,
  isFunction,
  lastName,
  type Node,
  ownCode,
  receiverOf,
  unwrap,
  wrapped,
} from "../../analysis/ast.js";

/** The methods that change their receiver. The first group is a list's. */
export const MUTATOR: RegExp =
  /^(?:(?<ofList>push|pop|shift|unshift|splice|sort|reverse|fill)|set|add|delete|clear|next|dequeue|read)$/;

/** What `node` changes, if it is an assignment, a count, a `delete` or a call such as `push`. */
export function changedBy(node: Node): Node | undefined {
  if (node.type === "AssignmentExpression") return unwrap(node.left);
  if (node.type === "UpdateExpression" || (node.type === "UnaryExpression" && node.operator === "delete"))
    return unwrap(node.argument);
  if (!isCall(node)) return undefined;
  if (dottedName(node.callee) === "Object.assign") return node.arguments[0];
  return MUTATOR.test(lastName(node.callee)) ? receiverOf(node) : undefined;
}

export function mustRunOnce(node: Node): boolean {
  return (
    /^(Await|Yield|Update|Assignment)Expression$/.test(node.type) ||
    (isCall(node) && MUTATOR.test(lastName(node.callee)))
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
      (parent.type === "LogicalExpression" && parent.left !== up) ||
      parent.type === "AssignmentPattern" ||
      (isCall(parent) && parent.callee !== up && wrapped(parent).type === "ChainExpression")
    )
      return true;
  }
  return false;
}
