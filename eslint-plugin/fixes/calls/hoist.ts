import {
  childrenOf,
  closest,
  contains,
  descendants,
  isCall,
  isFunction,
  isWritten,
  lastName,
  memoize,
  type Node,
  ownCode,
  unwrap,
  wrapped,
} from "../../analysis/ast.js";
import { isReference, scopeOf, type Variable, variableOf } from "../../analysis/files/source-file.js";
import type { Draft } from "../draft.js";
import { type Edit, replace, Unsafe } from "../edit.js";

// Code that moves into an arrow function runs later and more than once, and TypeScript forgets what it had
// narrowed. What cannot bear that is given a name ahead of the statement.

const MUTATES = /^(shift|pop|push|unshift|splice|next|dequeue|read|reverse)$/;

function mustRunOnce(node: Node): boolean {
  return (
    /^(Await|Yield|Update|Assignment)Expression$/.test(node.type) ||
    (isCall(node) && MUTATES.test(lastName(node.callee)))
  );
}

function hasEffect(node: Node): boolean {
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
function isConditional(node: Node, root: Node): boolean {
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

/** The references that a function's tests and assignments can narrow, by their text, with the first offset. */
const narrowedIn = memoize((scope: Node): Map<string, number> => {
  const narrowed = new Map<string, number>();
  const note = (node: Node | null | undefined): void => {
    const path = node && pathOf(node);
    if (path && !narrowed.has(path)) narrowed.set(path, node.range[0]);
  };
  for (const node of ownCode(scope)) {
    const asserted =
      isCall(node) && /assert|invariant|ensure|^ok$/i.test(lastName(node.callee))
        ? node.arguments[0]
        : undefined;
    const test =
      "test" in node
        ? node.test
        : node.type === "LogicalExpression"
          ? node.left
          : node.type === "SwitchStatement"
            ? node.discriminant
            : asserted;
    const isNamedTest =
      node.type === "VariableDeclarator" && /^(Binary|Unary)Expression$/.test(node.init?.type ?? "");
    for (const part of test ? ownCode(test) : isNamedTest ? ownCode(node.init!) : []) {
      const { parent } = wrapped(part);
      const isWhole = parent?.type !== "MemberExpression";
      // `a.kind === "x"` and `a?.b` narrow `a` too.
      const narrowsOwner =
        parent?.type === "MemberExpression" &&
        (parent.optional || /^(BinaryExpression|SwitchStatement)$/.test(parent.parent.type));
      if (isWhole || narrowsOwner) note(part);
    }
    if (isWritten(node)) note(node);
  }
  return narrowed;
});

function pathOf(node: Node): string | undefined {
  const inner = unwrap(node);
  if (inner.type === "ThisExpression") return "this";
  if (inner.type !== "MemberExpression") return isReference(inner) ? inner.name : undefined;
  const owner = pathOf(inner.object);
  const key =
    inner.property.type === "Literal"
      ? inner.property.value
      : "name" in inner.property
        ? inner.property.name
        : undefined;
  return owner !== undefined && key !== undefined ? `${owner}.${String(key)}` : undefined;
}

function variableNeedsName(
  draft: Draft,
  variable: Variable,
  place: Node,
  isNarrowed: boolean,
  isAwaited: boolean,
): boolean {
  const [definition] = variable.defs;
  const writes = variable.references.filter((reference) => reference.isWrite() && !reference.init);
  const isLocal = variable.scope.variableScope === scopeOf(place).variableScope;
  // While the call is awaited, only other code can change the variable; otherwise the following lines can too.
  const mayChange = writes.some(
    ({ from, identifier }) =>
      from.variableScope !== variable.scope.variableScope ||
      !isLocal ||
      (!isAwaited &&
        (identifier.range[0] > place.range[0] || definition!.node.parent?.parent?.type === "ForStatement")),
  );
  if (!draft.isTypeScript) return mayChange && (!isAwaited || isLocal);
  const declarator = definition!.node.type === "VariableDeclarator" ? definition!.node : undefined;
  const type = variable.identifiers[0]?.typeAnnotation?.typeAnnotation;
  const init = declarator?.init;
  const evolves =
    declarator &&
    !type &&
    declarator.id.type === "Identifier" &&
    declarator.parent.parent.type !== "ForOfStatement" &&
    (!init ||
      (init.type === "ArrayExpression" && !init.elements.length) ||
      (init.type === "Literal" && init.value === null));
  if (evolves) return true;
  const isFixed = declarator ? declarator.parent.kind === "const" : !writes.length;
  const isPlain = type
    ? /^TS(String|Number|Any)Keyword|TSArrayType$/.test(type.type)
    : /Literal|ArrayExpression/.test(init?.type ?? "");
  return (!isFixed && isNarrowed && !isPlain) || (mayChange && !isAwaited);
}

/** The references in `moved` whose value or narrowed type would not survive inside an arrow function. */
export function fragileReferences(draft: Draft, moved: Node, isAwaited: boolean): Node[] {
  const narrowed = narrowedIn(closest(moved, isFunction) ?? draft.sourceCode.ast);
  const isNarrowed = (node: Node): boolean => (narrowed.get(pathOf(node) ?? "") ?? Infinity) < moved.range[0];
  const isFragile = (node: Node): boolean => {
    if (node.type === "MemberExpression")
      return (
        draft.isTypeScript &&
        isNarrowed(node) &&
        !(isCall(node.parent) && node.parent.callee === node) &&
        !/^(length|size)$/.test(lastName(node))
      );
    const variable = isReference(node) && !node.parent.type.startsWith("TST") ? variableOf(node) : undefined;
    return (
      variable !== undefined &&
      !contains(moved, variable.identifiers[0]!) &&
      variableNeedsName(draft, variable, moved, isNarrowed(node), isAwaited)
    );
  };
  const fragile = descendants(moved, (node) => !isFunction(node) && !isFragile(node)).filter(isFragile);
  return [...new Set(fragile)].filter((node) => {
    const canThrow =
      node.type === "MemberExpression" &&
      unwrap(node.object).type !== "ThisExpression" &&
      pathOf(node.object) !== "process.env";
    if (!canThrow || !isConditional(node, moved)) return true;
    // The call tests it again itself, as in `a.b ? a.b.c : d`.
    if (
      ownCode(moved).some(
        (other) => other !== node && pathOf(other) === pathOf(node) && !isConditional(other, moved),
      )
    )
      return true;
    throw new Unsafe("a value that was checked above is used conditionally in the arguments");
  });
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
