import { closest, isCall, lastName, memoize, type Node } from "../analysis/ast.js";
import { frontmatterOf } from "../analysis/files/components.js";
import { isComponent, isInTypeScript } from "../analysis/files/file-types.js";
import type { Analysis } from "../analysis/index.js";
import { Unsafe } from "./edit.js";

/** A whole source file, or one block of script in a Vue, Svelte or Astro component. */
export interface ScriptBlock {
  statements: readonly Node[];
  isComponent: boolean;
  isTypeScript: boolean;
  /** It runs once for all instances of the component, and the other script can use its names. */
  isShared?: boolean;
  /** It has been cut out of an Astro page, so its tag is unknown. An inline script cannot import. */
  mayBeInline?: boolean;
  /** Names that Vue's template may take from elsewhere, such as props. A new one at the top would hide them. */
  templateNames: ReadonlySet<string>;
}

/** Nodes of the components' parsers, which the types of ESTree do not have. */
type ForeignNode = Omit<Node, "type"> & { type: string; body: Node[]; startTag: Node };

interface TaggedScript {
  /** The text of the opening tag. */
  tag: string;
  statements: Node[];
}

/** Vue's and Nuxt's compilers move the arguments of these out of `<script setup>`. */
const HOISTED_MACRO = /^(define(Props|Emits|Options|Model|PageMeta)|withDefaults)$/;

function svelteScripts({ sourceCode }: Analysis): TaggedScript[] {
  return (sourceCode.ast.body as unknown as ForeignNode[])
    .filter(({ type }) => type === "SvelteScriptElement")
    .map(({ body, startTag }) => ({ tag: sourceCode.getText(startTag), statements: body }));
}

/** Vue's parser and the editor's join the statements of all scripts, and leave their tags as tokens. */
function joinedScripts({ sourceCode }: Analysis): TaggedScript[] {
  const { body, tokens } = sourceCode.ast;
  const tags = tokens.filter(({ value }) => value === "<script>" || value === "</script>");
  return tags.flatMap(({ value, range }, index) => {
    if (value !== "<script>") return [];
    const end = tags[index + 1]?.range[0] ?? Infinity;
    return {
      tag: sourceCode.text.slice(...range),
      statements: body.filter((node) => range[1] <= node.range[0] && node.range[1] <= end),
    };
  });
}

function vueTemplateNames({ sourceCode: { text }, project }: Analysis): Set<string> {
  const props = project.file.calls.filter(({ callee }) => lastName(callee) === "defineProps");
  const template = /<template[^]*<\/template>/.exec(text)?.[0] ?? "";
  const texts = [template, ...props.map(({ range }) => text.slice(...range))];
  return new Set(texts.join(" ").match(/[\w$]+/g));
}

function taggedBlocks(analysis: Analysis): ScriptBlock[] {
  const { path } = analysis.project.file;
  const isVue = path.endsWith(".vue");
  const templateNames = isVue ? vueTemplateNames(analysis) : new Set<string>();
  const scripts = svelteScripts(analysis);
  return (scripts.length ? scripts : joinedScripts(analysis)).map(({ tag, statements }) => ({
    statements,
    isComponent: true,
    isTypeScript: isInTypeScript(path, tag),
    isShared: isVue ? !/\ssetup\b/.test(tag) : /\s(context\s*=\s*["']?)?module\b/.test(tag),
    templateNames,
  }));
}

const blocksOf = memoize((analysis: Analysis): ScriptBlock[] => {
  const { sourceCode, project } = analysis;
  const { path } = project.file;
  const isAstro = path.endsWith(".astro");
  const isSvelteTree = sourceCode.ast.body.some(({ type }) => type.startsWith("Svelte"));
  const tagged = isSvelteTree || (isComponent(path) && !isAstro) ? taggedBlocks(analysis) : [];
  if (tagged.length || isSvelteTree) return tagged;
  return [
    {
      statements: sourceCode.ast.body.filter(({ type }) => !type.startsWith("Astro")),
      isComponent: isAstro,
      isTypeScript: isInTypeScript(path, sourceCode.text),
      mayBeInline: isAstro && !frontmatterOf(sourceCode.text),
      templateNames: new Set<string>(),
    },
  ];
});

/** Whether the statements directly inside `node` are at the top of a script. */
export function isScriptRoot(node: Node | undefined): boolean {
  return /^(Program|SvelteScriptElement)$/.test(node?.type ?? "");
}

/** The block that holds `node`. A component's markup is in none. */
export function findBlock(analysis: Analysis, node: Node): ScriptBlock | undefined {
  const isTop = (candidate: Node): candidate is Node => isScriptRoot(candidate.parent);
  const statement = isScriptRoot(node.parent) ? node : closest(node, isTop);
  const blocks = blocksOf(analysis);
  return blocks[0]?.isComponent
    ? blocks.find(({ statements }) => statements.includes(statement!))
    : blocks[0];
}

export function blockAround(analysis: Analysis, node: Node): ScriptBlock {
  const block = findBlock(analysis, node);
  if (!block) throw new Unsafe("it is in the component's markup, not in its script");
  return block;
}

/** The code round `node` that the component's compiler moves out of its script, away from all but the imports. */
export function hoistedCodeAround({ project }: Analysis, node: Node): Node | undefined {
  const { path } = project.file;
  const isHoisted = (up: Node): up is Node =>
    path.endsWith(".astro")
      ? up.type === "ExportNamedDeclaration"
      : path.endsWith(".vue") && isCall(up) && HOISTED_MACRO.test(lastName(up.callee));
  return closest(node, isHoisted);
}
