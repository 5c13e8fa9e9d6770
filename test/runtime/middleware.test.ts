import assert from "node:assert/strict";
import { z } from "zod";
import { policyMiddleware } from "../../runtime/adapters/ai-sdk.js";
import { policy } from "../../runtime/index.js";
import { askWith, MAJORS } from "../support/ai-sdks.js";
import { answerBody, toolCall } from "../support/dialects.js";
import { answer, failure, noAnswer } from "../support/fake-provider.js";
import { drain, never, quick, useProviders } from "../support/policies.js";
import { quickClock } from "../support/quick-clock.js";
import { until } from "../support/until.js";

const benchesAtOnce = () => quick({ breaker: { threshold: 1, resetAfterMs: 60_000 } });

for (const [major, { sdk, modelAt, claudeAt }] of Object.entries(MAJORS)) {
  describe(`policyMiddleware on AI SDK ${major}`, () => {
    const provide = useProviders();
    const settings = (model, llm = quick(), options) => ({
      model: sdk.wrapLanguageModel({ model, middleware: policyMiddleware(llm, options) }),
      prompt: "hi",
      maxRetries: 0,
    });

    describe("with wrap", () => {
      const overloaded = { type: "error", error: { type: "overloaded_error", message: "Overloaded" } };
      const askOf = (route, model) => askWith(sdk, route, { model, prompt: "hi", maxRetries: undefined });

      for (const route of ["generateText", "streamText"]) {
        it(`${route} makes the policy's attempts alone, although its own retries are on`, async () => {
          const { url, requests } = await provide([failure(503)]);
          await assert.rejects(askOf(route, policyMiddleware(quick()).wrap(modelAt(url))), {
            statusCode: 503,
          });
          assert.equal(requests.length, 3);
        });

        it(`${route} gets from an older provider's model what it gets with no policy`, async () => {
          const { url } = await provide([answer("one two"), failure(503), answer("one two")]);
          const model = MAJORS[5].modelAt(url);
          const bare = await askOf(route, model);
          const wrapped = await askOf(route, policyMiddleware(quick()).wrap(model));
          assert.deepEqual({ ...wrapped, mark: undefined }, bare);
        });
      }

      it("makes those attempts alone for an error inside a stream too", async () => {
        const { url, requests } = await provide([answer("", { chunks: (all) => [all[0], overloaded] })]);
        await assert.rejects(askOf("streamText", policyMiddleware(quick()).wrap(claudeAt(url))));
        assert.equal(requests.length, 3);
      });

      it("waits as long as the AI SDK would, unless the policy says otherwise", async () => {
        const { url } = await provide([failure(503)]);
        const waitsUnder = async (backoff) => {
          const waits = [];
          const llm = policy({ backoff, clock: quickClock(), random: () => 0 });
          const middleware = policyMiddleware(llm, {
            onWait: ({ ms }) => waits.push(Math.round(ms / 500) * 500),
          });
          await assert.rejects(askOf("generateText", middleware.wrap(modelAt(url))));
          return waits;
        };
        assert.deepEqual(
          [await waitsUnder(), await waitsUnder({ baseMs: 1000 })],
          [
            [2000, 4000],
            [500, 1000],
          ],
        );
      });

      it("makes a model of an id with the provider that it is given, and falls back from that", async () => {
        const { url } = await provide(({ json }) => (json.model === "m" ? failure(401) : answer("backup")));
        const middleware = policyMiddleware(quick({ fallbackModels: [modelAt(url, "other")] }));
        const model = middleware.wrap("m", { languageModel: (id) => modelAt(url, id) });
        assert.equal((await askOf("generateText", model)).text, "backup");
      });

      it("gives back an id that it cannot resolve, with a warning", () => {
        const [{ warn }, warnings] = [console, []];
        console.warn = (message) => warnings.push(message);
        try {
          assert.equal(policyMiddleware(quick()).wrap("vendor/m"), "vendor/m");
        } finally {
          console.warn = warn;
        }
        assert.match(warnings.join(), /vendor\/m has no policy/);
      });
    });

    it("retries the step after a tool, so one email is sent", async () => {
      const callsTool = answerBody({ path: "/chat/completions" }, "");
      Object.assign(callsTool.choices[0], {
        finish_reason: "tool_calls",
        message: {
          role: "assistant",
          tool_calls: [{ id: "1", type: "function", function: { name: "email", arguments: "{}" } }],
        },
      });
      const provider = await provide([{ body: callsTool }, failure(503), answer("sent")]);
      let emails = 0;
      const tools = { email: sdk.tool({ inputSchema: z.object({}), execute: async () => ++emails }) };
      const { text } = await sdk.generateText({
        ...settings(modelAt(provider.url)),
        tools,
        stopWhen: sdk.stepCountIs(3),
      });
      assert.deepEqual([text, emails, provider.requests.length], ["sent", 1, 3]);
    });

    it("falls back to other models, for generateText and streamText", async () => {
      const provider = await provide(({ json }) =>
        json.model === "m" ? failure(503) : answer("from backup"),
      );
      const both = settings(modelAt(provider.url), quick(), {
        fallbackModels: [modelAt(provider.url, "backup")],
      });
      assert.deepEqual(
        [(await sdk.generateText(both)).text, await sdk.streamText(both).text],
        ["from backup", "from backup"],
      );
    });

    it("retries a stream's early error, and reports a late one without a replay", async () => {
      const broken = (count) =>
        answer("one two", {
          chunks: (all) => [
            ...all.slice(0, count),
            { error: { message: "Overloaded", type: "server_error" } },
          ],
        });
      const provider = await provide([broken(1), broken(2), answer("again")]);
      const errors = [];
      const result = sdk.streamText({
        ...settings(modelAt(provider.url)),
        onError: ({ error }) => errors.push(error.code),
      });
      assert.deepEqual(
        [(await drain(result.textStream)).chunks, errors, provider.requests.length],
        [["one"], ["STREAM_INTERRUPTED"], 2],
      );
    });

    it("keeps the SDK's own error, and keeps keys apart", async () => {
      const provider = await provide([failure(503), answer()]);
      const llm = benchesAtOnce();
      await assert.rejects(sdk.generateText(settings(modelAt(provider.url), llm)), (error) =>
        sdk.APICallError.isInstance(error),
      );
      await assert.rejects(sdk.generateText(settings(modelAt(provider.url), llm)), { code: "CIRCUIT_OPEN" });
      assert.equal(
        (await sdk.generateText(settings(modelAt(provider.url, "m", "another key"), llm))).text,
        "hello",
      );
    });
  });
}

