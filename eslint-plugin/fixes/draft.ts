import { isCall, lastName, memoize, type Node, type NodeOf } from "../analysis/ast.js";
import { lookUp, type Scope, scopeOf } from "../analysis/files/source-file.js";
import type { Analysis } from "../analysis/index.js";
import { PACKAGE } from "../settings.js";
import {
  attempt,
  bracketed,
  checkNesting,
  type Edit,
  inOrder,
  insert,
  isOffer,
  type Offer,
  Unsafe,
} from "./edit.js";
import { addToHeader, type Header, headerOf } from "./header.js";
import { blockAround, hoistedCodeAround, isScriptRoot, type ScriptBlock } from "./script-block.js";
import { indentOf, isMultiline, LINE_WIDTH, type SourceCode, type Style, styleOf } from "./style.js";

/** A comment that is meant for a tool, and for the very next line. */
const DIRECTIVE = /@ts-|-(disable|ignore)|^\*/;

/** Every name used in or below a scope, and for those that edits have taken there, by whom. */
const localNamesIn = memoize((scope: Scope) => {
  const owners = new Map<string, Node>();
  const scopes = [scope];
  for (const inner of scopes) {
    scopes.push(...inner.childScopes);
    for (const { identifier } of inner.references) owners.set(identifier.name, identifier);
  }
  return owners;
});

const blocksByName = memoize<Analysis, Map<string, ScriptBlock>>(() => new Map());

function firstFree(wishes: readonly string[], isFree: (name: string) => boolean): string {
  let name = wishes.find(isFree);
  for (let number = 2; !name; number++) name = [`${wishes.at(-1)}${number}`].find(isFree);
  return name;
}

/** Packages go ahead of the project's own files. */
const importRank = (module: string): string => `${/^(\.|[@~#]\/|\$lib)/.test(module) ? 2 : 1}${module}`;

const endsWithBlock = (statement: string): boolean => /^if .*\) \{(\r?\n| )[^]*\}$/.test(statement);

/** An offer being written: its edits, and the imports and declarations that they turn out to need. */
export class Draft {
  edits: Edit[] = [];
  readonly style: Style;
  readonly sourceCode: SourceCode;
  /** For each module, the local name of each thing to import. */
  readonly #imports = new Map<string, Map<string, string>>();
  readonly #declarations = new Map<string, string>();
  readonly #taken = new Set<string>();
  readonly #locals: { name: string; scope: Scope }[] = [];
  readonly #checks = new Set<string>();
  readonly #place: Node;
  readonly block: ScriptBlock;
  declaresPolicy = false;

  /** `place` is the code that is being mended. */
  constructor(
    readonly analysis: Analysis,
    place: Node,
  ) {
    this.#place = place;
    checkNesting(analysis);
    this.block = blockAround(analysis, place);
    this.sourceCode = analysis.sourceCode;
    this.style = styleOf(analysis.sourceCode);
  }

  get isTypeScript(): boolean {
    return this.block.isTypeScript;
  }

  get header(): Header {
    return headerOf(this.analysis, this.block);
  }

  /** Makes the offer a suggestion that is never applied unattended. Each text completes "Check that ...". */
  check(...texts: string[]): void {
    for (const text of texts) this.#checks.add(text);
  }

  text(node: Node): string {
    return bracketed(node, this.sourceCode.getText(node));
  }

  quoted(text: string): string {
    const escaped = JSON.stringify(text).slice(1, -1);
    return this.style.quote === '"'
      ? `"${escaped}"`
      : `'${escaped.replaceAll('\\"', '"').replaceAll("'", "\\'")}'`;
  }

  braces(parts: readonly string[]): string {
    return `{${this.style.pad}${parts.join(", ")}${this.style.pad}}`;
  }

  /** The first of `wishes` that the file does not use anywhere, or else the last with a number. */
  freshName(...wishes: string[]): string {
    const { names } = this.header;
    // A component's scripts share one scope, and edits to both may be applied together.
    const owners = blocksByName(this.analysis);
    const isFree = (name: string): boolean =>
      !names.has(name) &&
      !this.#taken.has(name) &&
      !this.block.templateNames.has(name) &&
      (owners.get(name) ?? this.block) === this.block;
    const name = firstFree(wishes, isFree);
    owners.set(name, this.block);
    this.#taken.add(name);
    return name;
  }

