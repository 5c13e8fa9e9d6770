import ts from "typescript";

// The helpers of analysis/ast.ts that the screen needs, for TypeScript's own tree.

type Wrapper = ts.Node & { expression: ts.Expression };

function isWrapper(node: ts.Node): node is Wrapper {
  return (
    ts.isParenthesizedExpression(node) ||
    ts.isAssertionExpression(node) ||
    ts.isSatisfiesExpression(node) ||
    ts.isNonNullExpression(node) ||
    ts.isExpressionWithTypeArguments(node)
  );
}

export function unwrap(node: ts.Node): ts.Node {
  while (isWrapper(node)) node = node.expression;
  return node;
}

/** `c` for `a.b.c`, `a["c"]`, `c` and `"c"`. */
export function lastName(node: ts.Node | undefined): string {
  const inner = node && unwrap(node);
  if (!inner) return "";
  if (ts.isMemberName(inner) || ts.isStringLiteralLike(inner)) return inner.text;
  if (ts.isPropertyAccessExpression(inner)) return inner.name.text;
  if (ts.isComputedPropertyName(inner)) return lastName(inner.expression);
  return ts.isElementAccessExpression(inner) ? lastName(inner.argumentExpression) : "";
}

export function receiverOf({ expression }: ts.CallExpression): ts.Node | undefined {
  const callee = unwrap(expression);
  return ts.isPropertyAccessExpression(callee) || ts.isElementAccessExpression(callee)
    ? callee.expression
    : undefined;
}

export function propertiesNamed(node: ts.Node | undefined, name: string): ts.ObjectLiteralElementLike[] {
  const object = node && unwrap(node);
  return object && ts.isObjectLiteralExpression(object)
    ? object.properties.filter((part) => lastName(part.name) === name)
    : [];
}

/** A function's own name, and that of the variable or the field that holds it, by way of a call such as `memoize`. */
export function namesOfFunction(fn: ts.SignatureDeclaration): string[] {
  let holder = fn.parent;
  while (isWrapper(holder) || ts.isCallExpression(holder)) holder = holder.parent;
  const isValue = ts.isFunctionExpression(fn) || ts.isArrowFunction(fn);
  const held = ts.isBinaryExpression(holder) ? holder.left : (holder as ts.NamedDeclaration).name;
  return [lastName(fn.name), isValue ? lastName(held) : ""].filter(Boolean);
}

export function isReturnedOrAwaited({ parent }: ts.CallExpression): boolean {
  while (isWrapper(parent)) parent = parent.parent;
  return [ts.isAwaitExpression, ts.isReturnStatement, ts.isArrowFunction, ts.isArrayLiteralExpression].some(
    (is) => is(parent),
  );
}
