// What the tables and the messages say of each framework, beside what the framework does.
import { Linter } from "eslint";
import assert from "node:assert/strict";
import { offValueOf } from "../../../eslint-plugin/analysis/calls/sdk-retries.js";
import { analyse } from "../../../eslint-plugin/analysis/index.js";
import { answer, failure, startProvider } from "../../support/fake-provider.js";
import { scratchApp } from "../../support/files.js";
import { configFor, lint } from "../../support/lint.js";
import { hostProgram } from "../../support/program-host.js";
import { sourceOf } from "../fixes/apps.js";
import * as heads from "./heads.js";

const { MESSAGES, REQUEST, ENDPOINT, GEMINI } = heads;
const SOON = { "retry-after-ms": "1" };
const REPLIES = {
  outage: failure(503, { headers: SOON }),
  limit: failure(429),
  limitWithWait: failure(429, { headers: { ...SOON, "retry-after": "1" } }),
  quota: failure(429, {
    code: "insufficient_quota",
    message: "You exceeded your current quota.",
    headers: SOON,
  }),
  badKey: failure(401),
};
/** The provider answers after so many failures, which ends a retry that only time would end. */
const ENDLESS = 30;

const CHAT = `await model.chat({ ${MESSAGES} });`;
const ROUTED = (more) => `await client.chat.send({ chatRequest: ${REQUEST} }, { ${more} });`;

/** `head` and `body` are given the off switch for the client and for the call. `sends` is what the message adds. */
const FRAMEWORKS = {
  "OpenAI Agents": { head: heads.agents, body: () => 'await run(agent, "hi");', sends: { quota: 3 } },
  "OpenAI Agents, with a client of its own making": {
    head: () =>
      'import { Agent, OpenAIProvider, Runner } from "@openai/agents";\nconst Own = Error;\nconst runner = new Runner({ modelProvider: new OpenAIProvider({ baseURL: "BASE/v1", apiKey: "fake" }) });',
    body: () => 'await runner.run(new Agent({ name: "a", model: "m" }), "hi");',
    switches: [],
  },
  "OpenAI Agents, through aisdk()": {
    head: () => heads.agentsOnAiSdk(),
    body: () => 'await run(agent, "hi");',
    sends: { limit: 1 },
  },
  Mastra: { head: heads.mastra, body: () => 'await agent.generate("hi");', isHurried: true },
  "Genkit, with Google's plugin": {
    head: () => heads.GENKIT_GOOGLE,
    body: () => `await ai.generate({ ${GEMINI}, prompt: "hi" });`,
    sends: { limit: 1 },
  },
  "Genkit, with compat-oai": {
    head: heads.genkitOpenai,
    body: () => 'await ai.generate({ model: "local/m", prompt: "hi" });',
    sends: { quota: 3 },
  },
  LlamaIndex: { head: heads.llamaIndex, body: () => CHAT, sends: { quota: 11 } },
  "LlamaIndex, the Responses API": {
    head: (off) => heads.llamaIndex(off, "OpenAIResponses"),
    body: () => CHAT,
  },
  "LlamaIndex, embeddings": {
    head: (off) => heads.llamaIndex(off, "OpenAIEmbedding"),
    body: () => 'await model.getTextEmbedding("hi");',
  },
  OpenRouter: {
    head: heads.openRouter,
    body: ROUTED,
    switches: ["client", "call"],
    sends: { limitWithWait: 1 },
  },
  "OpenRouter, embeddings": {
    head: heads.openRouter,
    body: () => 'await client.embeddings.generate({ requestBody: { model: "m", input: "hi" } });',
  },
  "TanStack AI": {
    head: heads.tanstack,
    body: () => `const events = chat({ adapter, threadId: "t", ${MESSAGES} });\n${heads.READ_EVENTS}`,
    sends: { quota: 3 },
  },
  "Azure inference": {
    head: heads.azure,
    body: () => `await ${heads.AZURE_CALL};`,
    sends: { limit: 1, limitWithWait: 4 },
  },
  ky: {
    head: () => heads.KY,
    body: () => `await ky.post(${ENDPOINT}, { json: ${REQUEST} });`,
    sends: { limitWithWait: 1 },
  },
  got: {
    head: () => heads.GOT,
    body: () => `await got.post(${ENDPOINT}, { json: ${REQUEST} });`,
    sends: { limitWithWait: 1 },
  },
  ofetch: {
    head: () => heads.OFETCH,
    body: () => `await ofetch(${ENDPOINT}, { method: "POST", body: ${REQUEST} });`,
    sends: { limitWithWait: 1 },
  },
  LangChain: {
    head: heads.langchain,
    body: (off) => `await model.invoke("hi", { ${off} });`,
    switches: ["client", "call"],
    sends: { limit: 1, limitWithWait: 7 },
    isHurried: true,
  },
  "an assistant's run": {
    head: heads.openai,
    body: (off) => `await client.beta.threads.runs.createAndPoll("t", { assistant_id: "a" }, { ${off} });`,
    switches: ["client", "call"],
  },
  "an assistant's run on a new thread": {
    head: heads.openai,
    body: (off) => `await client.beta.threads.createAndRun({ assistant_id: "a" }, { ${off} });`,
    switches: ["client", "call"],
  },
  "a video's remix": {
    head: heads.openai,
    body: (off) => `await client.videos.remix("v", { prompt: "hi" }, { ${off} });`,
    switches: ["client", "call"],
  },
};

