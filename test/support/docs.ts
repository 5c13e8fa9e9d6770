import fs from "node:fs";
import path from "node:path";
import GithubSlugger from "github-slugger";
import { globbySync } from "globby";
import { marked } from "marked";
import { ROOT } from "./files.js";

export const MANUAL = globbySync(["README.md", "extension/README.md", "docs/**/*.md"], { cwd: ROOT }).sort();

export const textOf = (file) => fs.readFileSync(path.join(ROOT, file), "utf8");

/** A page's anchors, links and code blocks. A block's id is its page and heading, and its number if not the first. */
export function readPage(page) {
  const [slugger, anchors, links, blocks] = [new GithubSlugger(), [], [], []];
  let count = 0;
  marked.walkTokens(marked.lexer(textOf(page)), ({ type, text, href, lang }) => {
    if (type === "link" || type === "image") links.push(href);
    if (type === "heading") {
      anchors.push(slugger.slug(text));
      count = 0;
    }
    if (type === "code") {
      const id = `${path.basename(page)}#${anchors.at(-1)}${count++ ? ` ${count}` : ""}`;
      blocks.push({ id, language: lang, code: `${text}\n` });
    }
  });
  return { anchors, links, blocks };
}

export const BLOCKS = MANUAL.flatMap((page) => readPage(page).blocks);

/** The code of a block, as in `example("guide.md#streams")`. */
export function example(id) {
  const block = BLOCKS.find((block) => block.id === id);
  if (!block) throw new Error(`The docs have no example ${id}.`);
  return block.code;
}