for (const [major, { sdk, modelAt }] of Object.entries(MAJORS)) {
  for (const route of ["generateText", "streamText"]) {
    describe(`policyMiddleware's options, with ${route} of AI SDK ${major}`, () => {
      const provide = useProviders();
      const down = failure(401);

      async function setUp(script, options = {}, policyOptions = {}) {
        const provider = await provide(script);
        const records = [];
        const llm = quick({ onEvent: (record) => records.push(record), ...policyOptions });
        const { fallback, ...rest } = options;
        const fallbackModels = fallback && [modelAt(provider.url, "backup", "another key")];
        const middleware = policyMiddleware(llm, { ...rest, fallbackModels });
        const model = sdk.wrapLanguageModel({ model: modelAt(provider.url), middleware });
        const ask = (recourse, more, by = route) =>
          askWith(sdk, by, { model, prompt: "hi", providerOptions: { recourse }, ...more });
        const of = (wanted) => records.filter(({ type }) => type === wanted);
        return { provider, model, ask, of, records };
      }

      it("names the model that answered, in the result and in the log", async () => {
        const unnamed = answer("hello", { edit: [/"model":"fake",/, ""] });
        const { ask, of } = await setUp([answer(), down, unnamed], { fallback: true });
        assert.deepEqual((await ask()).mark, { status: "success", model: "m", provider: "openai.chat" });
        const { mark, modelId } = await ask();
        assert.deepEqual([mark.status, mark.model, modelId], ["fallback", "backup", "backup"]);
        const [, failed, answered] = of("attempt");
        assert.deepEqual([failed.model, answered.model, answered.requestId], ["m", "backup", "req_fake"]);
        assert.notEqual(answered.target, failed.target);
      });

      it("serves the cache only for the same key and prompt, to either route, and else degrades", async () => {
        const store = new Map();
        const { ask, of } = await setUp([answer("kept answer"), down], {
          cache: { store },
          degrade: ({ kind }) => `Sorry: ${kind}`,
        });
        await ask({ cacheKey: ["tenant", 1] });
        for (const by of ["generateText", "streamText"]) {
          const { text, mark, finishReason } = await ask({ cacheKey: ["tenant", 1] }, {}, by);
          assert.deepEqual(
            [text, finishReason, mark],
            ["kept answer", "stop", { status: "cached", model: "m", provider: "openai.chat" }],
          );
        }
        const misses = [
          await ask({ cacheKey: ["tenant", 2] }),
          await ask({ cacheKey: ["tenant", 1] }, { prompt: "other" }),
          await ask({}),
        ];
        for (const { text, mark, modelId } of misses)
          assert.deepEqual([text, mark, modelId], ["Sorry: auth", { status: "degraded" }, "degraded"]);
        assert.deepEqual(
          of("run").map(({ status }) => status),
          ["success", "cached", "cached", "degraded", "degraded", "degraded"],
        );
        assert.deepEqual(
          [...store.values()].map(({ value }) => value),
          [{ text: "kept answer", model: "m", provider: "openai.chat" }],
        );
      });

      it("tells prompts apart by their files", async () => {
        const { ask } = await setUp([answer(), down], {
          cache: { store: new Map() },
          degrade: () => "Sorry",
        });
        const about = async (byte) => {
          const content = [{ type: "file", mediaType: "image/png", data: Uint8Array.of(byte) }];
          return (await ask({ cacheKey: "k" }, { prompt: [{ role: "user", content }] })).mark.status;
        };
        assert.deepEqual([await about(1), await about(2), await about(1)], ["success", "degraded", "cached"]);
      });

      it("caches nothing without a whole key, and no tool call or flawed answer", async () => {
        const store = new Map();
        let reply = () => answer();
        const { ask } = await setUp((asked) => reply(asked), { cache: { store } });
        for (const missing of [undefined, null, "", []])
          for (const cacheKey of [missing, ["tenant", missing], { tenant: missing }]) await ask({ cacheKey });
        await ask({ cacheKey: false });
        reply = (asked) => ({
          ...toolCall(asked, "email", {}),
          edit: ['"content":""', '"content":"Sending."'],
        });
        const { text } = await ask(
          { cacheKey: "k" },
          { tools: { email: sdk.tool({ inputSchema: z.object({}) }) } },
        );
        for (const flawed of [answer(""), answer("half", { edit: ['"stop"', '"length"'] })]) {
          reply = () => flawed;
          await ask({ cacheKey: "k" });
        }
        assert.deepEqual([text, store.size], ["Sending.", 0]);
      });

      it("keeps one deadline across steps, and then degrades", async () => {
        const { ask, provider } = await setUp((asked) => toolCall(asked, "wait", {}), {
          degrade: () => "Out of time",
        });
        const deadline = Date.now() + 1500;
        const execute = () =>
          new Promise((resolve) => setTimeout(resolve, deadline - Date.now() + 5, "done"));
        const tools = { wait: sdk.tool({ inputSchema: z.object({}), execute }) };
        const { text } = await ask({ deadline }, { tools, stopWhen: sdk.stepCountIs(3) });
        assert.deepEqual([text, provider.requests.length], ["Out of time", 1]);
      });

      it("ends a hanging request at the deadline, and does not blame the provider for a short one", async () => {
        const { ask, of } = await setUp([noAnswer], {}, { breaker: { threshold: 1 } });
        await assert.rejects(ask({ deadline: Date.now() + 200 }), { code: "TIMEOUT" });
        assert.deepEqual(of("breaker"), []);
      });

      it("leaves a model that hangs after one attempt, so that the fallback answers by the deadline", async () => {
        const { ask, provider } = await setUp([noAnswer, answer()], {
          fallback: true,
          timeout: { attemptMs: 700 },
        });
        const { mark } = await ask({ deadline: Date.now() + 20_000 });
        assert.deepEqual([mark.status, provider.requests.length], ["fallback", 2]);
      });

      it("gives the provider's error where the degraded text could not answer the request", async () => {
        const { ask, of } = await setUp([down], { degrade: () => "Sorry" });
        const tools = { look: sdk.tool({ inputSchema: z.object({}) }) };
        const output = sdk.Output.object({ schema: z.object({}) });
        for (const more of [
          { tools, toolChoice: "required" },
          { [major === "5" ? "experimental_output" : "output"]: output },
        ])
          await assert.rejects(ask({}, more), { statusCode: 401 });
        assert.deepEqual(
          of("run").map(({ status }) => status),
          ["failed", "failed"],
        );
      });

      it("neither caches nor hides the degraded answer of a middleware inside it", async () => {
        const { model: inner } = await setUp([down], { degrade: () => "Sorry" });
        const store = new Map();
        const model = sdk.wrapLanguageModel({
          model: inner,
          middleware: policyMiddleware(quick(), { cache: { store } }),
        });
        const { mark } = await askWith(sdk, route, {
          model,
          prompt: "hi",
          providerOptions: { recourse: { cacheKey: "k" } },
        });
        assert.deepEqual([mark, store.size], [{ status: "degraded" }, 0]);
      });

      it("passes over another vendor when the conversation is stored at the first", async () => {
        const [first, other] = [await provide([down]), await provide([answer()])];
        const middleware = policyMiddleware(quick(), {
          fallbackModels: [modelAt(other.url, "far"), modelAt(first.url, "near")],
        });
        const model = sdk.wrapLanguageModel({ model: modelAt(first.url), middleware });
        const providerOptions = { openai: { previousResponseId: "resp_1" } };
        await assert.rejects(askWith(sdk, route, { model, prompt: "And then?", providerOptions }));
        assert.deepEqual([first.requests.length, other.requests.length], [2, 0]);
      });

      it("refuses a duration as the deadline, and a misspelt setting, before anything is sent", async () => {
        const { ask, provider } = await setUp([answer()], { degrade: () => "Sorry" });
        await assert.rejects(ask({ deadline: 30_000 }), /deadline must be a time, such as/);
        await assert.rejects(ask({ cachekey: "k" }), /providerOptions\.recourse\.cachekey is not an option/);
        assert.equal(provider.requests.length, 0);
      });

      it("falls back from an empty answer that it is told to reject", async () => {
        const { ask } = await setUp([answer(""), answer("better")], {
          fallback: true,
          reject: ["incomplete_output"],
        });
        assert.equal((await ask()).text, "better");
      });

      it("validates the text, though not that of a step that calls a tool", async () => {
        const store = new Map();
        const replies = [
          (asked) => toolCall(asked, "look", {}),
          () => answer('{"n":"one"}'),
          () => answer('{"n":1}'),
        ];
        const { ask, of } = await setUp((asked) => replies.shift()(asked), {
          validate: z.object({ n: z.number() }),
          cache: { store },
        });
        const tools = { look: sdk.tool({ inputSchema: z.object({}), execute: async () => "seen" }) };
        const got = await ask({ cacheKey: "k" }, { tools, stopWhen: sdk.stepCountIs(2) }).then(
          ({ text }) => text,
          ({ code }) => code,
        );
        // A stream's text has gone to the reader by the time that it can be judged.
        assert.deepEqual(
          [got, of("attempt").map(({ status }) => status), store.size],
          route === "streamText"
            ? ["INVALID_OUTPUT", ["success", "failed"], 0]
            : ['{"n":1}', ["success", "failed", "success"], 1],
        );
      });

      it("logs a request's name, tags and target, and keeps its settings from the provider", async () => {
        const { ask, of, model, provider } = await setUp([answer()], { name: "chat", target: "shared" });
        await ask();
        await ask({ name: "title", tags: { plan: "pro", turn: 2 }, target: "tenant-1" });
        assert.deepEqual(
          of("run").map(({ name, tags, target }) => [name, tags, target]),
          [
            ["chat", undefined, "shared"],
            ["title", { plan: "pro", turn: 2 }, "tenant-1"],
          ],
        );
        const seen = [];
        const spy = { transformParams: async ({ params }) => (seen.push(params.providerOptions), params) };
        const middleware = [policyMiddleware(quick()), spy];
        const providerOptions = { recourse: { cacheKey: "k" }, openai: { user: "u" } };
        await askWith(sdk, route, {
          model: sdk.wrapLanguageModel({ model, middleware }),
          prompt: "hi",
          providerOptions,
        });
        assert.deepEqual([seen, provider.requests.length], [[{ openai: { user: "u" } }], 3]);
      });

      it("retries a failure in the finish reason, and takes any other new reason for none", async () => {
        const stopsFor = (reason, text) => answer(text, { edit: ['"stop"', `"${reason}"`] });
        const { ask } = await setUp([stopsFor("network_error", ""), stopsFor("eos_token", "whole")]);
        assert.equal((await ask()).text, "whole");
      });

      it("does not wait for the credentials of a fallback that is not needed", async () => {
        const { url } = await provide([answer()]);
        const fallback = modelAt(url, "backup");
        fallback.config.headers = never;
        const middleware = policyMiddleware(quick(), { fallbackModels: [fallback] });
        const model = sdk.wrapLanguageModel({ model: modelAt(url), middleware });
        assert.equal((await askWith(sdk, route, { model, prompt: "hi" })).text, "hello");
      }).timeout(5000);

      if (route === "generateText") return;

      it("reads on past an event that the provider package does not know, as the AI SDK does", async () => {
        for (const at of [0, 2]) {
          const chunks = (all) => all.toSpliced(at, 0, 'data: {"type":"ping"}\n\n');
          const { model, provider } = await setUp([answer("one two", { chunks })]);
          const errors = [];
          const onError = ({ error }) => errors.push(error.name);
          const text = await sdk.streamText({ model, prompt: "hi", onError }).text;
          assert.deepEqual(
            [text, errors, provider.requests.length],
            ["one two", ["AI_TypeValidationError"], 1],
          );
        }
      });

      it("never caches a stream that has token counts but no finish reason", async () => {
        const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
        const chunks = (all) => all.slice(0, 2).map((chunk) => ({ ...chunk, usage }));
        const store = new Map();
        const { ask, of } = await setUp([answer("one two", { chunks })], { cache: { store } });
        await ask({ cacheKey: "k" }).catch(() => {});
        assert.deepEqual([store.size, Boolean(of("attempt")[0].kind)], [0, true]);
      });

      it("takes a stream with no finish reason for whole if it ends in its token counts, or if told to", async () => {
        const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
        const endingIn = (...tail) => answer("one two", { chunks: (all) => [...all.slice(0, 3), ...tail] });
        const { ask, of } = await setUp([endingIn({ choices: [], usage }), endingIn()]);
        assert.deepEqual([(await ask()).text, of("attempt")[0].kind], ["one two", undefined]);
        await assert.rejects(ask(), /requireFinishMarker: false/);
        const middleware = policyMiddleware(quick({ requireFinishMarker: false }));
        const model = sdk.wrapLanguageModel({
          model: modelAt((await provide([endingIn()])).url),
          middleware,
        });
        assert.equal((await askWith(sdk, "streamText", { model, prompt: "hi" })).text, "one two");
      });

      it("takes maxAttempts", async () => {
        const { ask, of } = await setUp([failure(503)], { maxAttempts: 5 });
        await assert.rejects(ask());
        assert.equal(of("attempt").length, 5);
      });

      it("takes hedgeAfterMs", async () => {
        const script = [answer("late", { delayMs: 8000 }), answer("soon")];
        const { ask } = await setUp(script, { fallback: true, hedgeAfterMs: 300 });
        const { text, mark } = await ask();
        assert.deepEqual([text, mark.status], ["soon", "fallback"]);
      });

      it("does not hold a slow validate to firstChunkMs", async () => {
        const validate = () => new Promise((resolve) => setTimeout(resolve, 900, true));
        const { ask } = await setUp([answer()], { validate, timeout: { firstChunkMs: 700 } });
        assert.equal((await ask()).text, "hello");
      });

      it("reads to the end ahead of a slow reader, and adds no raw parts", async () => {
        const { model, of } = await setUp([answer("word ".repeat(100))]);
        const { stream } = await model.doStream({
          prompt: [{ role: "user", content: [{ type: "text", text: "hi" }] }],
        });
        await until("the end of the run", () => of("run").length);
        assert.ok((await drain(stream)).chunks.every(({ type }) => type !== "raw"));
      });

      it("knows a stream that is cut, before content and after it", async () => {
        const first = (count) => answer("one two", { chunks: (all) => all.slice(0, count) });
        const { ask, of } = await setUp([first(1), first(2)]);
        await assert.rejects(ask(), { code: "STREAM_INTERRUPTED" });
        assert.deepEqual(
          of("attempt").map(({ kind, reason }) => `${kind} ${reason}`),
          ["network retry", "network interrupted"],
        );
      });

      it("marks the text that useChat gets, unless the wrapped model gave it or it is empty", async () => {
        const replies = [
          () => answer(),
          () => down,
          () => answer("one two"),
          () => down,
          () => down,
          () => down,
          (asked) => toolCall(asked, "look", {}),
        ];
        const { model } = await setUp((asked) => replies.shift()(asked), {
          fallback: true,
          degrade: () => "Sorry",
        });
        const tools = { look: sdk.tool({ inputSchema: z.object({}) }) };
        const seen = [];
        for (let count = 0; count < 4; count++) {
          const stream = sdk.streamText({ model, prompt: "hi", maxRetries: 0, tools }).toUIMessageStream();
          const { parts } = (await drain(sdk.readUIMessageStream({ stream }))).chunks.at(-1);
          const { text = "", providerMetadata } = parts.find(({ type }) => type === "text") ?? {};
          seen.push([text, providerMetadata?.recourse?.status]);
        }
        assert.deepEqual(seen, [
          ["hello", undefined],
          ["one two", "fallback"],
          ["Sorry", "degraded"],
          ["", undefined],
        ]);
      });
    });
  }
}

