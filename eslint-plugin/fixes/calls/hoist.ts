import {
  childrenOf,
  contains,
  descendants,
  isCall,
  isFunction,
  lastName,
  type Node,
  ownCode,
  wrapped,
} from "../../analysis/ast.js";
import type { Draft } from "../draft.js";
import { type Edit, replace, Unsafe } from "../edit.js";
import { hasEffect, isConditional, isPure, mustRunOnce } from "./effects.js";
import { fragileReferences, pathOf } from "./fragile.js";

// Code that moves into an arrow function runs later and more than once, and TypeScript forgets what it had
// narrowed. What cannot bear that is given a name ahead of the statement.

/** The statement ahead of which parts of `expression` can be evaluated without changing the order of things. */
function statementFor(expression: Node): Node {
  let statement = expression;
  while (!/(Statement|VariableDeclaration)$/.test(statement.type) && statement.parent)
    statement = statement.parent;
  const outer = statement.parent?.type === "ExportNamedDeclaration" ? statement.parent : statement;
  const runsOnce = /^(Expression|Return|Throw|If|ForOf)Statement$|^VariableDeclaration$/.test(statement.type);
  const isFirst = ownCode(statement).every(
    (node) =>
      node.range[1] > expression.range[0] ||
      !(hasEffect(node) || (node.type === "VariableDeclarator" && node.init)),
  );
  if (
    !runsOnce ||
    !/^(BlockStatement|Program)$/.test(outer.parent?.type ?? "") ||
    isConditional(expression, statement) ||
    !isFirst
  ) {
    throw new Unsafe(
      "part of it would have to be evaluated ahead of the call, and that would change the order of things",
    );
  }
  return outer;
}

/** The outermost parts that must run exactly once, and everything with an effect that precedes them. */
function oneOffParts(draft: Draft, moved: Node): Node[] {
  const last = ownCode(moved).findLast(mustRunOnce);
  if (!last) return [];
  const isPart = (node: Node): boolean =>
    !(contains(node, last) && !mustRunOnce(node)) && hasEffect(node) && node.range[0] <= last.range[0];
  const parts = descendants(moved, (node) => !isFunction(node) && !isPart(node)).filter(
    (node) => node !== moved && isPart(node),
  );
  return [
    ...new Set(
      parts.map((part) => {
        let whole = wrapped(part).type === "ChainExpression" ? wrapped(part) : part;
        while (isConditional(whole, moved)) whole = whole.parent!;
        // Out of its context, a literal such as `role: "user"` would widen to a string.
        const widens =
          whole !== part &&
          draft.isTypeScript &&
          ownCode(whole).some(({ type }) => type === "ObjectExpression");
        if (whole === moved || widens || whole.type === "SpreadElement")
          throw new Unsafe("its arguments await something only in some cases");
        return whole;
      }),
    ),
  ];
}

function nameFor(node: Node): string[] {
  const inner = node.type === "AwaitExpression" ? node.argument : node;
  const key = node.parent?.type === "Property" && node.parent.value === node ? lastName(node.parent.key) : "";
  const own = (
    isCall(inner)
      ? key || lastName(inner.callee).replace(/^(get|create|make|build|load|fetch)(?=[A-Z])/, "")
      : lastName(inner) || key
  ).replace(/^\W+/, "");
  const name =
    /^[A-Za-z]\w*$/.test(own) &&
    !/^(default|function|class|new|in|delete|case|package|interface|arguments|enum|static|private|public)$/.test(
      own,
    )
      ? own
      : "value";
  const camel = /^[A-Z_\d]+$/.test(name)
    ? name.toLowerCase().replace(/_(\w)/g, (_, letter: string) => letter.toUpperCase())
    : name[0]!.toLowerCase() + name.slice(1);
  return [camel, `current${camel[0]!.toUpperCase()}${camel.slice(1)}`];
}

/** What has been given a name, and the edits inside the moved code that use those names. */
export interface Hoisted {
  names: Map<Node, string>;
  edits: Edit[];
}

/** Names what cannot move into the arrow function, and `extra` parts too. `kept` is code that stays outside. */
export function hoist(draft: Draft, moved: Node, isAwaited: boolean, extra: Node[], kept: Node[]): Hoisted {
  const wanted = [...extra, ...oneOffParts(draft, moved), ...fragileReferences(draft, moved, isAwaited)];
  const parts = [...new Set(wanted)]
    .filter(
      (part) =>
        !kept.some((outside) => contains(outside, part) && isPure(outside)) &&
        !wanted.some((other) => other !== part && contains(other, part)),
    )
    .sort((a, b) => a.range[0] - b.range[0]);
  const names = new Map<Node, string>();
  const byPath = new Map<unknown, string>();
  const statements: string[] = [];
  const edits = parts.map((part) => {
    const key = pathOf(part) ?? part;
    if (!byPath.has(key)) {
      byPath.set(key, draft.localName(statementFor(moved), ...nameFor(part)));
      statements.push(`const ${byPath.get(key)} = ${draft.text(part)}`);
    }
    const name = byPath.get(key)!;
    names.set(part, name);
    const property =
      part.parent?.type === "Property" && childrenOf(part.parent).includes(part) && !part.parent.computed
        ? part.parent
        : undefined;
    if (property?.shorthand) return replace(property, `${draft.text(property)}: ${name}`);
    return property && lastName(property.key) === name && !draft.sourceCode.getCommentsInside(property).length
      ? replace(property, name)
      : replace(part, name);
  });
  if (statements.length) draft.insertBefore(statementFor(moved), statements);
  return { names, edits };
}
