import { LLMock } from "@copilotkit/aimock";
import { ChatOpenAI } from "@langchain/openai";
import assert from "node:assert/strict";
import { z } from "zod";
import { policy, protectedFetch } from "../../runtime/index.js";
import { APPS } from "../support/apps.js";
import { ERRAND, ERRAND_ANSWER, ERRAND_RUNS, errandBrain, errandTools } from "../support/errand.js";
import { PROVIDERS } from "../support/fallback-models.js";
import { drain } from "../support/policies.js";
import { useVariants } from "../support/variants.js";
import { says, saysJson, schemaAskedFor } from "../support/vendors/brains.js";
import { USAGE, useVendors } from "../support/vendors/index.js";

const SYSTEM = "Answer as a ship's captain would.";
const TEXT = 'Fair winds to Tromsø,\nand "calm" seas.';
const FILES = [
  { mediaType: "image/png", data: btoa("\x89PNG\r\n\x1a\n a picture") },
  { mediaType: "application/pdf", data: btoa("%PDF-1.7 a paper") },
];
const Trip = z.object({ city: z.string(), stops: z.array(z.object({ day: z.number() })) });
const TRIP = { city: "Oslo", stops: [{ day: 1 }, { day: 2 }] };

const modeOf = (isStream) => (isStream ? "streamed" : "whole");
const fieldsOf = (schema) => Object.keys(schema?.properties ?? {});

/** A `fetch` that falls back to `model`, and the `x-recourse-status` of each of its responses. */
function fallingBackTo(model) {
  const guarded = protectedFetch(policy({ maxAttempts: 1, fallbackModels: [model] }));
  const statuses = [];
  const fetch = async (input, init) => {
    const response = await guarded(input, init);
    statuses.push(response.headers.get("x-recourse-status"));
    return response;
  };
  return { fetch, statuses };
}

/** Each gets an app whose own vendor is down, and the vendor that stands in for it. */
const CHECKS = {
  async text({ api, app, vendor, provider, statuses, isStream }) {
    vendor.brain = says(TEXT);
    assert.deepEqual(await app.ask({ system: SYSTEM, text: "Where to?" }), {
      text: TEXT,
      finish: api.finishes.stop,
      usage: USAGE,
      model: provider.id,
    });
    assert.equal(statuses.at(-1), "fallback");
    const asked = vendor.answered.at(-1);
    assert.deepEqual(
      [asked.system, asked.turns.map(({ role, text }) => [role, text]), asked.isStream],
      [SYSTEM, [["user", "Where to?"]], isStream],
    );
  },

  async files({ api, app, vendor }) {
    vendor.brain = says("They show a", { isCut: true });
    const { text, finish } = await app.ask({ text: "What are these?", files: FILES, maxTokens: 300 });
    assert.deepEqual([text, finish], ["They show a", api.finishes.length]);
    const { turns, maxTokens } = vendor.answered.at(-1);
    assert.deepEqual([turns[0].text, turns[0].files, maxTokens], ["What are these?", FILES, 300]);
  },

  async schema({ app, vendor }) {
    vendor.brain = saysJson(TRIP);
    assert.deepEqual(await app.parse("Plan a trip.", Trip), TRIP);
    const schema = schemaAskedFor(vendor.answered.at(-1));
    assert.deepEqual(
      [fieldsOf(schema), schema.required, fieldsOf(schema.properties.stops.items)],
      [["city", "stops"], ["city", "stops"], ["day"]],
    );
  },

  async tools({ app, vendor }, loop = {}) {
    vendor.brain = errandBrain;
    const before = vendor.answered.length;
    const { tools, runs } = errandTools();
    assert.deepEqual([await app.work(ERRAND, tools, loop), runs], [ERRAND_ANSWER, ERRAND_RUNS]);
    const offered = tools.map(({ name, description }) => [name, description, ["of"]]);
    assert.deepEqual(
      vendor.answered
        .slice(before)
        .map((asked) => asked.tools.map((tool) => [tool.name, tool.description, fieldsOf(tool.schema)])),
      [offered, offered, offered],
    );
  },
};

