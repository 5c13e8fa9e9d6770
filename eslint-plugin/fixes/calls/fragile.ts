import {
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
import {
  declaratorOf,
  isReference,
  scopeOf,
  type Variable,
  variableOf,
  writesOf,
} from "../../analysis/files/source-file.js";
import type { Draft } from "../draft.js";
import { Unsafe } from "../edit.js";
import { isConditional } from "./effects.js";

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
  const writes = writesOf(variable);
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
  const declarator = declaratorOf(variable);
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