const cwd = scratchApp();
let programs = 0;

/** The table that the plugin takes for the one call in `code`. */
function tableFor(code) {
  let calls;
  const rule = { create: (context) => ({ "Program:exit": () => (calls = analyse(context).llmCalls) }) };
  const probe = { plugins: { probe: { rules: { rule } } }, rules: { "probe/rule": "error" } };
  new Linter({ cwd }).verify(code, [...configFor({ cwd, rules: {} }), probe], `${cwd}/file.ts`);
  assert.equal(calls.length, 1);
  return calls[0].sdk;
}

async function requestsFor(code, reply, { isHurried = false } = {}) {
  const provider = await startProvider([...Array(ENDLESS).fill(reply), answer()]);
  const source = code.replaceAll("BASE", provider.url);
  try {
    const { ask } = await hostProgram(cwd, `program-${++programs}`, source, { isHurried });
    await ask().catch(() => {});
  } finally {
    await provider.close();
  }
  return provider.requests.length > ENDLESS ? Infinity : provider.requests.length;
}

/** `a: { b: 0 }` for the path `a.b`. */
const settingAt = (path, value) =>
  path.split(".").reduceRight((inner, name, index, all) => {
    return `${name}: ${index === all.length - 1 ? inner : `{ ${inner} }`}`;
  }, value);

describe("the frameworks' own retries", function () {
  this.timeout(120_000);

  for (const [title, { head, body, sends = {}, switches = ["client"], ...how }] of Object.entries(
    FRAMEWORKS,
  )) {
    const programWith = ({ client = "", call = "" }) => sourceOf({ head: head(client), body: body(call) });

    it(title, async () => {
      const bare = programWith({});
      const { attempts, retries } = tableFor(bare);
      for (const [trouble, expected] of Object.entries({ outage: attempts, ...sends }))
        assert.equal(await requestsFor(bare, REPLIES[trouble], how), expected, trouble);

      for (const place of attempts > 1 ? switches : []) {
        const off = programWith({ [place]: settingAt(retries[place], offValueOf(retries)) });
        assert.equal(await requestsFor(off, REPLIES.outage, how), 1, `off on the ${place}`);
        assert.match(lint(off, { cwd })[0].message, /retries turned off/);
      }
    });
  }

  it("Mastra retries although its agent has `maxRetries: 0`, and no more than twice for a higher cap", async () => {
    for (const setting of ["maxRetries: 0", "maxProcessorRetries: 9"]) {
      const body = 'return await withRetries(() => agent.generate("hi"), { retries: 1, randomize: true });';
      const head = `import withRetries from "p-retry";\n${heads.mastra(setting)}`;
      const code = sourceOf({ head, body });
      assert.equal(await requestsFor(code, REPLIES.outage, { isHurried: true }), 6);
      assert.match(lint(code, { cwd }).find(({ rule }) => rule === "no-stacked-retries").message, /sends 6 /);
    }
  });

  describe("a node of LangGraph", () => {
    const graph = (policy, off) =>
      sourceOf({
        head: `import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";\n${heads.openai(off)}
async function think() {\n  await client.chat.completions.create(${REQUEST});\n  return {};\n}`,
        body: `await new StateGraph(MessagesAnnotation).addNode("think", think, { ${policy} }).addEdge(START, "think").compile().invoke({ messages: [] });`,
      });
    const how = { isHurried: true };

    it("is not retried without a policy", async () => {
      const code = graph("", "maxRetries: 0");
      assert.equal(await requestsFor(code, REPLIES.outage), 1);
      assert.match(lint(code, { cwd })[0].message, /nothing in their place/);
    });

    it("makes three attempts with one, and does not repeat a 401", async () => {
      const code = graph("retryPolicy: { initialInterval: 1 }", "maxRetries: 0");
      assert.equal(await requestsFor(code, REPLIES.outage, how), 3);
      assert.equal(await requestsFor(code, REPLIES.badKey, how), 1);
      assert.deepEqual(lint(code, { cwd }), []);
    });

    it("multiplies the SDK's attempts as the message says", async () => {
      const code = graph("retryPolicy: { initialInterval: 1, maxAttempts: 2 }", "");
      assert.equal(await requestsFor(code, REPLIES.outage, how), 6);
      assert.match(lint(code, { cwd })[0].message, /sends 6 requests/);
    });
  });
});