  /**
   * A name for a new variable in the block round `place`. Edits for other places in that block may be applied
   * together with this one, so they get other names.
   */
  localName(place: Node, ...wishes: string[]): string {
    const scope = scopeOf(place.type === "BlockStatement" ? place : place.parent!);
    const owners = localNamesIn(scope);
    const isFree = (name: string): boolean =>
      (owners.get(name) ?? place) === place &&
      !lookUp(place, name) &&
      !(isScriptRoot(place.parent) && this.block.templateNames.has(name)) &&
      !this.#locals.some((local) => local.name === name && local.scope === scope);
    const name = firstFree(wishes, isFree);
    owners.set(name, place);
    this.#locals.push({ name, scope });
    return name;
  }

  /** `if (test) statement` for the inside of `block`, with braces if one line would be long. */
  when(block: Node, test: string, statement: string): string {
    const { newline, indent, semicolon } = this.style;
    const base = indentOf(this.sourceCode, block) + indent;
    const line = `if (${test}) ${statement}`;
    return statement.startsWith("{") || (base + line).length < LINE_WIDTH
      ? line
      : `if (${test}) {${newline}${base}${indent}${statement}${semicolon}${newline}${base}}`;
  }

  /** Makes `statement` the first of a block, or the first after those that `skips` accepts. */
  prepend(
    block: NodeOf<"BlockStatement">,
    statement: string,
    skips: (node: Node) => boolean = () => false,
  ): void {
    const next = block.body.find((node) => !skips(node));
    if (next) return this.insertBefore(next, [statement]);
    const { sourceCode, style } = this;
    const close = sourceCode.getLastToken(block)!;
    const ended = endsWithBlock(statement) ? statement : statement + style.semicolon;
    const last = block.body.at(-1);
    if (last && !isMultiline(block)) {
      const separator = /[;}]$/.test(this.text(last)) ? "" : ";";
      return void this.edits.push(insert(last.range[1], `${separator} ${ended}`));
    }
    const tail = sourceCode.getTokenBefore(close, { includeComments: true })!;
    const indent = style.newline + indentOf(sourceCode, close);
    this.edits.push(
      insert(
        tail.range[1],
        `${indent}${style.indent}${ended}${tail.loc.end.line === close.loc.start.line ? indent : ""}`,
      ),
    );
  }

  /** Removes and gives the edits made so far inside `node`, for code that is about to be moved. */
  takeEditsIn({ range: [start, end] }: Node): Edit[] {
    const inside = this.edits.filter(({ range }) => start < range[0] && range[1] <= end);
    this.edits = this.edits.filter((edit) => !inside.includes(edit));
    return inside;
  }

  /** The name by which code at `place` can use an export, importing it if need be. */
  use(name: string, place: Node, module: string = PACKAGE): string {
    if (blockAround(this.analysis, place) !== this.block)
      throw new Unsafe("it would span two of the component's scripts");
    for (const part of this.header.lists.get(module) ?? []) {
      const [imported, local] =
        part.type === "ImportSpecifier" ? [part.imported, part.local] : [part.key, part.value];
      const isValue = !("importKind" in part && part.importKind === "type");
      if (isValue && lastName(imported) === name && lookUp(place, lastName(local))?.identifiers[0] === local)
        return lastName(local);
    }
    const wanted = this.#imports.get(module) ?? new Map<string, string>();
    if (!wanted.has(name))
      wanted.set(name, this.freshName(name, `recourse${name[0]!.toUpperCase()}${name.slice(1)}`));
    this.#imports.set(module, wanted);
    return wanted.get(name)!;
  }

  /** Declares a constant below the imports, once, and gives its name. */
  declare(value: string, ...wishes: string[]): string {
    if (hoistedCodeAround(this.analysis, this.#place))
      throw new Unsafe("the component's compiler moves this code to where it can use only what is imported");
    if (!this.#declarations.has(value)) this.#declarations.set(value, this.freshName(...wishes));
    return this.#declarations.get(value)!;
  }

  /** Adds items after the last one of a list, in the way that the list is laid out. */
  append(last: Node, items: readonly string[]): Edit[] {
    const { sourceCode, style } = this;
    // An argument may be in brackets of its own.
    const listEnd = isCall(last.parent)
      ? sourceCode.getLastToken(last.parent)
      : sourceCode.getTokenAfter(last);
    const next = sourceCode.getTokenAfter(last, (token) => token.value !== ")" || token === listEnd)!;
    const end = sourceCode.getTokenBefore(next)!;
    const closer = next.value === "," ? sourceCode.getTokenAfter(next)! : next;
    const startsLine = sourceCode.getTokenBefore(last)!.loc.end.line < last.loc.start.line;
    if (!isMultiline(last.parent!) || (!startsLine && closer.loc.start.line === end.loc.end.line))
      return [insert(end.range[1], `, ${items.join(", ")}`)];
    const hasComma = next.value === ",";
    const tail = sourceCode.getTokenBefore(closer, { includeComments: true })!;
    const lines = items.map((item) => `${style.newline}${indentOf(sourceCode, last)}${item}`).join(",");
    return [
      ...(hasComma ? [] : [insert(end.range[1], ",")]),
      insert(tail.range[1], hasComma ? `${lines},` : lines),
    ];
  }

  /** Adds properties at the end of an object, where they override any spread. */
  addProperties(object: NodeOf<"ObjectExpression">, properties: readonly string[]): Edit[] {
    const last = object.properties.at(-1);
    if (!properties.length) return [];
    return last
      ? this.append(last, properties)
      : [insert(object.range[0] + 1, this.braces(properties).slice(1, -1))];
  }

  /**
   * Puts statements on lines of their own ahead of `statement`. The comments above it stay with it, unless the
   * new statements are `partOfIt` and the comments are prose.
   */
  insertBefore(
    statement: Node,
    statements: readonly string[],
    { partOfIt = false }: { partOfIt?: boolean } = {},
  ): void {
    const { sourceCode, style } = this;
    const previous = sourceCode.getTokenBefore(statement);
    const comment = sourceCode
      .getCommentsBefore(statement)
      .find(({ loc }) => loc.start.line !== previous?.loc.end.line);
    const keepsComments =
      !partOfIt || sourceCode.getCommentsBefore(statement).some(({ value }) => DIRECTIVE.test(value));
    const isOnItsOwnLine = previous?.loc.end.line !== statement.loc.start.line;
    const needsSemicolon = !isOnItsOwnLine || /^[([`]/.test(this.sourceCode.text[statement.range[0]]!);
    const gap = isOnItsOwnLine ? style.newline + indentOf(sourceCode, statement) : " ";
    const end = (text: string): string => (endsWithBlock(text) ? "" : needsSemicolon ? ";" : style.semicolon);
    // The comments at the very top of a script are about the script.
    const startsScript =
      isScriptRoot(statement.parent) && statement.range[0] === this.block.statements[0]!.range[0];
    const anchor = comment && keepsComments && !startsScript ? comment : statement;
    this.edits.push(insert(anchor.range[0], statements.map((text) => text + end(text) + gap).join("")));
  }

  #headerEdits(): Edit[] {
    if (!this.#imports.size && !this.#declarations.size) return [];
    const { isCommonJs, lists } = this.header;
    const edits: Edit[] = [];
    const imports: string[] = [];
    for (const [module, wanted] of [...this.#imports].sort(([a], [b]) =>
      importRank(a).localeCompare(importRank(b)),
    )) {
      const parts = [...wanted]
        .sort()
        .map(([name, local]) => (name === local ? name : `${name}${isCommonJs ? ":" : " as"} ${local}`));
      const existing = lists.get(module)?.at(-1);
      const [list, source] = [this.braces(parts), this.quoted(module)];
      if (existing) edits.push(...this.append(existing, parts));
      else imports.push(isCommonJs ? `const ${list} = require(${source})` : `import ${list} from ${source}`);
    }
    const declarations = [...this.#declarations].map(([value, name]) => `const ${name} = ${value}`);
    return [...edits, ...addToHeader(this.analysis, this.block, imports, declarations)];
  }

  offer(title: string): Offer {
    const edits = inOrder([...this.#headerEdits(), ...this.edits]);
    if ([...this.#imports.keys()].some((module) => module.startsWith(PACKAGE)) && this.header.isDeno)
      this.check(`${PACKAGE} is in Deno's import map`);
    if (this.#imports.size && this.block.mayBeInline) this.check("the script is not `is:inline`");
    const check = [...this.#checks].join(", and that ") || undefined;
    return { title, edits, check, declaresPolicy: this.declaresPolicy };
  }
}

/** The offer of what `write` drafts, or none if it finds the edit unsafe. */
export function offerOf(
  analysis: Analysis,
  place: Node,
  title: string,
  write: (draft: Draft) => void,
): Offer[] {
  const outcome = attempt(() => {
    const draft = new Draft(analysis, place);
    write(draft);
    return draft.offer(title);
  });
  return isOffer(outcome) ? [outcome] : [];
}
