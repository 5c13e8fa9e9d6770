import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import { transformSync } from "esbuild";
import { example } from "../support/docs.js";
import { answer } from "../support/fake-provider.js";
import { ROOT, scratchApp } from "../support/files.js";
import { LOOPBACK_ONLY } from "../support/loopback-only.mjs";
import { useProviders } from "../support/policies.js";

const APP = `import { policy } from "llm-recourse";
import OpenAI from "openai";
const openai = new OpenAI({ baseURL: process.env.PROVIDER_URL + "/v1", apiKey: "fake", maxRetries: 0 });
export const llm = policy({ backoff: { baseMs: 2 } });
export async function summarize(input) {
  const call = ({ model, signal }) => openai.responses.create({ model, input }, { signal });
  return (await llm.run(call, { models: ["large", "small"] })).output_text;
}`;
const IN_JEST = `const { simulate } = require("llm-recourse/testing");
const { llm, summarize } = require("./llm");

let stop;
afterEach(() => stop());

test("a used-up quota on every model reaches the caller", async () => {
  stop = simulate(llm, { kind: "quota" });
  await expect(summarize("A long text")).rejects.toMatchObject({ status: 429, kind: "quota" });
});

test("the small model answers when the large one's key is refused", async () => {
  stop = simulate(llm, { kind: "auth", tier: "first" });
  expect(await summarize("A long text")).toBe("A summary by small");
});`;

describe("`simulate` in a user's test runner", function () {
  this.timeout(120_000);
  const provide = useProviders();

  async function passedBy(program, files, ...args) {
    const { url, requests } = await provide(({ json }) => answer(`A summary by ${json.model}`));
    const command = [LOOPBACK_ONLY, path.join(ROOT, "test", "node_modules", program), ...args];
    const env = { ...process.env, PROVIDER_URL: url };
    const { stdout } = await promisify(execFile)(process.execPath, command, { cwd: scratchApp(files), env });
    return [JSON.parse(stdout).numPassedTests, requests.map(({ json }) => json.model)];
  }

  it("passes the docs' test in Vitest", async () => {
    const files = { "llm.js": APP, "fallback.test.ts": example("drill.md#in-unit-tests") };
    const passed = await passedBy(
      "vitest/vitest.mjs",
      files,
      "run",
      "--reporter=json",
      "--testTimeout=60000",
    );
    assert.deepEqual(passed, [1, ["small"]]);
  });

  it("works in Jest", async () => {
    const files = {
      "package.json": { jest: { transform: {}, testTimeout: 60_000, watchman: false } },
      "llm.js": transformSync(APP, { format: "cjs" }).code,
      "fallback.test.js": IN_JEST,
    };
    assert.deepEqual(await passedBy("jest/bin/jest.js", files, "--json"), [2, ["small"]]);
  });
});
