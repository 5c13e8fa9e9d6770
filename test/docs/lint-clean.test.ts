import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { globbySync } from "globby";
import { ROOT } from "../support/files.js";
import { lint } from "../support/lint.js";

const rules = {
  "llm-recourse/no-repeated-side-effect": "error",
  "llm-recourse/no-ineffective-policy": "error",
};
/** What the pages take to be in scope. A block's own declarations come after these. */
const PRELUDE = `import OpenAI from "openai";
import Anthropic from "@anthropic-ai/sdk";
import { policy } from "llm-recourse";
var openai = new OpenAI(), claude = new Anthropic(), llm = policy();
`;

const read = (file) => fs.readFileSync(path.join(ROOT, file), "utf8");
const filesLike = (...patterns) =>
  globbySync(patterns, { cwd: ROOT, gitignore: true, ignore: ["**/node_modules/**"] });
const findingsIn = (file, code, options) =>
  lint(code, { rules, ...options }).map(({ line, message }) => `${file}:${line}: ${message}`);

describe("the code that we show uses the runtime well", () => {
  it("in the docs", () => {
    const blocks = filesLike("*.md", "{docs,extension}/*.md").flatMap((page) =>
      [...read(page).matchAll(/^```[jt]s\b.*\r?\n([^]*?)^```/gm)].map(([, code]) => ({ page, code })),
    );
    assert.ok(blocks.length > 50);
    assert.deepEqual(
      blocks.flatMap(({ page, code }) => findingsIn(page, PRELUDE + code)),
      [],
    );
  });

  it("in the examples", () => {
    const files = filesLike("examples/**/*.{js,ts,tsx}");
    assert.ok(files.length > 5);
    assert.deepEqual(
      files.flatMap((file) => findingsIn(file, read(file), { file, cwd: ROOT })),
      [],
    );
  });
});
