import assert from "node:assert/strict";
import plugin from "../../eslint-plugin/index.js";
import { examplesIn } from "../support/docs.js";
import { answer, failure, noAnswer } from "../support/fake-provider.js";
import { scratchApp, writeFiles } from "../support/files.js";
import { rulesBroken } from "../support/lint.js";
import { useProviders } from "../support/policies.js";
import { runTypeScript } from "../support/processes.js";
import { typeErrors } from "../support/type-check.js";

const CLIENTS = `import OpenAI from "openai";
import Anthropic from "@anthropic-ai/sdk";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
const connection = { baseURL: process.env.PROVIDER_URL + "/v1", apiKey: "fake" };
const openai = new OpenAI(connection);
const provider = createOpenAI(connection);
const [claude, anthropic] = [new Anthropic({ ...connection, baseURL: process.env.PROVIDER_URL }), createAnthropic(connection)];
const messages = [{ role: "user" as const, content: "Hello" }];
`;
/** `ask` is a bare call, for the examples that protect it. */
const PRELUDE = `${CLIENTS}async function ask(model: string, content: string, signal: AbortSignal) {
  const completion = await openai.chat.completions.create({ model, messages: [{ role: "user", content }] }, { signal, maxRetries: 0 });
  return completion.choices[0].message.content!.trim();
}
`;
const [busy, denied, hello] = [failure(503), failure(401), answer("hello")];
const sortsOnceTold = ({ text }) =>
  answer(JSON.stringify({ queue: /refunds.*queue: /.test(text) ? "billing" : "refunds" }));
const onlyAnthropic = ({ path }) => (path.endsWith("/messages") ? hello : denied);

/** The provider's replies, the recipe's answer, and the requests that it takes, where that is certain. */
const EXPECTED = {
  "Retry any error": [[{ body: { choices: [] } }, hello], "hello", 2],
  "Exponential backoff": [[busy, busy, busy, hello], "hello", 4],
  "Retry with a changed prompt": [({ text }) => (text.includes("Be brief") ? hello : busy), "hello", 2],
  "Adapt to the kind of failure": [
    ({ text }) => answer(text.includes("exactly the format") ? "[]" : "Sure!"),
    "[]",
    2,
  ],
  "Fall back to other models and prompts": [[busy, busy, busy, hello], "hello", 4],
  "Fall back to the cache": [[hello, busy], "hello", 2],
  "Degrade, within a deadline": [[noAnswer], "See the help pages."],
  "Fail hard": [[denied], "Gave up after 1 attempt", 1],
  "Keep tenants' health apart": [[busy, hello], "hello", 2],
  Stream: [[busy, hello], "hello", 2],
  "Protect a whole client": [[busy, hello], "hello", 2],
  "Structured output": [sortsOnceTold, "billing", 2],
  "Structured output with the AI SDK": [sortsOnceTold, "billing", 2],
  "Fall back to another provider": [onlyAnthropic, "hello", 2],
  "Fall back to another provider with the AI SDK": [onlyAnthropic, "hello", 2],
  "Simulate failures": [[hello], "Degraded: overloaded", 0],
  "Log with pino": [[busy, hello], "30 40 30 30", 2],
  "The finished policy": [
    [answer("Billing!"), denied, answer('{"queue":"billing"}')],
    '{"queue":"billing"}',
    3,
  ],
};

describe("the recipes in the docs", () => {
  const provide = useProviders();
  const recipes = Object.entries({ ...examplesIn("recipes.md"), ...examplesIn("strategy.md") });
  const files = Object.fromEntries(
    recipes.map(([, code], index) => [`recipe-${index}.ts`, `${PRELUDE}${code}console.log(answer);`]),
  );
  const folder = scratchApp(files);

  it("compile under strict", function () {
    this.timeout(120_000);
    assert.deepEqual(typeErrors(folder, Object.keys(files)), []);
  });

  recipes.forEach(([title], index) => {
    it(title, async () => {
      const [replies, printed, requests] = EXPECTED[title];
      const provider = await provide(replies);
      const { stdout } = await runTypeScript(folder, `recipe-${index}.ts`, { PROVIDER_URL: provider.url });
      assert.equal(stdout.trim(), printed);
      if (requests !== undefined) assert.equal(provider.requests.length, requests);
    });
  });
});

