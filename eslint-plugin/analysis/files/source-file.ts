import type { TSESLint, TSESTree } from "@typescript-eslint/utils";
import {
  addTo,
  type Call,
  contains,
  descendants,
  type FunctionNode,
  isFunction,
  isLoop,
  keyOf,
  type Loop,
  type Node,
} from "../ast.js";
import { isComponent } from "./file-types.js";

export type Variable = TSESLint.Scope.Variable;
export type Scope = TSESLint.Scope.Scope;

const HOLDS_NO_CODE = new Set([
  "ImportDeclaration",
  "TSTypeAnnotation",
  "TSInterfaceDeclaration",
  "TSTypeAliasDeclaration",
  "TSTypeParameterInstantiation",
]);
const files = new WeakMap<Node, SourceFile>();

/** A parsed file: the one being linted, or one that it imports. */
export class SourceFile {
  /** Those at the top. Svelte's parser keeps them inside their script's element. */
  readonly statements: Node[];
  readonly calls: Call[] = [];
  readonly loops: Loop[] = [];
  readonly functions: FunctionNode[] = [];
  readonly #allMembers: TSESTree.MemberExpression[] = [];
  #members: Map<string, TSESTree.MemberExpression[]> | undefined;

  constructor(
    readonly path: string,
    readonly ast: TSESTree.Program,
    readonly scopes: TSESLint.Scope.ScopeManager,
  ) {
    files.set(ast, this);
    this.statements = (ast.body as Node[]).flatMap((node) =>
      (node.type as string) === "SvelteScriptElement" ? (node as TSESTree.Program).body : node,
    );
    for (const node of descendants(ast, ({ type }) => !HOLDS_NO_CODE.has(type))) {
      if (node.type === "CallExpression") this.calls.push(node);
      else if (node.type === "MemberExpression") this.#allMembers.push(node);
      else if (isFunction(node)) this.functions.push(node);
      else if (isLoop(node)) this.loops.push(node);
    }
  }

  /** Every `something.name` in the file. */
  membersNamed(name: string): TSESTree.MemberExpression[] {
    if (!this.#members) {
      this.#members = new Map();
      for (const node of this.#allMembers) addTo(this.#members, keyOf(node) ?? "", node);
    }
    return this.#members.get(name) ?? [];
  }
}

export function fileOf(node: Node): SourceFile {
  while (node.parent) node = node.parent;
  return files.get(node)!;
}

export function scopeOf(node: Node): Scope {
  const { scopes } = fileOf(node);
  for (let up: Node | undefined = node; up; up = up.parent) {
    const scope = scopes.acquire(up, true);
    if (scope) return scope;
  }
  return scopes.scopes[0]!;
}

/** The declaration that `name` refers to at `node`. A global has none. */
export function lookUp(node: Node, name: string): Variable | undefined {
  for (let scope: Scope | null = scopeOf(node); scope; scope = scope.upper) {
    const variable = scope.set.get(name);
    if (variable?.defs.length) return variable;
  }
  return undefined;
}

export function variableOf(node: Node): Variable | undefined {
  return node.type === "Identifier" ? lookUp(node, node.name) : undefined;
}

export function declaratorOf(variable: Variable | undefined): TSESTree.VariableDeclarator | undefined {
  const node = variable?.defs[0]?.node;
  return node?.type === "VariableDeclarator" ? node : undefined;
}

export function isImported(node: Node): boolean {
  return variableOf(node)?.defs[0]?.type === "ImportBinding";
}

export function isExported({ defs, references }: Variable): boolean {
  return [
    ...defs
      .filter(({ type }) => type !== "Parameter")
      .map(({ node }) => (node.type === "VariableDeclarator" ? node.parent : node)),
    ...references.map(({ identifier }) => identifier),
  ].some(({ parent }) => parent?.type.startsWith("Export"));
}

/** Whether a component's parent or its markup can set the variable, as they can a prop or a bound input. */
export function isSetByComponent(variable: Variable): boolean {
  const { defs, identifiers, references, scope } = variable;
  const isLet = defs[0]?.type === "Variable" && defs[0].parent.kind !== "const";
  if (!isLet || scope.block.type !== "Program" || !isComponent(fileOf(scope.block).path)) return false;
  // Where the markup is not in the tree, a read at the variable's own name stands for its uses there.
  const isInMarkup = references.some((use) => use.isRead() && use.identifier === identifiers[0]);
  return isInMarkup || isExported(variable);
}

/** Whether the identifier refers to a variable, rather than naming a property or a label. */
export function isReference(node: Node): node is TSESTree.Identifier {
  if (node.type !== "Identifier") return false;
  const { parent } = node;
  if (parent.type === "MemberExpression") return parent.object === node || parent.computed;
  return parent.type !== "Property" || parent.value === node || parent.computed;
}

/** Whether `node` refers to a variable that is declared inside `scope`. */
export function isDeclaredIn(scope: Node, node: Node): boolean {
  return isReference(node) && Boolean(variableOf(node)?.defs.some(({ name }) => contains(scope, name)));
}

/** The places where a variable is given a value, other than its declaration. */
export function writesOf(variable: Variable): TSESLint.Scope.Reference[] {
  return variable.references.filter((reference) => reference.isWrite() && !reference.init);
}

/** The places where a variable is read, leaving out `export { name }` and types. */
export function readsOf(variable: Variable): Node[] {
  return variable.references
    .filter((reference) => reference.isRead())
    .map((reference) => reference.identifier as Node)
    .filter(({ parent }) => !/^(Export|TSType(Query|Reference)|TSQualifiedName)/.test(parent?.type ?? ""));
}
