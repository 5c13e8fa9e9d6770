import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import path from "node:path";
import { cliInProcess, git, LOOP } from "../support/cli.js";
import { example } from "../support/docs.js";
import { ROOT, scratch, scratchApp, writeFiles } from "../support/files.js";
import { fix, OPENAI } from "../support/lint.js";

const ESLINT = "node_modules/eslint/bin/eslint.js";
const CALL = "await openai.embeddings.create(request);\n";
const CONFIG = example("lint.md#eslint");

const runIn = (cwd, program, ...args) =>
  spawnSync(process.execPath, [path.join(ROOT, program), ...args], { cwd, encoding: "utf8" });

/** ESLint's exit code, and the files in which it finds a bare call. */
function eslint(cwd, ...args) {
  const { status, stdout } = runIn(cwd, ESLINT, "--format=json", ...args);
  const faulted = JSON.parse(stdout)
    .filter(({ messages }) => messages.some(({ ruleId }) => ruleId === "llm-recourse/no-unprotected-call"))
    .map(({ filePath }) => path.basename(filePath));
  return [status, faulted];
}

describe("the page on lint", function () {
  this.timeout(60_000);

  it("shows what an edit writes", () => {
    const [before, after] = example("lint.md#fix")
      .split("\n")
      .map((line) => line.slice(1));
    const code = `import OpenAI from "openai";\n${before}\nexport const ask = (request) => support.responses.create(request);`;
    assert.ok(fix(code).split("\n").includes(after));
  });

  it("has an ESLint config for TypeScript and Vue, whose pattern serves Svelte and Astro", () => {
    const forVue = /^import \* as vue.*\n|^.*parser: vue.*\n/gm;
    const config = CONFIG.replace(forVue, (line) =>
      ["vue", "svelte", "astro"].map((name) => line.replaceAll("vue", name)).join(""),
    );
    const code = 'import { address } from "./client";\nfetch(address as string, { method: "POST" });\n';
    const app = scratchApp({
      "eslint.config.mjs": config,
      "client.ts": 'export const address: string = "https://llm.example/v1/chat/completions";',
      "a.astro": `---\n${code}---\n`,
      "a.svelte": `<script lang="ts">\n${code}</script>\n`,
      "a.ts": `import type OpenAI from "openai";\nexport async function f(openai: OpenAI) {\n${CALL}}`,
      "a.vue": `<script setup lang="ts">\n${code}</script>\n`,
    });
    assert.deepEqual(eslint(app), [1, ["a.astro", "a.svelte", "a.ts", "a.vue"]]);
  });

  it("has one that needs no parser for JavaScript, and whose suppressions pass only old findings", () => {
    const config = CONFIG.replace(/^.*(parser|typescript).*\n/gm, "");
    const app = scratchApp({ "eslint.config.mjs": config, "a.js": OPENAI + CALL });
    assert.deepEqual(eslint(app), [1, ["a.js"]]);
    eslint(app, "--suppress-all");
    assert.deepEqual(eslint(app), [0, []]);
    assert.deepEqual(eslint(writeFiles(app, { "b.js": OPENAI + CALL })), [1, ["b.js"]]);
  });

  it("has an oxlint config that fails on a bare call", () => {
    const app = scratchApp({ ".oxlintrc.json": example("lint.md#oxlint"), "a.ts": OPENAI + CALL });
    const { status, stdout } = runIn(app, "test/node_modules/oxlint/bin/oxlint", "--no-ignore", "a.ts");
    assert.deepEqual([status, stdout.includes("no-unprotected-call")], [1, true]);
  });

  it("has settings that the command line follows", async () => {
    const app = scratch({
      "package.json": example("lint.md#settings"),
      "src/llm.ts": 'import { policy } from "llm-recourse";\nexport const llm = policy();',
      "a.js": "queue.add(() => gateway.complete(prompt));\ngateway.complete(prompt);",
      "b.js": LOOP.replace(/^.*setTimeout.*\n/m, ""),
    });
    const { findings } = JSON.parse((await cliInProcess(app, ["check", "--format=json"])).stdout);
    assert.deepEqual(
      findings.map(({ file, line, rule, severity }) => `${file}:${line} ${rule} ${severity}`),
      ["a.js:2 no-unprotected-call error", "b.js:2 require-backoff error"],
    );
  });

  it("has a step for CI that marks only a pull request's own findings", async () => {
    const app = scratch({ "old.js": OPENAI + CALL });
    for (const command of ["init", "add .", "commit -m old", "update-ref refs/remotes/origin/main HEAD"])
      git(app, ...command.split(" "));
    const args = /run: npx llm-recourse (.*)/.exec(example("lint.md#in-ci"))[1];
    const { status, stdout } = await cliInProcess(
      writeFiles(app, { "new.js": OPENAI + CALL }),
      args.replace("$GITHUB_BASE_REF", "main").replaceAll('"', "").split(" "),
    );
    assert.deepEqual([status, stdout.match(/^::error file=[^,]+/gm)], [1, ["::error file=new.js"]]);
  });
});
