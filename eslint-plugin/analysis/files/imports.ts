import fs from "node:fs";
import { isBuiltin } from "node:module";
import path from "node:path";
import type { TSESLint, TSESTree } from "@typescript-eslint/utils";
import resolver from "enhanced-resolve";
import { analyze } from "eslint-scope";
import { KEYS } from "eslint-visitor-keys";
import { createPathsMatcher, getTsconfig, type PathsMatcher } from "get-tsconfig";
import type { Node } from "../ast.js";
import { SourceFile } from "./source-file.js";

/** One lint reads at most this many other files, each of at most this size. */
export const MAX_IMPORTED_FILES = 100;
export const MAX_IMPORTED_BYTES = 1_000_000;
const MAX_CACHED_FILES = 300;
const SOURCE_FILE = /\.[cm]?[jt]sx?$/;

const RESOLUTION = {
  extensions: [".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs"],
  extensionAlias: {
    ".js": [".ts", ".tsx", ".js"],
    ".jsx": [".tsx", ".jsx"],
    ".mjs": [".mts", ".mjs"],
    ".cjs": [".cts", ".cjs"],
  },
  conditionNames: ["source", "import", "require", "node"],
  // The library's own file system caches for seconds, which would hide a file that has just been saved.
  fileSystem: fs as unknown as resolver.FileSystem,
};
const resolvePath = resolver.create.sync({
  ...RESOLUTION,
  descriptionFiles: [],
  exportsFields: [],
  importsFields: [],
  symlinks: false,
});
const resolvePackage = resolver.create.sync(RESOLUTION);

/** Searching node_modules is slow and its answer rarely changes, so it is remembered for a while. */
const PACKAGE_MEMORY_MS = 30_000;
const packages = { forgetAt: 0, files: new Map<string, string | undefined>() };

function attemptResolve(resolve: typeof resolvePath, folder: string, request: string): string | undefined {
  try {
    const file = resolve(folder, request);
    return file && SOURCE_FILE.test(file) && !file.split(path.sep).includes("node_modules")
      ? file
      : undefined;
  } catch {
    return undefined;
  }
}

/** A workspace package, or an entry of `imports` in package.json. */
function linkedPackage(folder: string, specifier: string): string | undefined {
  if (Date.now() > packages.forgetAt)
    Object.assign(packages, { forgetAt: Date.now() + PACKAGE_MEMORY_MS, files: new Map() });
  const key = `${folder} ${specifier}`;
  if (!packages.files.has(key)) packages.files.set(key, attemptResolve(resolvePackage, folder, specifier));
  return packages.files.get(key);
}

type Parser = TSESLint.Parser.LooseParserModule;

/** Syntax trees outlive a lint. The text is compared on each use, so an edit is always seen. */
const parsed = new Map<string, { text: string; parser: Parser; file: SourceFile | undefined }>();

function linkParents(ast: Node, keys: Readonly<Record<string, readonly string[] | undefined>>): void {
  const nodes = [ast];
  for (const node of nodes) {
    for (const key of keys[node.type] ?? []) {
      for (const child of [(node as unknown as Record<string, Node | null>)[key]].flat()) {
        if (child) nodes.push(Object.assign(child, { parent: node }));
      }
    }
  }
}

function parse(file: string, text: string, parser: Parser): SourceFile | undefined {
  const options = {
    filePath: file,
    range: true,
    jsDocParsingMode: "none",
    loc: true,
    sourceType: "module",
    ecmaVersion: "latest",
    ecmaFeatures: { jsx: !/\.[cm]?ts$/.test(file) },
  };
  try {
    const result =
      "parseForESLint" in parser
        ? parser.parseForESLint(text, options)
        : { ast: parser.parse(text, options) };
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

function read(file: string): string | undefined {
  try {
    return fs.statSync(file).size > MAX_IMPORTED_BYTES
      ? undefined
      : new TextDecoder().decode(fs.readFileSync(file)).replace(/^#!/, "//");
  } catch {
    return undefined;
  }
}

function load(file: string, parser: Parser): SourceFile | undefined {
  const text = read(file);
  if (text === undefined) return undefined;
  let entry = parsed.get(file);
  if (entry?.text !== text || entry.parser !== parser)
    entry = { text, parser, file: parse(file, text, parser) };
  parsed.delete(file);
  parsed.set(file, entry);
  if (parsed.size > MAX_CACHED_FILES) parsed.delete(parsed.keys().next().value!);
  return entry.file;
}

/** Finds and parses the project's own files that one linted file leads to. Packages are never read. */
export class Imports {
  readonly #files = new Map<string, SourceFile | undefined>();
  readonly #matchers = new Map<string, PathsMatcher | null>();
  readonly #configCache = new Map<string, unknown>();
  readonly #parser: Parser | undefined;

  constructor(linted: SourceFile, parser: Parser | undefined) {
    this.#parser = parser;
    this.#files.set(linted.path, linted);
  }

  follow(specifier: string, from: SourceFile): SourceFile | undefined {
    const parser = this.#parser;
    if (!parser || isBuiltin(specifier) || !path.isAbsolute(from.path)) return undefined;
    const folder = path.dirname(from.path);
    const isRelative = specifier.startsWith(".");
    const requests = isRelative ? [specifier] : this.#aliases(specifier, folder);
    const file =
      requests.map((request) => attemptResolve(resolvePath, folder, request)).find(Boolean) ??
      (isRelative ? undefined : linkedPackage(folder, specifier));
    if (file && !this.#files.has(file) && this.#files.size <= MAX_IMPORTED_FILES)
      this.#files.set(file, load(file, parser));
    return file ? this.#files.get(file) : undefined;
  }

  #aliases(specifier: string, folder: string): string[] {
    if (!this.#matchers.has(folder)) {
      try {
        const config =
          getTsconfig(folder, "tsconfig.json", this.#configCache) ??
          getTsconfig(folder, "jsconfig.json", this.#configCache);
        this.#matchers.set(folder, config && createPathsMatcher(config));
      } catch {
        // Such as a config that extends a package that is not installed.
        this.#matchers.set(folder, null);
      }
    }
    return this.#matchers.get(folder)?.(specifier) ?? [];
  }
}
