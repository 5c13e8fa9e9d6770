import assert from "node:assert/strict";
import { globbySync } from "globby";
import { BLOCKS, example, textOf } from "../support/docs.js";
import { answer, failure } from "../support/fake-provider.js";
import { ROOT, scratchApp } from "../support/files.js";
import { lint } from "../support/lint.js";
import { useProviders } from "../support/policies.js";
import { typeErrors } from "../support/type-check.js";
import { runExample, vendorsAt } from "./run-example.js";

const [SONNET, HAIKU, GPT] = ["claude-sonnet-4-5", "claude-haiku-4-5", "gpt-5"];
const [hello, denied] = [answer("hello"), failure(401)];
const busy = failure(503, { headers: { "retry-after-ms": "1" } });
const only = (model) => (request) => (request.json.model === model ? hello : denied);
const billing = answer('{"queue":"billing"}');

// What the examples take to be in scope.
const RECOURSE = 'import { policy, protectedFetch } from "llm-recourse";\n';
const POLICY = `${RECOURSE}const llm = policy();\n`;
const TO_CLAUDE = `import { anthropic } from "@ai-sdk/anthropic";
${RECOURSE}const llm = policy({ fallbackModels: [anthropic("${SONNET}")] });\n`;
const OPENAI = 'import OpenAI from "openai";\n';
const ANTHROPIC = 'import Anthropic from "@anthropic-ai/sdk";\n';
const CLAUDE = `${ANTHROPIC}const claude = new Anthropic();\n`;
const MESSAGES = 'const messages = [{ role: "user" as const, content: "Hello" }];\n';
const ASK = CLAUDE + /^async function ask[^]*?^}\n/m.exec(example("guide.md#wrap-one-call"))[0];
const LOGGER = `const logged: string[] = [];
const logger = { info: ({ llm }: { llm: { type: string } }) => logged.push(llm.type) };\n`;

const CALL = `claude.messages.create({ model: "${SONNET}", max_tokens: 9, messages: [{ role: "user", content: "Hello" }] })`;
const PRINT_MODEL = `console.log((await ${CALL}).model);`;
const respond = (client) =>
  `console.log((await ${client}.responses.create({ model: "${GPT}", input: "Hello" })).output_text);`;
const TRIAGE = 'console.log(await triage("a", "I was charged twice."));';
const CHAT = 'console.log(/"delta":"(.*?)"/.exec(await chat("a", "Hello").text())![1]);';

