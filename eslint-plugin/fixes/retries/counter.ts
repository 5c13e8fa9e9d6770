import { contains, descendants, type Loop, type Node, type NodeOf } from "../../analysis/ast.js";
import {
  declaratorOf,
  isReference,
  scopeOf,
  variableOf,
  writesOf,
} from "../../analysis/files/source-file.js";
import type { Draft } from "../draft.js";
import { Unsafe } from "../edit.js";

/** A variable that goes up by one with each attempt, and its value as the first one begins. */
export interface Counter {
  name: string;
  first: number;
}

export function bodyOf(loop: Loop): NodeOf<"BlockStatement"> {
  if (loop.body.type !== "BlockStatement") throw new Unsafe("the loop's body is not a block");
  return loop.body;
}

function isIncrement(node: Node | undefined): boolean {
  if (node?.type === "UpdateExpression") return node.operator === "++";
  return (
    node?.type === "AssignmentExpression" &&
    node.operator === "+=" &&
    node.right.type === "Literal" &&
    node.right.value === 1
  );
}

function counterAt(loop: Loop, id: NodeOf<"Identifier">): Counter | undefined {
  const variable = variableOf(id);
  const declarator = declaratorOf(variable);
  if (declarator?.init?.type !== "Literal" || contains(loop.body, declarator)) return undefined;
  const isBesideLoop = declarator.parent.parent === loop || declarator.parent.parent === loop.parent;
  const writes = writesOf(variable!);
  if (
    !isBesideLoop ||
    writes.length > 1 ||
    typeof declarator.init.value !== "number" ||
    variable!.scope.variableScope !== scopeOf(loop).variableScope
  )
    return undefined;
  const countsInTest =
    loop.type !== "DoWhileStatement" && "test" in loop && loop.test && contains(loop.test, id);
  return { name: id.name, first: declarator.init.value + (countsInTest ? 1 : 0) };
}

/** The loop's own counter, if `code` has its one increment. */
function ownCounter(loop: Loop, code: Node | null | undefined): Counter | undefined {
  const counted = (code ? descendants(code) : [])
    .filter(isReference)
    .filter(({ parent }) => isIncrement(parent));
  return counted.map((id) => counterAt(loop, id)).find(Boolean);
}

function addCounter(draft: Draft, loop: Loop, name: string): void {
  const hasPlainHead =
    loop.type === "WhileStatement" || (loop.type === "ForStatement" && !loop.init && !loop.update);
  const head = [loop.range[0], loop.body.range[0]] as const;
  if (hasPlainHead && !/\/[/*]/.test(draft.sourceCode.text.slice(...head))) {
    const test =
      loop.test && !(loop.test.type === "Literal" && loop.test.value === true) ? draft.text(loop.test) : "";
    draft.edits.push({ range: head, text: `for (let ${name} = 1; ${test}; ${name}++) ` });
    return;
  }
  const statement = loop.parent.type === "LabeledStatement" ? loop.parent : loop;
  if (!/^(BlockStatement|Program)$/.test(statement.parent.type))
    throw new Unsafe("there is no place for a counter ahead of the loop");
  draft.insertBefore(statement, [`let ${name} = 0`]);
  draft.insertBefore(bodyOf(loop).body[0]!, [`${name}++`]);
}

/** The counter that `code` increments, or else a new one. */
export function counterFor(draft: Draft, loop: Loop, code: Node | null | undefined): Counter {
  const own = ownCounter(loop, code);
  if (own) return own;
  const name = draft.localName(loop, "attempt", "tries");
  addCounter(draft, loop, name);
  return { name, first: 1 };
}

/** `name + by`, written plainly. */
export function plus(name: string, by: number): string {
  return by ? `${name} ${by > 0 ? "+" : "-"} ${Math.abs(by)}` : name;
}
