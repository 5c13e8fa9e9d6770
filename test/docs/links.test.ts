import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { globbySync } from "globby";
import { MANUAL, readPage, textOf } from "../support/docs.js";
import { ROOT } from "../support/files.js";

const filesLike = (...patterns) =>
  globbySync(patterns, { cwd: ROOT, ignore: ["**/{node_modules,dist,.cache,.next}/**"] });
const exists = (file) => fs.existsSync(path.join(ROOT, file));

/** Where each relative link of a page leads, from the root. */
const targetsOf = (page) =>
  readPage(page)
    .links.filter((href) => !href.startsWith("https:"))
    .map((href) => {
      const [name, anchor] = href.split("#");
      return { file: name ? path.posix.join(path.posix.dirname(page), name) : page, anchor };
    });

describe("the docs' links", () => {
  it("lead to a file, and to a heading in it", () => {
    const pages = [...MANUAL, ...filesLike("CHANGELOG.md", "{examples,extension/media}/**/*.md")];
    const links = pages.flatMap((page) => targetsOf(page).map((target) => ({ page, ...target })));
    assert.ok(links.length > 100);
    assert.deepEqual(
      links.filter(
        ({ file, anchor }) => !exists(file) || (anchor && !readPage(file).anchors.includes(anchor)),
      ),
      [],
    );
  });

  it("reach every page from the README, or a rule's from the page on lint", () => {
    const linked = ["README.md", "docs/lint.md"].flatMap(targetsOf).map(({ file }) => file);
    assert.deepEqual(
      MANUAL.filter((page) => page !== "README.md" && !linked.includes(page)),
      [],
    );
  });

  it("are not in what the editor shows apart from its folder: the extension's page and a rule's hover", () => {
    const hovers = filesLike("docs/rules/*.md").map((page) => textOf(page).split(/^## /m)[0]);
    assert.deepEqual(
      [targetsOf("extension/README.md"), hovers.filter((text) => text.includes("]("))],
      [[], []],
    );
  });

  it("in messages and comments name a page that exists", () => {
    const named = filesLike(
      "*.mjs",
      "{cli,drill,eslint-plugin,extension,report,runtime,scripts}/**/*.ts",
    ).flatMap((file) => textOf(file).match(/\bdocs\/[\w/-]+\.md/g) ?? []);
    assert.ok(named.includes("docs/agents.md"));
    assert.deepEqual(
      named.filter((page) => !exists(page)),
      [],
    );
  });
});

describe("the manual", () => {
  it("has at most 22,000 words, with its code and without its tables' borders", () => {
    const words = MANUAL.flatMap((page) => textOf(page).split(/\s+/)).filter((word) => /[^-|:]/.test(word));
    assert.ok(words.length <= 22_000, `${words.length} words`);
  });
});
