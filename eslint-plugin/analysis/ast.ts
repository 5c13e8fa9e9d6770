import type { TSESTree } from "@typescript-eslint/utils";
import { getKeys, KEYS } from "eslint-visitor-keys";

// Node types are compared as strings: the enum lives in a package that loads ESLint itself.
export type Node = TSESTree.Node;
export type NodeOf<Type extends `${Node["type"]}`> = Node extends infer N
  ? N extends Node
    ? `${N["type"]}` extends Type
      ? N
      : never
    : never
  : never;
export type Call = TSESTree.CallExpression;
export type CallLike = TSESTree.CallExpression | TSESTree.NewExpression;
export type FunctionNode = NodeOf<"FunctionDeclaration" | "FunctionExpression" | "ArrowFunctionExpression">;
export type ClassNode = NodeOf<"ClassDeclaration" | "ClassExpression">;
export type Loop = NodeOf<
  "ForStatement" | "WhileStatement" | "DoWhileStatement" | "ForOfStatement" | "ForInStatement"
>;
type Wrapper = NodeOf<
  "TSAsExpression" | "TSNonNullExpression" | "TSSatisfiesExpression" | "TSTypeAssertion" | "ChainExpression"
>;

function oneOf<T extends Node>(...types: string[]): (node: Node | null | undefined) => node is T {
  const set = new Set(types);
  return (node): node is T => Boolean(node) && set.has(node!.type);
}

type Guard<T extends Node> = (node: Node | null | undefined) => node is T;

export const isFunction: Guard<FunctionNode> = oneOf(
  "FunctionDeclaration",
  "FunctionExpression",
  "ArrowFunctionExpression",
);
export const isClass: Guard<ClassNode> = oneOf("ClassDeclaration", "ClassExpression");
export const isLoop: Guard<Loop> = oneOf(
  "ForStatement",
  "WhileStatement",
  "DoWhileStatement",
  "ForOfStatement",
  "ForInStatement",
);
const isWrapper = oneOf<Wrapper>(
  "TSAsExpression",
  "TSNonNullExpression",
  "TSSatisfiesExpression",
  "TSTypeAssertion",
  "ChainExpression",
);

/** The expression inside any casts, `!` and optional-chain markers. */
export function unwrap(node: Node): Node {
  while (isWrapper(node)) node = node.expression;
  return node;
}

/** The outermost cast, `!` or optional-chain marker round `node`, or `node` itself. */
export function wrapped(node: Node): Node {
  while (isWrapper(node.parent) && node.parent.expression === node) node = node.parent;
  return node;
}

type Fields = Record<string, Node | (Node | null)[] | null | undefined>;

/** The table of ESTree's keys lacks TypeScript's nodes, and the annotations that it adds to the others. */
const TYPE_KEYS = ["typeAnnotation", "returnType"];
const keysByType = new Map<string, readonly string[]>();

function keysOf(node: Node): readonly string[] {
  const standard = KEYS[node.type];
  if (!standard) return getKeys(node).filter((key) => key !== "range" && key !== "loc");
  let keys = keysByType.get(node.type);
  if (!keys)
    keysByType.set(
      node.type,
      (keys = /Identifier|Function|Pattern|Definition|Rest/.test(node.type)
        ? [...standard, ...TYPE_KEYS]
        : standard),
    );
  return keys;
}

export function childrenOf(node: Node, children: Node[] = []): Node[] {
  for (const key of keysOf(node)) {
    const value = (node as unknown as Fields)[key];
    if (Array.isArray(value)) {
      for (const item of value) if (item?.type) children.push(item);
    } else if (typeof value?.type === "string") children.push(value);
  }
  return children;
}

/** `root` and all below it in source order, not going inside a node that `enters` refuses. No recursion. */
export function descendants(root: Node, enters: (node: Node) => boolean = () => true): Node[] {
  const found: Node[] = [];
  const stack = [root];
  for (let node = stack.pop(); node; node = stack.pop()) {
    found.push(node);
    if (node !== root && !enters(node)) continue;
    // The children go on the stack in reverse, to come off it in order.
    for (let low = stack.length, high = childrenOf(node, stack).length - 1; low < high; low++, high--) {
      const child = stack[low]!;
      stack[low] = stack[high]!;
      stack[high] = child;
    }
  }
  return found;
}

/** The code that runs as part of `root`, leaving out the bodies of functions defined in it. */
export function ownCode(root: Node): Node[] {
  return descendants(root, (node) => !isFunction(node));
}

export function isCall(node: Node | null | undefined): node is Call {
  return node?.type === "CallExpression";
}

/** Whether `node` is a call of a function or a method with this name. */
export function isCallOf(node: Node | null | undefined, name: string): boolean {
  return isCall(node) && lastName(node.callee) === name;
}

export function isNewPromise(node: Node | undefined): boolean {
  return node?.type === "NewExpression" && lastName(node.callee) === "Promise";
}

export function isTryBlock(node: Node): node is NodeOf<"BlockStatement"> {
  return node.parent?.type === "TryStatement" && node.parent.block === node;
}

export function isFinallyBlock(node: Node): node is NodeOf<"BlockStatement"> {
  return node.parent?.type === "TryStatement" && node.parent.finalizer === node;
}