for (const [major, { sdk, claudeAt, openaiAt }] of Object.entries(MAJORS)) {
  const DIALECTS = {
    Anthropic: [claudeAt, { type: "error", error: { type: "overloaded_error", message: "Busy" } }],
    Responses: [
      (url) => openaiAt(url).responses("m"),
      {
        type: "error",
        sequence_number: 2,
        error: { type: "server_error", code: "server_error", message: "No.", param: null },
      },
    ],
  };
  for (const [name, [modelAt, errorEvent]] of Object.entries(DIALECTS)) {
    describe(`policyMiddleware on a stream of ${name}, with AI SDK ${major}`, () => {
      const provide = useProviders();
      const opensAnd = (...tail) => answer("one", { chunks: (all) => [...all.slice(0, 2), ...tail] });

      it("retries an error and a cut before content, and knows an empty answer", async () => {
        const provider = await provide([opensAnd(errorEvent), opensAnd(), answer("")]);
        const records = [];
        const middleware = policyMiddleware(quick({ onEvent: (record) => records.push(record) }));
        const model = sdk.wrapLanguageModel({ model: modelAt(provider.url), middleware });
        await askWith(sdk, "streamText", { model, prompt: "hi" });
        assert.deepEqual(
          records.filter(({ type }) => type === "attempt").map(({ kind }) => kind),
          [name === "Anthropic" ? "overloaded" : "server", "network", "incomplete_output"],
        );
      });
    });
  }
}

