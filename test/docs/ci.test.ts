import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import path from "node:path";
import { examplesIn } from "../support/docs.js";
import { ROOT, scratchApp, writeFiles } from "../support/files.js";
import { OPENAI } from "../support/lint.js";

const ESLINT = "node_modules/eslint/bin/eslint.js";
const CALL = "await openai.embeddings.create(request);\n";
const { JavaScript, TypeScript, "Vue, Svelte and Astro": components, oxlint } = examplesIn("ci.md");

function runIn(cwd, program, ...args) {
  const { status, stdout } = spawnSync(process.execPath, [path.join(ROOT, program), ...args], {
    cwd,
    encoding: "utf8",
  });
  return [status, stdout.includes("no-unprotected-call")];
}
const eslint = (cwd, ...args) => runIn(cwd, ESLINT, ".", ...args);

describe("the page on CI", function () {
  this.timeout(60_000);

  it("has a TypeScript config that fails on a bare call", () => {
    const code = `import type OpenAI from "openai";\nexport async function f(openai: OpenAI) {\n${CALL}}`;
    assert.deepEqual(eslint(scratchApp({ "eslint.config.mjs": TypeScript, "a.ts": code })), [1, true]);
  });

  it("has a JavaScript config whose suppressions pass old findings and fail a new one", () => {
    const app = scratchApp({ "eslint.config.mjs": JavaScript, "a.js": OPENAI + CALL });
    assert.deepEqual(eslint(app), [1, true]);
    eslint(app, "--suppress-all");
    assert.deepEqual(eslint(app), [0, false]);
    assert.deepEqual(eslint(writeFiles(app, { "b.js": OPENAI + CALL })), [1, true]);
  });

  it("has a config for components that fails on a bare call in each kind", () => {
    const code = 'import { address } from "./client";\nfetch(address as string, { method: "POST" });\n';
    const app = scratchApp({
      "eslint.config.mjs": components,
      "client.ts": 'export const address: string = "https://llm.example/v1/chat/completions";',
      "a.astro": `---\n${code}---\n`,
      "a.svelte": `<script lang="ts">\n${code}</script>\n`,
      "a.vue": `<script setup lang="ts">\n${code}</script>\n`,
    });
    const { status, stdout } = spawnSync(process.execPath, [path.join(ROOT, ESLINT), "--format=json"], {
      cwd: app,
      encoding: "utf8",
    });
    const faulted = JSON.parse(stdout)
      .filter(({ messages }) => messages.some(({ ruleId }) => ruleId === "llm-recourse/no-unprotected-call"))
      .map(({ filePath }) => path.basename(filePath));
    assert.deepEqual([status, faulted], [1, ["a.astro", "a.svelte", "a.vue"]]);
  });

  it("has an oxlint config that fails on a bare call", () => {
    const app = scratchApp({ ".oxlintrc.json": oxlint, "a.ts": OPENAI + CALL });
    assert.deepEqual(runIn(app, "test/node_modules/oxlint/bin/oxlint", "--no-ignore", "a.ts"), [1, true]);
  });
});