export function isReturnOrBreak({ type }: Node): boolean {
  return type === "ReturnStatement" || type === "BreakStatement";
}

/** Whether `await` stands right in front of `node`. */
export function followsAwait(node: Node): boolean {
  return wrapped(node).parent?.type === "AwaitExpression";
}

/** Whether `node` is the left side of an assignment. */
export function isAssigned(node: Node): boolean {
  return node.parent?.type === "AssignmentExpression" && node.parent.left === node;
}

/** Whether `node` is assigned to, incremented or decremented. */
export function isWritten(node: Node): boolean {
  return isAssigned(node) || node.parent?.type === "UpdateExpression";
}

export function closest<T extends Node>(node: Node, matches: (node: Node) => node is T): T | undefined {
  for (let up = node.parent; up; up = up.parent) if (matches(up)) return up;
  return undefined;
}

export function contains(outer: Node, inner: Node): boolean {
  if (inner.range[0] < outer.range[0] || inner.range[1] > outer.range[1]) return false;
  // Ranges alone would confuse nodes of different files.
  for (let up: Node | undefined = inner; up; up = up.parent) if (up === outer) return true;
  return false;
}

export function isInConstructor(node: Node): boolean {
  const method = closest(node, isFunction)?.parent;
  return method?.type === "MethodDefinition" && method.kind === "constructor";
}

/** The statements that follow `statement` in its block. */
export function statementsAfter(statement: Node): Node[] {
  const { parent } = statement;
  const siblings = parent && "body" in parent && Array.isArray(parent.body) ? (parent.body as Node[]) : [];
  return siblings.slice(siblings.indexOf(statement) + 1);
}

/** The name of a member access or of a property, if it is written out. */
export function keyOf(node: Node): string | undefined {
  const key = "property" in node ? node.property : "key" in node ? node.key : undefined;
  if (!key) return undefined;
  if (key.type === "Literal") return String(key.value);
  if ("computed" in node && node.computed) return undefined;
  return key.type === "Identifier" ? key.name : key.type === "PrivateIdentifier" ? `#${key.name}` : undefined;
}

/** `c` for `a.b.c`, and `a` for `a`. */
export function lastName(node: Node): string {
  const inner = unwrap(node);
  return (
    (inner.type === "Identifier" ? inner.name : inner.type === "MemberExpression" ? keyOf(inner) : "") ?? ""
  );
}

/** `a.b.c` as text, with `?` for a part that is not a name. */
export function dottedName(node: Node): string {
  const names: string[] = [];
  let inner = unwrap(node);
  for (; inner.type === "MemberExpression"; inner = unwrap(inner.object)) names.push(keyOf(inner) ?? "?");
  names.push(inner.type === "Identifier" ? inner.name : inner.type === "ThisExpression" ? "this" : "?");
  return names.reverse().join(".");
}

/** `a.b` for the call `a.b.c()`. */
export function receiverOf(call: CallLike): Node | undefined {
  const callee = unwrap(call.callee);
  return callee.type === "MemberExpression" ? callee.object : undefined;
}

/** The call `node.name(...)`, if `node` is the receiver of one. */
export function chainedCall(node: Node): Call | undefined {
  const self = wrapped(node);
  if (self.parent?.type !== "MemberExpression" || self.parent.object !== self) return undefined;
  return callOf(self.parent);
}

/** The call in which `node` is the thing called. */
export function callOf(node: Node): Call | undefined {
  const self = wrapped(node);
  return isCall(self.parent) && self.parent.callee === self ? self.parent : undefined;
}

export function propertyOf(node: Node | undefined, name: string): TSESTree.Property | undefined {
  const object = node && unwrap(node);
  if (object?.type !== "ObjectExpression") return undefined;
  return object.properties.findLast((part) => keyOf(part) === name) as TSESTree.Property | undefined;
}

/** The expressions that a function can return. */
export function returnsOf(fn: FunctionNode): Node[] {
  if (fn.body.type !== "BlockStatement") return [fn.body];
  return ownCode(fn.body).flatMap((node) =>
    node.type === "ReturnStatement" && node.argument ? [node.argument] : [],
  );
}

/** Hooks and helpers that hand back the function that they are given. */
const KEEPS_FUNCTION = /^(useCallback|memoize|once|cache|traceable|defineFlow)$/;

/** The outermost expression that stands for a function. */
export function holderOf(fn: FunctionNode): Node {
  const self = wrapped(fn);
  return isCall(self.parent) && KEEPS_FUNCTION.test(lastName(self.parent.callee)) ? self.parent : self;
}

/** The name by which a function is known: its own, its variable's or its property's. */
export function nameOfFunction(fn: FunctionNode): string {
  const { parent } = holderOf(fn);
  if (parent?.type === "VariableDeclarator") return lastName(parent.id);
  if (parent?.type === "AssignmentExpression") return lastName(parent.left);
  return fn.id?.name ?? (parent && keyOf(parent)) ?? "";
}

export function memoize<Key extends object, Result>(compute: (key: Key) => Result): (key: Key) => Result {
  const results = new WeakMap<Key, Result>();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key) as Result;
  };
}

export function addTo<Key, Item>(groups: Map<Key, Item[]>, key: Key, item: Item): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}
