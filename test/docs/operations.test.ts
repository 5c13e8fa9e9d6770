import { transformSync } from "esbuild";
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { answer, failure } from "../support/fake-provider.js";
import { ROOT, scratchApp } from "../support/files.js";
import { LOOPBACK_ONLY } from "../support/loopback-only.mjs";
import { useProviders } from "../support/policies.js";
import { runTypeScript } from "../support/processes.js";
import { typeErrors } from "../support/type-check.js";

const page = fs.readFileSync(path.join(ROOT, "docs", "operations.md"), "utf8");
const [llm, health, killSwitch, batch, progress, inVitest, inJest] = Array.from(
  page.matchAll(/```\w+\r?\n([^]*?)```/g),
  ([, code]) => code,
);
const ask = `import OpenAI from "openai";
const openai = new OpenAI({ baseURL: process.env.PROVIDER_URL + "/v1", apiKey: "fake", maxRetries: 0 });
export async function ask(model: string, content: string, signal: AbortSignal): Promise<string> {
  const completion = await openai.chat.completions.create({ model, messages: [{ role: "user", content }] }, { signal });
  return completion.choices[0].message.content!;
}`;
const FILES = {
  "ask.ts": ask,
  "llm.ts": llm,
  "health.ts": health,
  "switch.ts": killSwitch,
  "batch.ts": batch,
  "progress.ts": progress,
  "fallback.test.ts": inVitest,
};
const summary = ({ json }) => answer(`A summary by ${json.model}`);

describe("the page on operations", function () {
  this.timeout(120_000);
  const provide = useProviders();

  async function printedBy(main, replies) {
    const { url } = await provide(replies);
    const folder = scratchApp({ ...FILES, "main.ts": main });
    return JSON.parse((await runTypeScript(folder, "main.ts", { PROVIDER_URL: url })).stdout);
  }

  async function passedBy(program, folder, ...args) {
    const { url, requests } = await provide(summary);
    const command = [LOOPBACK_ONLY, path.join(ROOT, "test", "node_modules", program), ...args];
    const env = { ...process.env, PROVIDER_URL: url };
    const { stdout } = await promisify(execFile)(process.execPath, command, { cwd: folder, env });
    return [JSON.parse(stdout).numPassedTests, requests.map(({ json }) => json.model)];
  }

  it("compiles under strict", () => {
    assert.deepEqual(typeErrors(scratchApp(FILES), Object.keys(FILES)), []);
  });

  it("has a kill switch, whose effect the health route shows", async () => {
    const main = `import { GET } from "./health.js";
      import { summarize } from "./llm.js";
      import { POST } from "./switch.js";
      const set = (tier, isOn) => POST(new Request("http://127.0.0.1/", { method: "POST", body: JSON.stringify({ tier, isOn }) }));
      const seen = [await summarize("a")];
      await set("large", false);
      const { status } = GET();
      seen.push(await summarize("a"), status);
      await set("small", false);
      seen.push(GET().status);
      await set("large", true);
      seen.push(await summarize("a"), (await GET().json()).stats.outcomes.fallback);
      console.log(JSON.stringify(seen));`;
    assert.deepEqual(await printedBy(main, summary), [
      "A summary by large",
      "A summary by small",
      200,
      503,
      "A summary by large",
      1,
    ]);
  });

  it("has a batch job that keeps its partial results", async () => {
    const main = `import { summarizeAll } from "./batch.js";
      const { summaries, failures, report } = await summarizeAll(["a", "bad", "x".repeat(200_000), "b"]);
      console.log(JSON.stringify([summaries, failures.map(({ index, error }) => [index, error.status ?? error.code]), report]));`;
    assert.deepEqual(
      await printedBy(main, ({ text }) => (text.includes("bad") ? failure(400) : answer("done"))),
      [
        ["done", null, null, "done"],
        [
          [1, 400],
          [2, "TOO_LARGE"],
        ],
        "2 of 4 done in 3 requests",
      ],
    );
  });

  it("shows progress", async () => {
    const main = `import { answer } from "./progress.js";
      const shown = [];
      shown.push(await answer("a", (text) => shown.push(text)));
      console.log(JSON.stringify(shown));`;
    const busy = failure(429, { headers: { "retry-after-ms": "500" } });
    assert.deepEqual(await printedBy(main, [busy, answer()]), ["Retrying in 1 s", "hello"]);
  });

  it("has a test that passes in Vitest", async () => {
    const passed = await passedBy(
      "vitest/vitest.mjs",
      scratchApp(FILES),
      "run",
      "--reporter=json",
      "--testTimeout=60000",
    );
    assert.deepEqual(passed, [1, ["small"]]);
  });

  it("has tests that pass in Jest", async () => {
    const commonJs = (code) => transformSync(code, { loader: "ts", format: "cjs" }).code;
    const folder = scratchApp({
      "package.json": { jest: { transform: {}, testTimeout: 60_000, watchman: false } },
      "ask.js": commonJs(ask),
      "llm.js": commonJs(llm),
      "fallback.test.js": inJest,
    });
    assert.deepEqual(await passedBy("jest/bin/jest.js", folder, "--json"), [2, ["small"]]);
  });
});
