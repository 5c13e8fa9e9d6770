import * as typescript from "@typescript-eslint/parser";
import { analyze, Reference, type ScopeManager } from "@typescript-eslint/scope-manager";
import type { TSESTree } from "@typescript-eslint/utils";
import * as espree from "espree";
import { isFunction, unwrap } from "../analysis/ast.js";
import { codeOf, markupOf, type Script, scriptsOf } from "../analysis/files/components.js";
import { isComponent, LINE_END } from "../analysis/files/file-types.js";
import { treeForLint } from "../analysis/files/imports.js";

// The frameworks' parsers need their compilers, which are too large to bundle. This one reads only the scripts,
// and gives the tree that Vue's parser does: their statements in one program, with their tags as tokens.

type Options = typescript.ParserOptions & { filePath: string };
type Parsed = Pick<ReturnType<typeof typescript.parseForESLint>, "ast" | "scopeManager" | "visitorKeys">;

const READ = 1;
const SLOPPY = {
  ecmaVersion: "latest",
  sourceType: "commonjs",
  range: true,
  loc: true,
  tokens: true,
  comment: true,
} as const;

function placeOf(text: string, range: TSESTree.Range): Pick<TSESTree.Node, "range" | "loc"> {
  const positionAt = (offset: number): TSESTree.Position => {
    const lines = text.slice(0, offset).split(LINE_END);
    return { line: lines.length, column: lines.at(-1)!.length };
  };
  return { range, loc: { start: positionAt(range[0]), end: positionAt(range[1]) } };
}

function parseScript(text: string, script: Script, options: Options): Parsed {
  const filePath = `${options.filePath}.${script.language}`;
  const parsed = typescript.parseForESLint(codeOf(text, [script]), { ...options, filePath });
  const tag = (value: string, range: TSESTree.Range): TSESTree.Token =>
    ({ type: "Punctuator", value, ...placeOf(text, range) }) as TSESTree.Token;
  parsed.ast.tokens = [tag("<script>", script.open), ...parsed.ast.tokens, tag("</script>", script.close)];
  return parsed;
}

/**
 * Gives each variable that the markup may use a read at its own name, as Vue's parser does, so that no edit takes
 * it for private. Functions are left out: a word in the prose would count as an unprotected call.
 */
function addReadsByMarkup({ globalScope }: ScopeManager, markup: string): void {
  const words = new Set(markup.match(/[\p{ID_Continue}$]+/gu));
  for (const variable of globalScope!.childScopes[0]!.variables) {
    const node = variable.defs[0]?.node;
    if (node?.type !== "VariableDeclarator" || !words.has(variable.name)) continue;
    if (node.init && isFunction(unwrap(node.init))) continue;
    const read = new Reference(variable.identifiers[0]!, variable.scope, READ);
    read.resolved = variable;
    variable.references.push(read);
  }
}

function parseComponent(text: string, options: Options): Parsed {
  const scripts = scriptsOf(options.filePath, text);
  const programs = scripts.map((script) => parseScript(text, script, options).ast);
  const empty = typescript.parseForESLint("", options);
  const ast = {
    ...empty.ast,
    ...placeOf(text, [0, text.length]),
    body: programs.flatMap(({ body }) => body),
    tokens: programs.flatMap(({ tokens }) => tokens),
    comments: programs.flatMap(({ comments }) => comments),
  };
  const scopeManager = analyze(ast, { sourceType: "module" });
  addReadsByMarkup(scopeManager, markupOf(text, scripts));
  return { ast, scopeManager, visitorKeys: empty.visitorKeys };
}

/** A script that is no module may have `0755` or `"\033"`, which TypeScript refuses. */
function parseSloppy(text: string, refusal: unknown): { ast: object } {
  try {
    return { ast: espree.parse(text, SLOPPY) };
  } catch {
    throw refusal;
  }
}

/** TypeScript's parser, which also reads the scripts of a Vue, Svelte or Astro component. */
export function parseForESLint(text: string, options: Options): { ast: object; scopeManager?: object } {
  if (isComponent(options.filePath)) return parseComponent(text, options);
  const known = treeForLint(options.filePath, text, parseForESLint);
  if (known) return { ...typescript.parseForESLint("", options), ast: known.ast, scopeManager: known.scopes };
  try {
    return typescript.parseForESLint(text, options);
  } catch (error) {
    if (/\.c?js$/.test(options.filePath)) return parseSloppy(text, error);
    throw error;
  }
}
