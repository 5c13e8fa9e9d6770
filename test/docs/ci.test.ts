import assert from "node:assert/strict";
import { execFile, spawnSync } from "node:child_process";
import path from "node:path";
import { BIN } from "../support/cli.js";
import { examplesIn } from "../support/docs.js";
import { answer } from "../support/fake-provider.js";
import { ROOT, scratchApp, writeFiles } from "../support/files.js";
import { OPENAI } from "../support/lint.js";
import { LOOPBACK_ONLY } from "../support/loopback-only.mjs";
import { useProviders } from "../support/policies.js";

const ESLINT = "node_modules/eslint/bin/eslint.js";
const CALL = "await openai.embeddings.create(request);\n";
const {
  JavaScript,
  TypeScript,
  "Vue, Svelte and Astro": components,
  oxlint,
  "A drill": drillStep,
} = examplesIn("ci.md");
const ASKS = `import OpenAI from "openai";
import { fetch } from "./fetch.js";
const openai = new OpenAI({ fetch, maxRetries: 0 });
await openai.chat.completions.create({ model: "m", messages: [{ role: "user", content: "Hello" }] });
`;
const WITH_FALLBACK = `import { anthropic } from "@ai-sdk/anthropic";
import { policy, protectedFetch } from "llm-recourse";
export const fetch = protectedFetch(policy({ maxAttempts: 1, fallbackModels: [anthropic("claude-sonnet-4-5")] }));
`;

function runIn(cwd, program, ...args) {
  const { status, stdout } = spawnSync(process.execPath, [path.join(ROOT, program), ...args], {
    cwd,
    encoding: "utf8",
  });
  return [status, stdout.includes("no-unprotected-call")];
}
const eslint = (cwd, ...args) => runIn(cwd, ESLINT, ".", ...args);

/** Runs the step's command with the step's variables, as GitHub would. Each secret's value is its name. */
function runStep(step, cwd, more) {
  const args = /run: npx llm-recourse (.*)/.exec(step)[1].split(" ");
  const keys = [...step.matchAll(/^ +([A-Z_]+): (?:\$\{\{ )?(\S+)/gm)].map(([, name, value]) => [
    name,
    value,
  ]);
  const env = {
    ...process.env,
    ...Object.fromEntries(keys),
    ...more,
    GITHUB_WORKSPACE: cwd,
    NODE_OPTIONS: LOOPBACK_ONLY,
    npm_config_update_notifier: "false",
  };
  return new Promise((resolve) =>
    execFile(process.execPath, [BIN, ...args], { cwd, env }, (error, stdout) =>
      resolve([error ? error.code : 0, stdout.match(/^::error file=[^,]+,line=\d+/gm)]),
    ),
  );
}

describe("the page on CI", function () {
  this.timeout(60_000);
  const provide = useProviders();

  it("has a drill that marks a bare call, passes with a fallback, and calls only the fallback", async () => {
    const { url, requests } = await provide([answer()]);
    const urls = { OPENAI_BASE_URL: `${url}/v1`, ANTHROPIC_BASE_URL: `${url}/v1` };
    const app = scratchApp({
      "package.json": { type: "module", scripts: { test: "node a.js" } },
      "a.js": ASKS,
      "fetch.js": "export const { fetch } = globalThis;",
    });
    assert.deepEqual(await runStep(drillStep, app, urls), [1, ["::error file=a.js,line=4"]]);
    writeFiles(app, { "fetch.js": WITH_FALLBACK });
    assert.deepEqual(await runStep(drillStep, app, urls), [0, null]);
    assert.deepEqual(
      requests.map(({ path: asked, headers }) => [asked, headers["x-api-key"]]),
      [["/v1/messages", "secrets.ANTHROPIC_API_KEY"]],
    );
  });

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
