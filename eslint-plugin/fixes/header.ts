import { isCall, lastName, memoize, type Node, type NodeOf, unwrap } from "../analysis/ast.js";
import { isInModulePackage } from "../analysis/files/manifests.js";
import type { Analysis } from "../analysis/index.js";
import { type Edit, insert, Unsafe } from "./edit.js";
import { denoFolderOf } from "./policy-file.js";
import type { ScriptBlock } from "./script-block.js";
import { indentOf, styleOf } from "./style.js";

/** The top of a file or of a component's script: what it imports, and where more can go. */
export interface Header {
  isCommonJs: boolean;
  /** Deno finds a package only through its import map. */
  isDeno: boolean;
  /** The end of the line that closes the leading directives and imports, if there are any. */
  after?: { offset: number; isImport: boolean };
  /** Otherwise: the start of the first statement, with the comments that belong to it. */
  before: number;
  /** The `{ ... }` lists that the file imports values through, by module. */
  lists: Map<string, NodeOf<"ImportSpecifier" | "Property">[]>;
  /** Every name that is declared or used. */
  names: Set<string>;
}

const PRAGMA =
  /^\s*(\/\s*<reference|@ts-(no)?check|@jsx|@flow|eslint(-disable|-env)?(\s|$)|global\s)|copyright|licen[sc]e/i;

/** The module in `require("module")`, `require("module").part` or `require("module").config()`. */
function requiredBy(expression: Node | null): string | undefined {
  let node = expression && unwrap(expression);
  while (node && !(isCall(node) && lastName(node.callee) === "require")) {
    node =
      node.type === "MemberExpression"
        ? node.object
        : isCall(node) && !node.arguments.length
          ? node.callee
          : null;
  }
  const source = isCall(node) ? node.arguments[0] : undefined;
  return source?.type === "Literal" ? String(source.value) : undefined;
}

function isImport(statement: Node): boolean {
  if (statement.type === "VariableDeclaration")
    return statement.declarations.every(({ init }) => requiredBy(init));
  if (statement.type === "ExpressionStatement") return requiredBy(statement.expression) !== undefined;
  return statement.type === "ImportDeclaration" || statement.type === "TSImportEqualsDeclaration";
}

function isForDeno({ sourceCode, project }: Analysis, names: Set<string>): boolean {
  return (
    names.has("Deno") ||
    denoFolderOf(project.absolutePath) !== undefined ||
    sourceCode.ast.body.some(
      (node) => node.type === "ImportDeclaration" && /^(npm|jsr|https?):/.test(node.source.value),
    )
  );
}

function usesCommonJs(analysis: Analysis, names: Set<string>): boolean {
  const { file } = analysis.project;
  const statements = file.ast.body;
  if (/\.(tsx?|m[jt]s|cts)$/.test(file.path) || statements.some(({ type }) => /^(Import|Export)/.test(type)))
    return false;
  if (file.path.endsWith(".cjs") || names.has("require") || names.has("module") || names.has("exports"))
    return true;
  if (names.has("document") || names.has("window") || names.has("chrome"))
    throw new Unsafe("this is a browser script, which cannot import a package");
  return !isInModulePackage(analysis.project.absolutePath);
}

function endOfLine({ sourceCode }: Analysis, statement: Node): number {
  // In code without semicolons, one that guards the next line is parsed as the end of this statement.
  const last = sourceCode.getLastToken(statement)!;
  const previous = sourceCode.getTokenBefore(last);
  const end = last.value === ";" && previous && previous.loc.end.line < last.loc.start.line ? previous : last;
  const comments = sourceCode.getCommentsAfter(end).filter(({ loc }) => loc.start.line === end.loc.end.line);
  const next = sourceCode.getTokenAfter(end);
  if (next?.loc.start.line === end.loc.end.line && end.value !== ";" && next.value !== "</script>")
    throw new Unsafe("the file's imports share a line with other code");
  return (comments.at(-1) ?? end).range[1];
}