describe("the pages on the runtime, limits, targets, routes and the middleware", () => {
  it("compile under strict", function () {
    this.timeout(120_000);
    const examples = ["runtime.md", "limits.md", "targets.md", "routes.md", "ai-sdk.md"].flatMap((page) =>
      Object.values(examplesIn(page)),
    );
    const files = Object.fromEntries(examples.map((code, index) => [`${index}.ts`, PRELUDE + code]));
    assert.deepEqual([examples.length, typeErrors(scratchApp(files), Object.keys(files))], [12, []]);
  });
});

describe("the page on fallback models", () => {
  const provide = useProviders();
  const { "One policy": shared, ...others } = examplesIn("fallbacks.md");
  const files = Object.fromEntries(
    Object.values(others).map((code, index) => [`${index}.ts`, shared + code]),
  );
  const folder = scratchApp(files);

  it("has examples that compile under strict", function () {
    this.timeout(120_000);
    assert.deepEqual([Object.keys(files).length, typeErrors(folder, Object.keys(files))], [6, []]);
  });

  it("has examples that outlive their vendor", async () => {
    const isFallback = ({ json, path }) => json.model === "claude-sonnet-4-5" || path.startsWith("/second");
    const { url } = await provide((request) => (isFallback(request) ? hello : denied));
    const keys = ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "SECOND_KEY"];
    const env = {
      ...Object.fromEntries(keys.map((name) => [name, "fake"])),
      OPENAI_BASE_URL: url,
      ANTHROPIC_BASE_URL: url,
      GOOGLE_GEMINI_BASE_URL: url,
      SECOND_URL: `${url}/second`,
    };
    writeFiles(folder, {
      "all.ts": Object.keys(files)
        .map((file) => `await import("./${file}");`)
        .join("\n"),
    });
    const { stdout } = await runTypeScript(folder, "all.ts", env);
    assert.equal(stdout, `hello fallback\n${"hello\n".repeat(5)}`);
  });
});

describe("the page for coding agents", () => {
  it("has examples that compile under strict and break no rule", function () {
    this.timeout(120_000);
    const { "One policy": shared, ...others } = examplesIn("agents.md");
    const routes = Object.entries(others).filter(([title]) => title !== "Commands");
    const files = Object.fromEntries(
      routes.map(([, code], index) => [`${index}.ts`, CLIENTS + shared + code]),
    );
    assert.deepEqual([routes.length, typeErrors(scratchApp(files), Object.keys(files))], [4, []]);
    for (const code of Object.values(files)) assert.deepEqual(rulesBroken(code), []);
  });
});

describe("the page on fleets", () => {
  it("compiles under strict, with node-redis too", function () {
    this.timeout(120_000);
    const nodeRedis =
      'import { createClient } from "redis";\nimport { redisHealth } from "llm-recourse/redis";\nredisHealth(createClient());';
    const files = Object.fromEntries(
      [...Object.values(examplesIn("fleet.md")), nodeRedis].map((code, index) => [`${index}.ts`, code]),
    );
    assert.deepEqual([Object.keys(files).length, typeErrors(scratchApp(files), Object.keys(files))], [5, []]);
  });
});

describe("the rule pages", () => {
  for (const rule of Object.keys(plugin.rules)) {
    it(`${rule} has an example that breaks it alone, and one that is clean`, () => {
      const { Reported, Accepted } = examplesIn(`rules/${rule}.md`);
      assert.deepEqual([rulesBroken(Reported), rulesBroken(Accepted)], [[rule], []]);
    });
  }
});