/** Each example, with code to go before and after it, the vendors' replies, what it prints, and the models that it asks. */
const CASES = [
  {
    id: "README.md#llm-recourse 3",
    before: `import { anthropic } from "@ai-sdk/anthropic";\n${RECOURSE}${OPENAI}`,
    after: respond("openai"),
    replies: only(SONNET),
    printed: ["hello"],
    asked: [GPT, SONNET],
  },
  { id: "guide.md#a-bare-call", replies: [hello], printed: ["fake"], asked: [SONNET] },
  {
    id: "guide.md#protect-the-client",
    after: `await ${CALL}.catch(() => console.log(llm.stats().attempts));`,
    replies: [busy],
    printed: ["3"],
    asked: [SONNET, SONNET, SONNET],
  },
  {
    id: "guide.md#add-a-fallback",
    before: `${ANTHROPIC}import { protectedFetch } from "llm-recourse";\n`,
    after: `const claude = new Anthropic({ fetch: protectedFetch(llm) });\n${PRINT_MODEL}`,
    replies: only(GPT),
    printed: ["fake"],
    asked: [SONNET, GPT],
  },
  {
    id: "guide.md#wrap-one-call",
    before: CLAUDE,
    replies: [busy, busy, busy, busy, busy, hello],
    printed: ["hello"],
    asked: [SONNET, SONNET, SONNET, SONNET, SONNET, HAIKU],
  },
  ...Object.entries({
    retries: [[busy, billing], TRIAGE, ["billing"], [SONNET, SONNET]],
    "repairs an answer": [
      ({ text }) => (/refunds.*queue: /.test(text) ? billing : answer('{"queue":"refunds"}')),
      TRIAGE,
      ["billing"],
      [SONNET, SONNET],
    ],
    "asks for less": [
      ({ text }) => (/brief|short/i.test(text) ? billing : answer("")),
      TRIAGE,
      ["billing"],
      [SONNET, SONNET],
    ],
    "shortens the prompt": [
      ({ text }) => (text.length < 4000 ? billing : failure(400, { code: "context_length_exceeded" })),
      'console.log(await triage("a", "x".repeat(6000)));',
      ["billing"],
      [SONNET, SONNET],
    ],
    "falls back": [[denied, billing], TRIAGE, ["billing"], [SONNET, HAIKU]],
    "takes blocked content to no other model": [
      [failure(400, { code: "content_policy_violation" }), billing],
      TRIAGE,
      ["general"],
      [SONNET],
    ],
    "serves the cache to its own tenant, and degrades for another": [
      [billing, denied],
      TRIAGE + TRIAGE + TRIAGE.replace('"a"', '"b"'),
      ["billing", "billing", "general"],
      [SONNET, SONNET, HAIKU, SONNET, HAIKU],
    ],
  }).map(([title, [replies, after, printed, asked]]) => ({
    id: "guide.md#the-whole-decision-tree",
    ...{ title, before: ASK, after, replies, printed, asked },
  })),
  {
    id: "guide.md#streams",
    before: POLICY + CLAUDE + MESSAGES,
    replies: [busy, hello],
    printed:
      "message_start content_block_start content_block_delta content_block_stop message_delta message_stop".split(
        " ",
      ),
    asked: [SONNET, SONNET],
  },
  {
    id: "production.md#checklist",
    title: "falls back, and logs",
    before: LOGGER,
    after: `await ${CALL}; console.log(logged.join(" "));`,
    replies: only(GPT),
    printed: ["start attempt attempt run"],
    asked: [SONNET, GPT],
  },
  {
    id: "production.md#checklist",
    title: "sends what exceeds its limit to the fallback",
    before: LOGGER,
    after: `await Promise.all(Array.from({ length: 40 }, () => ${CALL}));
      const { success, fallback } = llm.stats().outcomes;
      console.log(success >= 10, fallback >= 10, success + fallback);`,
    replies: [hello],
    printed: ["true true 40"],
  },
  {
    id: "production.md#jobs",
    before: ASK,
    after: `for (const { value, error } of await summarizeAll(["a", "bad", "x".repeat(200_000), "b"]))
      console.log(value ?? Object(error).status ?? Object(error).code);`,
    replies: ({ text }) => (text.includes("bad") ? failure(400) : hello),
    printed: ["hello", "400", "TOO_LARGE", "hello"],
    asked: [HAIKU, HAIKU, HAIKU],
  },
  {
    id: "production.md#a-job-beside-a-server",
    before: `${ANTHROPIC}${RECOURSE}import { openai } from "@ai-sdk/openai";
      const llm = policy({ fallbackModels: [openai("${GPT}")], rateLimit: { requestsPerMinute: 1200 }, failoverAfterMs: 0 });\n`,
    after: `const claude = batch;
      await Promise.all(Array.from({ length: 12 }, () => ${CALL}));
      await ${CALL};`,
    replies: [...Array(12).fill(hello), denied, hello],
    printed: [],
    asked: [...Array(13).fill(SONNET), GPT],
  },
  {
    id: "production.md#a-health-route-and-a-kill-switch",
    before: LOGGER + example("production.md#checklist"),
    after: `for (const isOn of [false, true]) {
        const body = JSON.stringify({ selector: "anthropic", isOn });
        const report = await (await POST(new Request("http://127.0.0.1/", { method: "POST", body }))).text();
        console.log(report.includes('"disabled"'));
        await ${CALL};
      }
      console.log(/"fallback":(\\d+)/.exec(await GET().text())![1]);`,
    replies: [hello],
    printed: ["true", "false", "1"],
    asked: [GPT, SONNET],
  },
  {
    id: "production.md#opentelemetry",
    before: `${ASK}import * as sdk from "@opentelemetry/sdk-trace-base";\n`,
    after: `const exporter = new sdk.InMemorySpanExporter();
      api.trace.setGlobalTracerProvider(new sdk.BasicTracerProvider({ spanProcessors: [new sdk.SimpleSpanProcessor(exporter)] }));
      await llm.run(({ signal }) => ask("${HAIKU}", "Hello", signal)).finally(() => api.trace.disable());
      for (const { name, instrumentationScope } of exporter.getFinishedSpans())
        if (instrumentationScope.name === "llm-recourse") console.log(name);`,
    replies: [busy, hello],
    printed: ["attempt primary", "attempt primary", "run default"],
  },
  {
    id: "fallbacks.md#another-vendor",
    replies: only(SONNET),
    printed: ["hello fallback"],
    asked: [GPT, SONNET],
  },
  {
    id: "fallbacks.md#other-sdks",
    before: TO_CLAUDE,
    after: `console.log(await claude.messages.stream({ model: "claude-opus-5", max_tokens: 9, messages: [{ role: "user", content: "Hello" }] }).finalText());
      console.log((await gemini.models.generateContent({ model: "gemini-3-pro-preview", contents: "Hello" })).text);
      console.log((await chat.invoke("Hello")).text);`,
    replies: only(SONNET),
    printed: ["hello", "hello", "hello"],
  },
  ...Object.entries({
    "goes to the second host": [({ path }) => (path.startsWith("/second") ? hello : denied), "hello"],
    degrades: [[denied], "I cannot answer right now."],
  }).map(([title, [replies, text]]) => ({
    id: "fallbacks.md#another-model-key-or-region",
    ...{ title, before: POLICY + OPENAI, after: respond("new OpenAI({ fetch })"), replies },
    printed: [text],
    asked: [GPT, "gpt-5-mini", GPT],
  })),
  ...Object.entries({
    "falls back, and then serves the cache": [[denied, hello, denied], CHAT + CHAT, ["hello", "hello"]],
    apologises: [[denied], CHAT, ["I cannot answer right now."]],
  }).map(([title, [replies, after, printed]]) => ({
    id: "ai-sdk.md#a-chat-route",
    ...{ title, after, replies, printed },
  })),
  {
    id: "agents.md#correct-code",
    before: `${OPENAI}${MESSAGES}import { openai as provider } from "@ai-sdk/openai";
      import { generateText } from "ai";
      import { policy } from "llm-recourse";
      const [openai, llm] = [new OpenAI(), policy()];\n`,
    after: `console.log(completion.choices[0]!.message.content); ${respond("client")}
      console.log((await generateText({ model, prompt: "Hello" })).text, llm.stats().outcomes.recovered);`,
    replies: [busy, hello, busy, hello, busy, hello],
    printed: ["hello", "hello", "hello 3"],
  },
];

