import ts from "typescript";
import { addTo } from "../../analysis/ast.js";
import { OUTCOME_KEY, RETRY_WORD } from "../../analysis/work/work.js";
import { lastName, namesOfFunction, receiverOf, unwrap } from "./syntax.js";

const { SyntaxKind } = ts;

/** How many nodes of each sort some code has. */
interface Signs {
  /** Waits for a promise. */
  awaits: number;
  /** Catches, looks at a status, or speaks of retries. */
  notices: number;
  /** Returns, breaks, or steps a counter in a `catch` or a `finally`. */
  jumps: number;
}

/** A loop or a named function, with all that is nested in it. */
export interface Block extends Signs {
  node: ts.Node;
  /** A loop has none. */
  names: string[];
  /** The names that it calls, or hands to a call such as `setTimeout`. */
  starts: Set<string>;
  /** The names that it mentions in a `catch`, a `.catch` or a `.then`. */
  turnsTo: Set<string>;
}

function isHandler(node: ts.Node): boolean {
  const { parent } = node;
  if (ts.isTryStatement(parent)) return node !== parent.tryBlock;
  if (!ts.isCallExpression(parent)) return false;
  const method = lastName(parent.expression);
  return (
    (method === "catch" && node === parent.arguments[0]) ||
    (method === "then" && node === parent.arguments[1])
  );
}

/** What one walk finds in a file. Scopes are ignored, so a name stands for everything that has it. */
export class Outline {
  readonly calls: ts.CallExpression[] = [];
  readonly blocks: Block[] = [];
  /** The names of what is called with `new`. */
  readonly constructed: string[] = [];
  /** For each variable, the names of what it was declared from: `create` for `make = api.create.bind(api)`. */
  readonly sources = new Map<string, string[]>();
  /** For each variable that holds a call's result, the name of what was called. */
  readonly makers = new Map<string, string[]>();
  /** The modules that `require` and `import()` load. */
  readonly loaded: string[] = [];
  /** For each imported name, its module. */
  readonly modules = new Map<string, string[]>();
  readonly #open: Block[] = [];
  /** Of the file so far. A block's own are the difference between its start and its end. */
  readonly #signs: Signs = { awaits: 0, notices: 0, jumps: 0 };

  constructor(file: ts.SourceFile) {
    this.#visitChildren(file, false);
  }

  #visitChildren(parent: ts.Node, isInHandler: boolean): void {
    ts.forEachChild(parent, (node) => {
      // The parser would take a second walk to do this.
      (node as { parent: ts.Node }).parent = parent;
      this.#visit(node, isInHandler || isHandler(node));
    });
  }

  #visit(node: ts.Node, isInHandler: boolean): void {
    const names = ts.isFunctionLike(node) ? namesOfFunction(node) : undefined;
    if (!names?.length && !ts.isIterationStatement(node, false)) {
      this.#note(node, isInHandler);
      return this.#visitChildren(node, isInHandler);
    }
    const block: Block = { ...this.#signs, node, names: names ?? [], starts: new Set(), turnsTo: new Set() };
    this.#open.push(block);
    this.#visitChildren(node, isInHandler);
    this.#open.pop();
    for (const sort of ["awaits", "notices", "jumps"] as const) block[sort] = this.#signs[sort] - block[sort];
    this.blocks.push(block);
  }

  #note(node: ts.Node, isInHandler: boolean): void {
    switch (node.kind) {
      case SyntaxKind.Identifier:
      case SyntaxKind.PrivateIdentifier:
      case SyntaxKind.StringLiteral:
        return this.#noteName(node as ts.MemberName | ts.StringLiteral, isInHandler);
      case SyntaxKind.CallExpression:
        return this.#noteCall(node as ts.CallExpression);
      case SyntaxKind.NewExpression:
        return void this.constructed.push(lastName((node as ts.NewExpression).expression));
      case SyntaxKind.VariableDeclaration:
        return this.#noteVariable(node as ts.VariableDeclaration);
      case SyntaxKind.ImportClause:
      case SyntaxKind.NamespaceImport:
      case SyntaxKind.ImportSpecifier:
      case SyntaxKind.BindingElement:
        return this.#noteBinding(node as ts.ImportSpecifier | ts.BindingElement);
      case SyntaxKind.AwaitExpression:
      case SyntaxKind.AwaitKeyword:
      case SyntaxKind.YieldExpression:
        return void this.#signs.awaits++;
      case SyntaxKind.CatchClause:
        return void this.#signs.notices++;
      case SyntaxKind.ReturnStatement:
      case SyntaxKind.BreakStatement:
        return void this.#signs.jumps++;
      case SyntaxKind.PrefixUnaryExpression:
      case SyntaxKind.PostfixUnaryExpression:
        if (isInHandler) this.#signs.jumps++;
    }
  }

  #noteName({ text, parent }: ts.MemberName | ts.StringLiteral, isInHandler: boolean): void {
    if (!this.#open.length) return;
    if (text === "then" || text === "catch" || text === "Promise") this.#signs.awaits++;
    const mayBeKey =
      "name" in parent || ts.isElementAccessExpression(parent) || ts.isComputedPropertyName(parent);
    if (RETRY_WORD.test(text) || (mayBeKey && OUTCOME_KEY.test(text))) this.#signs.notices++;
    if (isInHandler) for (const block of this.#open) block.turnsTo.add(text);
  }

  #noteCall(call: ts.CallExpression): void {
    this.calls.push(call);
    const [name, first] = [lastName(call.expression), lastName(call.arguments[0])];
    if (name === "require" || call.expression.kind === SyntaxKind.ImportKeyword) this.loaded.push(first);
    for (const block of this.#open)
      block.starts.add(name === "setTimeout" || name === "catch" ? first : name);
  }

  #noteVariable({ name, initializer }: ts.VariableDeclaration): void {
    if (!initializer) return;
    const value = unwrap(initializer);
    const maker = ts.isCallExpression(value) ? lastName(value.expression) : "";
    const source = lastName(maker === "bind" ? receiverOf(value as ts.CallExpression) : value);
    const variables = ts.isIdentifier(name)
      ? [name]
      : name.elements.map((part) => (part as ts.BindingElement).name);
    for (const variable of variables) {
      if (source) addTo(this.sources, lastName(variable), source);
      if (maker) addTo(this.makers, lastName(variable), maker);
    }
  }

  #noteBinding(node: ts.ImportClause | ts.ImportSpecifier | ts.BindingElement): void {
    const name = lastName(node.name);
    if (!name) return;
    if ("propertyName" in node && node.propertyName) addTo(this.sources, name, lastName(node.propertyName));
    const declaration = ts.findAncestor(node, ts.isImportDeclaration);
    if (declaration) addTo(this.modules, name, lastName(declaration.moduleSpecifier));
  }
}
