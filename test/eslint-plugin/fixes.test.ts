import assert from "node:assert/strict";
import { answer, failure } from "../support/fake-provider.js";
import { scratchApp } from "../support/files.js";
import { fix, fixAll, lint, OPENAI, rulesBroken } from "../support/lint.js";
import { useProviders } from "../support/policies.js";
import { runNode } from "../support/processes.js";
import { typeErrors } from "../support/type-check.js";

const CONNECTION = '{ baseURL: process.env.PROVIDER_URL + "/v1", apiKey: "fake" }';
const REQUEST = '{ model: "m", messages: [{ role: "user", content: "hi" }] }';
const CLIENT = `import OpenAI, { APIError } from "openai";\nconst client = new OpenAI(${CONNECTION});\n`;
const MAIN =
  'ask().then(() => console.log("answered"), (error) => console.log(error instanceof APIError));\n';

const APPS = {
  openai: `${CLIENT}async function ask() {\n  return (await client.chat.completions.create(${REQUEST}).withResponse()).data;\n}\n`,
  anthropic: `import Anthropic, { APIError } from "@anthropic-ai/sdk";\nconst client = new Anthropic(${CONNECTION});\nconst ask = () => client.messages.create(${REQUEST.replace("{", "{ max_tokens: 9,")}, { timeout: 9000 });\n`,
  ai: `import { createOpenAI } from "@ai-sdk/openai";\nimport { APICallError as APIError, generateText } from "ai";\nconst model = createOpenAI(${CONNECTION}).chat("m");\nasync function ask() {\n  return generateText({ model, prompt: await Promise.resolve("hi") });\n}\n`,
  loop: `${CLIENT}async function ask() {\n  for (let attempt = 1; ; attempt++) {\n    try {\n      return await client.chat.completions.create(${REQUEST});\n    } catch (error) {\n      if (attempt === 3) throw error;\n      await new Promise((resolve) => setTimeout(resolve, 10));\n    }\n  }\n}\n`,
};

describe("fixed code", () => {
  const provide = useProviders();
  const files = Object.fromEntries(
    Object.entries(APPS).map(([name, code]) => [`${name}.ts`, fixAll(code + MAIN)]),
  );
  const folder = scratchApp(files);
  const busy = failure(503, { headers: { "retry-after-ms": "5" } });

  it("type-checks under strict", function () {
    this.timeout(120_000);
    assert.deepEqual(typeErrors(folder, Object.keys(files)), []);
  });

  for (const [file, code] of Object.entries(files)) {
    it(`${file} lints clean, recovers, sends a used-up quota once and a lasting 503 three times`, async () => {
      assert.deepEqual(rulesBroken(code), []);
      const outcomes = [[busy, answer()], [failure(429, { code: "insufficient_quota" })], [busy]].map(
        async (replies) => {
          const { url, requests } = await provide(replies);
          return `${(await runNode(folder, file, { PROVIDER_URL: url }, ["--import=tsx"])).stdout.trim()} ${requests.length}`;
        },
      );
      assert.deepEqual(await Promise.all(outcomes), ["answered 2", "true 1", "true 3"]);
    });
  }
});

describe("the wrap", () => {
  it("follows the file: require, quotes, no semicolons, CRLF, a shebang, a directive and a clashing name", () => {
    const head = "#!/usr/bin/env node\n'use strict'\nconst OpenAI = require('openai')\n";
    const crlf = (text) => text.replaceAll("\n", "\r\n");
    assert.equal(
      fix(crlf(`${head}\nconst llm = new OpenAI()\nllm.embeddings.create(b)\n`), /Wrap/, { file: "a.cjs" }),
      crlf(
        `${head}const { policy } = require('llm-recourse')\n\nconst llmPolicy = policy()\n\nconst llm = new OpenAI()\nllmPolicy.run(\n  ({ signal }) => llm.embeddings.create(b, { signal, maxRetries: 0 }),\n  { target: b.model }\n)\n`,
      ),
    );
  });

  it("hands the caller's signal to the run", () => {
    assert.match(
      fix(`${OPENAI}await openai.embeddings.create({ model: "m" }, { signal: stop });`),
      /\{ signal, maxRetries: 0 \}\),\s+\{ target: "m", signal: stop \}/,
    );
  });

  it("is not offered where tools would run again, and the message says so", () => {
    const [{ suggestions = [], message }] = lint(
      'import { generateText } from "ai";\ngenerateText({ model, tools });',
    );
    assert.deepEqual([suggestions, /No edit is offered, because it runs tools/.test(message)], [[], true]);
  });
});