describe("the examples in the docs", () => {
  const provide = useProviders();
  const files = Object.fromEntries(
    CASES.map(({ id, before = "", after = "" }, index) => [`${index}.ts`, before + example(id) + after]),
  );
  const folder = scratchApp(files);

  CASES.forEach(({ id, title = "runs", replies, printed, asked }, index) => {
    it(`${id} ${title}`, async () => {
      const { url, requests } = await provide(replies);
      assert.deepEqual(await runExample(folder, `${index}.ts`, vendorsAt(url)), printed);
      if (asked)
        assert.deepEqual(
          requests.map(({ json }) => json.model),
          asked,
        );
    });
  });

  it("compile under strict, and so does a fleet on node-redis", function () {
    this.timeout(120_000);
    const all = {
      ...files,
      "fleet.ts": example("production.md#fleets"),
      "node-redis.ts":
        'import { createClient } from "redis";\nimport { redisHealth } from "llm-recourse/redis";\nredisHealth(createClient());',
      "fallback.test.ts": example("drill.md#in-unit-tests"),
      "llm.ts": `${POLICY}export { llm };\nexport const summarize = async (text: string) => text;`,
    };
    assert.deepEqual(typeErrors(scratchApp(all), Object.keys(all)), []);
  });

  it("break no rule, apart from the guide's bare call", () => {
    const findings = CASES.flatMap(({ id, before = "" }) =>
      // `ask` is bare until an example gives it to a run.
      lint(before.replace(ASK, CLAUDE) + example(id)).map(({ rule }) => `${id} ${rule}`),
    );
    assert.deepEqual(findings, ["guide.md#a-bare-call no-unprotected-call"]);
  });

  it("are each named by a test, apart from the rules', which are all run", () => {
    const tests = globbySync("test/{docs,package,runtime}/*.test.ts", { cwd: ROOT }).map(textOf).join();
    const unnamed = BLOCKS.filter(({ language }) => !["text", "sh"].includes(language))
      .map(({ id }) => id)
      .filter((id) => !/#(reported|accepted)$/.test(id) && !tests.includes(`"${id}"`));
    assert.deepEqual(unnamed, []);
  });
});