describe("falling back to another vendor under protectedFetch", () => {
  const start = useVendors();
  const variantsOf = useVariants();

  async function outage(api, provider, { isStream = false, major = 7, model = api.model } = {}) {
    const [primary, vendor] = await Promise.all([start(api.kind, { down: true }), start(provider.kind)]);
    const { fetch, statuses } = fallingBackTo(provider.modelAt(vendor, major));
    const app = api.at(primary, { fetch, isStream, model });
    return { api, provider, isStream, primary, vendor, fetch, statuses, app };
  }

  for (const [from, api] of Object.entries(APPS)) {
    for (const [to, provider] of Object.entries(PROVIDERS)) {
      describe(`from ${from} to ${to}`, () => {
        for (const isStream of [false, true]) {
          it(`carries text, files, a limit, usage, finish reasons and a schema, ${modeOf(isStream)}`, async () => {
            const scene = await outage(api, provider, { isStream });
            for (const check of [CHECKS.text, CHECKS.files, CHECKS.schema]) await check(scene);
          });

          it(`runs each tool once in the SDK's loop, ${modeOf(isStream)}`, async () => {
            for (const loop of variantsOf(Object.values(api.loops)))
              await CHECKS.tools(await outage(api, provider, { isStream }), loop);
          });
        }
      });
    }
  }

  describe("with settings that only the first model takes", () => {
    for (const [to, provider] of Object.entries(PROVIDERS)) {
      it(`gets an answer from ${to} despite a temperature with a top_p`, async () => {
        const { app } = await outage(APPS["Chat Completions"], provider, { model: "gpt-4o" });
        assert.equal((await app.ask({ text: "Hi", temperature: 1.4, topP: 0.9 })).model, provider.id);
      });

      it(`gets an answer from ${to} despite a limit of 128,000 tokens`, async () => {
        const { app } = await outage(APPS["Chat Completions"], provider);
        assert.equal((await app.ask({ text: "Hi", maxTokens: 128_000 })).model, provider.id);
      });
    }
  });

  describe("with the providers of earlier AI SDKs", () => {
    const apis = Object.entries(APPS);
    for (const major of [5, 6]) {
      Object.entries(PROVIDERS).forEach(([to, provider], index) => {
        const [from, api] = apis[(index + major) % apis.length];
        const isStream = (index + major) % 2 === 1;
        it(`carries everything from ${from} to ${to} of AI SDK ${major}, ${modeOf(isStream)}`, async () => {
          const scene = await outage(api, provider, { isStream, major });
          for (const check of Object.values(CHECKS)) await check(scene);
        });
      });
    }
  });

  describe("under LangChain's ChatOpenAI", () => {
    const CASES = [
      ["anthropic", { isStream: false }],
      ["google", { isStream: true }],
      ["openai.responses", { isStream: true }],
      ["anthropic", { isStream: true, useResponsesApi: true }],
      ["google", { isStream: false, useResponsesApi: true }],
    ];
    /** With `streaming: true`, `invoke` would download a tokenizer, so the stream is read here. */
    async function streamed(model, messages) {
      const { chunks, error } = await drain(await model.stream(messages));
      assert.ifError(error);
      return chunks.reduce((whole, chunk) => whole.concat(chunk));
    }

    for (const [to, { isStream, useResponsesApi = false }] of CASES) {
      const from = useResponsesApi ? "Responses" : "Chat Completions";
      it(`carries tool calls, usage and structured output from ${from} to ${to}, ${modeOf(isStream)}`, async () => {
        const { primary, vendor, fetch } = await outage(APPS[from], PROVIDERS[to]);
        const configuration = { baseURL: `${primary.url}/v1`, fetch };
        const model = new ChatOpenAI({
          model: "gpt-5-mini",
          apiKey: primary.key,
          maxRetries: 0,
          configuration,
          useResponsesApi,
        });

        vendor.brain = errandBrain;
        const { tools, runs } = errandTools();
        const bound = model.bindTools(
          tools.map(({ name, description, input }) => ({ name, description, schema: input })),
        );
        const messages = [{ role: "user", content: ERRAND }];
        let reply;
        for (let step = 0; step < 3; step++) {
          reply = await (isStream ? streamed(bound, messages) : bound.invoke(messages));
          messages.push(reply);
          for (const { id, name, args } of reply.tool_calls) {
            const content = tools.find((tool) => tool.name === name).run(args);
            messages.push({ role: "tool", tool_call_id: id, content });
          }
        }
        const { input_tokens, output_tokens } = reply.usage_metadata;
        assert.deepEqual(
          [reply.text, runs, [input_tokens, output_tokens]],
          [ERRAND_ANSWER, ERRAND_RUNS, USAGE],
        );

        vendor.brain = saysJson(TRIP);
        assert.deepEqual(await model.withStructuredOutput(Trip).invoke("Plan a trip."), TRIP);
      });
    }
  });

  describe("with aimock as the second vendor", () => {
    const mock = new LLMock({ host: "127.0.0.1", port: 0, logLevel: "silent", chunkSize: 8 });
    const weather = (of) => ({ name: "weather", arguments: JSON.stringify({ of }) });
    // Its own matcher does not know the role that a provider gives it for a reasoning model.
    const hasSystemPrompt = ({ messages: [{ role, content }] }) =>
      /^(system|developer)$/.test(role) && content === SYSTEM;
    const hasBothResults = ({ messages }) => {
      const results = JSON.stringify(messages.filter(({ role }) => role === "tool"));
      return results.includes("snowy") && results.includes("sunny");
    };
    before(() =>
      mock
        .on({ predicate: hasBothResults }, { content: "Snow here, sun there." })
        .on({ toolName: "weather", hasToolResult: false }, { toolCalls: [weather("Oslo"), weather("Rome")] })
        .on({ predicate: hasSystemPrompt, userMessage: "Where to?" }, { content: TEXT })
        .start(),
    );
    after(() => mock.stop());

    Object.entries(APPS).forEach(([from, api], row) => {
      Object.entries(PROVIDERS).forEach(([to, provider], column) => {
        const isStream = (row + column) % 2 === 1;
        it(`carries text and parallel tools from ${from} to ${to}, ${modeOf(isStream)}`, async () => {
          const { fetch } = fallingBackTo(provider.modelAt({ url: mock.url, key: "fake-aimock-key" }));
          const app = api.at(await start(api.kind, { down: true }), { fetch, isStream });
          const { text, finish } = await app.ask({ system: SYSTEM, text: "Where to?" });
          assert.deepEqual([text, finish], [TEXT, api.finishes.stop]);
          const { tools, runs } = errandTools();
          assert.deepEqual(
            [await app.work(ERRAND, tools, Object.values(api.loops).at(-1)), runs],
            ["Snow here, sun there.", ["weather Oslo", "weather Rome"]],
          );
        });
      });
    });
  });
});