function startOfFirst({ sourceCode }: Analysis, { statements, isComponent }: ScriptBlock): number {
  // A decorator may stand ahead of its statement's own range.
  let start: Pick<Node, "loc" | "range"> = sourceCode.getFirstToken(
    isComponent ? statements[0]! : sourceCode.ast,
  )!;
  for (const comment of sourceCode.getCommentsBefore(start as Node).toReversed()) {
    if (
      comment.loc.end.line < start.loc.start.line - 1 ||
      sourceCode.text.startsWith("#!", comment.range[0]) ||
      PRAGMA.test(comment.value)
    )
      break;
    start = comment;
  }
  return start.range[0];
}

function readHeader(analysis: Analysis, block: ScriptBlock): Header {
  const { statements } = block;
  const names = new Set<string>();
  for (const scope of analysis.sourceCode.scopeManager!.scopes) {
    for (const { name, defs } of scope.variables) if (defs.length) names.add(name);
    for (const { identifier } of scope.references) names.add(identifier.name);
  }
  const firstOther = statements.findIndex(
    (statement) => !isImport(statement) && !("directive" in statement && statement.directive),
  );
  const leading = statements.slice(0, firstOther < 0 ? undefined : firstOther);
  const lists: Header["lists"] = new Map();
  for (const statement of statements) {
    if (statement.type === "ImportDeclaration" && statement.importKind !== "type") {
      const named = statement.specifiers.filter((specifier) => specifier.type === "ImportSpecifier");
      if (named.length)
        lists.set(statement.source.value, [...(lists.get(statement.source.value) ?? []), ...named]);
    } else if (statement.type === "VariableDeclaration" && leading.includes(statement)) {
      const [{ id, init }] = statement.declarations;
      const parts =
        id.type === "ObjectPattern" && isCall(init) && lastName(init.callee) === "require"
          ? id.properties
          : [];
      if (parts.length && parts.every((part) => part.type === "Property"))
        lists.set(requiredBy(init)!, parts);
    }
  }
  const last = leading.at(-1);
  const isDeno = isForDeno(analysis, names);
  return {
    isCommonJs: !isDeno && !block.isComponent && usesCommonJs(analysis, names),
    isDeno,
    after: last && { offset: endOfLine(analysis, last), isImport: isImport(last) },
    before: last ? 0 : startOfFirst(analysis, block),
    lists,
    names,
  };
}

const headersOf = memoize((analysis: Analysis) =>
  memoize((block: ScriptBlock) => readHeader(analysis, block)),
);

export function headerOf(analysis: Analysis, block: ScriptBlock): Header {
  return headersOf(analysis)(block);
}

/** Edits that put statements below a block's imports, or else at its top. */
export function addToHeader(
  analysis: Analysis,
  block: ScriptBlock,
  imports: readonly string[],
  declarations: readonly string[],
): Edit[] {
  const { sourceCode } = analysis;
  const { after, before } = headerOf(analysis, block);
  const { newline, semicolon } = styleOf(sourceCode);
  const line = newline + (block.isComponent ? indentOf(sourceCode, block.statements[0]!) : "");
  const text = [imports, declarations]
    .filter(({ length }) => length)
    .map((statements) => statements.map((statement) => statement + semicolon).join(line))
    .join(newline + line);
  if (!text) return [];
  if (!after) {
    const guard = !semicolon && /[([`]/.test(sourceCode.text[block.statements[0]!.range[0]]!) ? ";" : "";
    return [insert(before, text + guard + newline + line)];
  }
  // More code may follow the last import on its line.
  const rest = /[^\r\n]*/y;
  rest.lastIndex = after.offset;
  const [following] = rest.exec(sourceCode.text)!;
  const gap = following.trim() ? following.length - following.trimStart().length : 0;
  const closing = following.trim() ? `${semicolon ? "" : ";"}${line}` : "";
  const opening = after.isImport && imports.length ? line : newline + line;
  return [{ range: [after.offset, after.offset + gap], text: opening + text + closing }];
}
