import { chainedCall, isFunction, lastName, type Node, type NodeOf } from "../../analysis/ast.js";
import type { Retry } from "../../analysis/retries/retry.js";
import type { Draft } from "../draft.js";
import { insert, Unsafe } from "../edit.js";

export type Written = NonNullable<Retry["written"]>;

export interface Handler {
  node: Node;
  param: Node | null | undefined;
  body: Node;
}

/** The catch clause, or the `.catch` handler, that the work's failure reaches. */
export function handlerOf({ scope, work }: Written): Handler | undefined {
  const call = work.path[0]!;
  for (let next = chainedCall(call); next; next = chainedCall(next)) {
    const handler = next.arguments[lastName(next.callee) === "catch" ? 0 : 1];
    if (isFunction(handler)) return { node: handler, param: handler.params[0], body: handler.body };
  }
  for (let up: Node = call; up !== scope; up = up.parent!) {
    const parent: Node | undefined = up.parent;
    if (parent?.type === "TryStatement" && parent.block === up && parent.handler)
      return { node: parent.handler, param: parent.handler.param, body: parent.handler.body };
  }
  return undefined;
}

export function blockOf(handler: Handler | undefined): NodeOf<"BlockStatement"> {
  if (handler?.body.type !== "BlockStatement")
    throw new Unsafe("it has no catch block to put a statement in");
  return handler.body;
}

/** The name of the caught error. A bare `catch` is given one. */
export function errorName(draft: Draft, { node, param, body }: Handler): string {
  if (param ? param.type !== "Identifier" : node.type !== "CatchClause")
    throw new Unsafe("the error has no name");
  if (param) return lastName(param);
  const name = draft.localName(body, "error", "failure");
  draft.edits.push(insert(body.range[0], `(${name}) `));
  return name;
}

/** The statement that holds `node`, if others can be put ahead of it. */
export function statementOf(node: Node): Node {
  let statement = node;
  while (statement.parent?.type !== "BlockStatement") {
    if (!statement.parent || /Function|IfStatement|Conditional|Logical/.test(statement.parent.type))
      throw new Unsafe("the repeat is not a statement of its own");
    statement = statement.parent;
  }
  return statement;
}
