import { Parser } from "htmlparser2";
import jsTokens from "js-tokens";
import { isComponent } from "./file-types.js";

// Finds the scripts in a Vue, Svelte or Astro component, where no parser of the framework is at hand.

type Range = [start: number, end: number];

export interface Script {
  /** The opening and the closing tag, or Astro's two fences. The code lies between them. */
  open: Range;
  close: Range;
  language: "js" | "jsx" | "ts" | "tsx";
}

interface ScriptElement extends Omit<Script, "language"> {
  attributes: Record<string, string>;
}

const LANGUAGES: Record<string, Script["language"] | undefined> = {
  js: "js",
  javascript: "js",
  jsx: "jsx",
  ts: "ts",
  typescript: "ts",
  tsx: "tsx",
};
const FENCE = "---";
const OPENING_FENCE = /^\s*(<!--([^-]|-(?!->))*-->\s*)*---/;

/** Astro's frontmatter. It is read as tokens, because a prompt in it may well hold a line of dashes. */
export function frontmatterOf(text: string): Script | undefined {
  const start = OPENING_FENCE.exec(text)?.[0].length;
  if (start === undefined) return undefined;
  let offset = start;
  for (const { value } of jsTokens(text.slice(start))) {
    if (value === "--" && text.startsWith(FENCE, offset))
      return { open: [start - FENCE.length, start], close: [offset, offset + FENCE.length], language: "ts" };
    offset += value.length;
  }
  return undefined;
}

/** The `<script>` elements that are in no other element. Those in the markup are for the browser. */
function topScriptElements(text: string): ScriptElement[] {
  let found: ScriptElement[] = [];
  const unclosed: Omit<ScriptElement, "close">[] = [];
  const currentTag = (): Range => [parser.startIndex, parser.endIndex + 1];
  const parser: Parser = new Parser(
    {
      onopentag: (_name, attributes) => unclosed.push({ open: currentTag(), attributes }),
      onclosetag(name, isImplied) {
        const element = unclosed.pop();
        // An expression such as `{a <b}` looks like a tag, so only a written end tag proves an element.
        if (!element || isImplied) return;
        found = found.filter(({ open }) => open[0] < element.open[0]);
        if (name === "script") found.push({ ...element, close: currentTag() });
      },
    },
    { lowerCaseTags: false, recognizeSelfClosing: true, decodeEntities: false },
  );
  parser.end(text);
  return found;
}

/** A component has at most one script of each kind. */
function kindOf({ attributes }: ScriptElement): string {
  if ("setup" in attributes) return "setup";
  return "module" in attributes || attributes.context === "module" ? "module" : "plain";
}

function holdsCode({ attributes: { src, type = "module" } }: ScriptElement): boolean {
  return src === undefined && /module|(java|type)script/.test(type);
}

/** The scripts that share a component's scope, in order. An Astro page's `<script>` is a module apart. */
export function scriptsOf(file: string, text: string): Script[] {
  if (file.endsWith(".astro")) {
    const frontmatter = frontmatterOf(text);
    return frontmatter ? [frontmatter] : [];
  }
  const elements = topScriptElements(text).filter(holdsCode);
  return elements
    .filter((element) => element === elements.find((other) => kindOf(other) === kindOf(element)))
    .flatMap(({ open, close, attributes: { lang = "js" } }) => {
      const language = LANGUAGES[lang];
      return language ? { open, close, language } : [];
    });
}

/** Spaces in place of `text`, with its line breaks. */
function blank(text: string): string {
  return text.replace(/[^\r\n\u2028\u2029]/g, " ");
}

/** The code of `scripts` alone, with each character at the offset, line and column that it has in `text`. */
export function codeOf(text: string, scripts: Script[]): string {
  let code = "";
  for (const { open, close } of scripts) {
    // The last statement of one script must not run on into the next.
    if (code) code += ";";
    code += blank(text.slice(code.length, open[1])) + text.slice(open[1], close[0]);
  }
  return code;
}

/** What is left of a component without `scripts`. */
export function markupOf(text: string, scripts: Script[]): string {
  const starts = [0, ...scripts.map(({ close }) => close[1])];
  return starts.map((start, index) => text.slice(start, scripts[index]?.open[0])).join(" ");
}

/** A file's code, and a name that tells a parser its language. */
export function codeIn(file: string, text: string): { code: string; filePath: string } {
  if (!isComponent(file)) return { code: text, filePath: file };
  const scripts = scriptsOf(file, text);
  const language =
    (scripts.find(({ language }) => language.startsWith("ts")) ?? scripts[0])?.language ?? "js";
  return { code: codeOf(text, scripts), filePath: `${file}.${language}` };
}