for (const major of [6, 7]) {
  describe(`policyMiddleware on other models of AI SDK ${major}`, () => {
    const provide = useProviders();
    const { sdk, openaiAt } = MAJORS[major];

    it("retries an embedding, and falls back only to an embedding model", async () => {
      const provider = await provide([failure(503), answer(), failure(401), failure(401), answer()]);
      const openai = openaiAt(provider.url);
      const embed = (fallbackModels) => {
        const middleware = policyMiddleware(quick(), { fallbackModels, degrade: () => "Sorry" });
        const model = sdk.wrapEmbeddingModel({ model: openai.embedding("e"), middleware });
        return sdk.embedMany({ model, values: ["a", "b", "c"], maxRetries: 0 });
      };
      assert.equal((await embed([openai.chat("m")])).embeddings.length, 3);
      await assert.rejects(embed([openai.chat("m")]), { statusCode: 401 });
      const small = Object.assign(openai.embedding("small"), { maxEmbeddingsPerCall: 2 });
      const { embeddings, providerMetadata } = await embed([openai.chat("m"), small]);
      assert.deepEqual(
        [
          embeddings.length,
          providerMetadata.recourse.model,
          provider.requests.slice(-2).map(({ json }) => json.input),
        ],
        [3, "small", [["a", "b"], ["c"]]],
      );
    });

    it("asks an image fallback for no more at a time than it can make", async () => {
      const provider = await provide([failure(401), answer()]);
      const openai = openaiAt(provider.url);
      const middleware = policyMiddleware(quick(), { fallbackModels: [openai.image("dall-e-3")] });
      const model = sdk.wrapImageModel({ model: openai.image("dall-e-2"), middleware });
      const { images } = await sdk.generateImage({ model, prompt: "a cat", n: 2, maxRetries: 0 });
      assert.deepEqual([images.length, provider.requests.map(({ json }) => json.n)], [2, [2, 1, 1]]);
    });

    it("retries an image, and falls back only to an image model", async () => {
      const provider = await provide([failure(503), failure(401), answer()]);
      const openai = openaiAt(provider.url);
      const middleware = policyMiddleware(quick(), {
        fallbackModels: [openai.chat("m"), openai.image("spare")],
      });
      const model = sdk.wrapImageModel({ model: openai.image("i"), middleware });
      const { image } = await sdk.generateImage({ model, prompt: "a cat", maxRetries: 0 });
      assert.deepEqual(
        [image.base64, provider.requests.map(({ json }) => json.model)],
        ["aW1hZ2U=", ["i", "i", "spare"]],
      );
    });
  });
}

