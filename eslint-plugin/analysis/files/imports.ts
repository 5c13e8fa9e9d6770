import type { TSESLint, TSESTree } from "@typescript-eslint/utils";
import { analyze } from "eslint-scope";
import { KEYS } from "eslint-visitor-keys";
import type { Node } from "../ast.js";
import { codeIn } from "./components.js";
import { isComponent } from "./file-types.js";
import { locate } from "./locate.js";
import type { Parser } from "./script-parser.js";
import { sourceFilesAround } from "./search.js";
import { textOf } from "./snapshot.js";
import { SourceFile } from "./source-file.js";

/** One lint parses at most this many other files. */
const MAX_IMPORTED_FILES = 100;
/** A search for a function's callers may parse this many more. */
const MAX_SEARCHED_FILES = 200;
const MAX_CACHED_FILES = MAX_IMPORTED_FILES + MAX_SEARCHED_FILES;

/** Syntax trees outlive a lint. The text is compared on each use, so an edit is always seen. */
const parsed = new Map<string, { text: string; parser: Parser; file: SourceFile | undefined }>();
/** ESLint adds to the scopes of a tree, so none is linted twice. */
const linted = new WeakSet<SourceFile>();

function linkParents(ast: Node, keys: Readonly<Record<string, readonly string[] | undefined>>): void {
  const nodes = [ast];
  for (const node of nodes) {
    for (const key of keys[node.type] ?? []) {
      const held = (node as unknown as Record<string, Node | (Node | null)[] | null>)[key];
      for (const child of Array.isArray(held) ? held : [held]) {
        if (!child) continue;
        child.parent = node as never;
        nodes.push(child);
      }
    }
  }
}

function parse(file: string, text: string, parser: Parser): SourceFile | undefined {
  const { code, filePath } = codeIn(file, text.replace(/^#!/, "//"));
  const options = {
    filePath,
    range: true,
    jsDocParsingMode: "none",
    loc: true,
    lib: [],
    sourceType: "module",
    ecmaVersion: "latest",
    ecmaFeatures: { jsx: !/\.[cm]?ts$/.test(filePath) },
  };
  try {
    const result =
      "parseForESLint" in parser
        ? parser.parseForESLint(code, options)
        : { ast: parser.parse(code, options) };
    const ast = result.ast as TSESTree.Program;
    const scopes =
      result.scopeManager ??
      analyze(ast as never, {
        sourceType: "module",
        ecmaVersion: 2022,
        childVisitorKeys: KEYS as never,
        fallback: "iteration",
      });
    linkParents(ast, (result.visitorKeys as typeof KEYS | undefined) ?? KEYS);
    return new SourceFile(file, ast, scopes as TSESLint.Scope.ScopeManager);
  } catch {
    // A file that does not parse is one that we know nothing about.
    return undefined;
  }
}

function cached(
  file: string,
  text: string,
  parser: Parser,
  read: () => SourceFile | undefined,
): SourceFile | undefined {
  let entry = parsed.get(file);
  if (entry?.text !== text || entry.parser !== parser) entry = { text, parser, file: read() };
  parsed.delete(file);
  parsed.set(file, entry);
  if (parsed.size > MAX_CACHED_FILES) parsed.delete(parsed.keys().next().value!);
  return entry.file;
}

function load(file: string, parser: Parser): SourceFile | undefined {
  const text = textOf(file);
  return text === undefined ? undefined : cached(file, text, parser, () => parse(file, text, parser));
}

/** A component or a CommonJS file is parsed in one way for a lint, and in another as an import. */
function isPlainModule({ ast, path }: SourceFile): boolean {
  return ast.sourceType === "module" && !isComponent(path) && !/\.c[jt]s$/.test(path);
}

/** Saves later lints from parsing a linted file again. */
export function keepForImports(file: SourceFile, text: string, parser: Parser): void {
  linted.add(file);
  if (isPlainModule(file)) cached(file.path, text, parser, () => file);
}

/** The tree that `parseForESLint` has already made of an import, if ESLint may have it. */
export function treeForLint(path: string, text: string, parseForESLint: unknown): SourceFile | undefined {
  const entry = parsed.get(path);
  if (entry?.text !== text || Reflect.get(entry.parser, "parseForESLint") !== parseForESLint)
    return undefined;
  return entry.file && isPlainModule(entry.file) && !linted.has(entry.file) ? entry.file : undefined;
}

/** Parses the project's own files that one linted file leads to. */
export class Imports {
  readonly #files = new Map<string, SourceFile | undefined>();
  readonly #linted: SourceFile;
  readonly #parser: Parser | undefined;
  readonly #maxFiles: number;
  #texts: Map<string, string | undefined> | undefined;

  constructor(linted: SourceFile, parser: Parser | undefined, maxFiles: number = MAX_IMPORTED_FILES) {
    this.#linted = linted;
    this.#parser = parser;
    this.#maxFiles = maxFiles;
    this.#files.set(linted.path, linted);
  }

  /** A reader with a limit of its own. */
  forSearch(): Imports {
    return new Imports(this.#linted, this.#parser, MAX_SEARCHED_FILES);
  }

  /** Whether the limit may have kept a file from being read. */
  get isSpent(): boolean {
    return this.#files.size > this.#maxFiles;
  }

  #open(file: string): SourceFile | undefined {
    if (this.#parser && !this.#files.has(file) && !this.isSpent)
      this.#files.set(file, load(file, this.#parser));
    return this.#files.get(file);
  }

  follow(specifier: string, from: SourceFile): SourceFile | undefined {
    const file = this.#parser && locate(specifier, from.path);
    return file ? this.#open(file) : undefined;
  }

  /** The files of the project round `linted` whose text passes `test`. Only those are parsed. */
  filesWhere(test: (text: string) => boolean, linted: string, cwd: string): SourceFile[] {
    this.#texts ??= new Map(sourceFilesAround(linted, cwd).map((file) => [file, textOf(file)]));
    return [...this.#texts].flatMap(([file, text]) => (text && test(text) && this.#open(file)) || []);
  }

  /** A test by text alone, which saves parsing every file behind a list of `export *`. */
  cannotExport(specifier: string, from: SourceFile, name: string): boolean {
    const file = locate(specifier, from.path);
    const text = file && !this.#files.has(file) ? textOf(file) : undefined;
    return text !== undefined && !text.includes(name) && !/export\s*(type\s*)?\*|exports/.test(text);
  }
}
