import { PROGRESS_CALLBACKS } from "../../sdks/tools.js";
import {
  closest,
  contains,
  descendants,
  dottedName,
  isCall,
  isFunction,
  memoize,
  nameOfFunction,
  type Node,
} from "../ast.js";
import { isReference, variableOf, writesOf } from "../files/source-file.js";

// Ways in which a call with tools is written inside a retry, and yet its tools may run only once.

/** Code that sends the model's steps back to it goes on from their results. */
function readsSteps(node: Node): boolean {
  if (node.type === "MemberExpression")
    return /(^|\.)response\.messages$|\.(history|state)$/.test(dottedName(node));
  return node.type === "Identifier" && node.name === "responseMessages";
}

/** Code that reads a flag which a tool or a step sets, such as `hasCharged`, may stop there. */
function readsProgress(node: Node): boolean {
  const variable = isReference(node) ? variableOf(node) : undefined;
  return (variable ? writesOf(variable) : []).some(({ identifier }) => {
    const writer = closest(identifier, isFunction);
    return writer && PROGRESS_CALLBACKS.test(nameOfFunction(writer)) && !contains(writer, node);
  });
}

/** Whether a retry's code keeps track of what has been done, and so may not start afresh. */
export const tracksProgress: (scope: Node) => boolean = memoize((scope: Node) =>
  descendants(scope).some((node) => readsSteps(node) || readsProgress(node)),
);

/** Whether an expression is part of a statement that does not wait for it. */
function isLeftAlone(node: Node): boolean {
  for (let up = node.parent; up && !isFunction(up); up = up.parent) {
    if (up.type === "ExpressionStatement") return true;
    if (/^AwaitExpression$|Statement$|Declaration$/.test(up.type)) return false;
  }
  return false;
}

/** Whether a call is in a listener that the code of `retry` only sets up, as in `socket.on("message", ...)`. */
export function isInListener(call: Node, retry: Node): boolean {
  for (let fn = closest(call, isFunction); fn && !contains(fn, retry); fn = closest(fn, isFunction)) {
    if (isCall(fn.parent) && fn.parent !== retry && isLeftAlone(fn)) return true;
  }
  return false;
}