describe("the AI SDK's own time limits, over policyMiddleware", () => {
  const provide = useProviders();
  const { sdk, claudeAt, modelAt } = MAJORS[7];
  const stallsAfter = (count) => answer("one two", { chunks: (all) => all.slice(0, count), ending: "hang" });

  for (const [limit, reply] of [
    ["firstChunkMs", stallsAfter(1)],
    ["chunkMs", stallsAfter(3)],
    ["stepMs", stallsAfter(1)],
  ]) {
    it(`${limit} ends a stream that stalls`, async () => {
      const { url, requests } = await provide([reply]);
      const model = sdk.wrapLanguageModel({ model: claudeAt(url), middleware: policyMiddleware(quick()) });
      const result = sdk.streamText({ model, prompt: "hi", timeout: { [limit]: 500 }, onError() {} });
      await result.consumeStream({ onError() {} });
      assert.equal(await requests[0].wasCancelled, true);
    });
  }

  it("send later calls to the fallback, once they have ended three hangs", async () => {
    const { url } = await provide(({ json }) => (json.model === "m" ? noAnswer : answer("backup")));
    const middleware = policyMiddleware(quick(), { fallbackModels: [modelAt(url, "other")] });
    const model = sdk.wrapLanguageModel({ model: modelAt(url), middleware });
    const ask = (stepMs) => askWith(sdk, "generateText", { model, prompt: "hi", timeout: { stepMs } });
    for (let count = 0; count < 3; count++) await assert.rejects(ask(300));
    assert.equal((await ask(10_000)).text, "backup");
  });
});
