import * as ai from "ai";
import { createOpenAI as createOpenAiV6 } from "ai-openai-v6";
import * as aiV6 from "ai-v6";
import assert from "node:assert/strict";
import OpenAI from "openai";
import { z } from "zod";
import { policyMiddleware } from "../../runtime/adapters/ai-sdk.js";
import { protectedFetch } from "../../runtime/index.js";
import { aiModelAt, anthropicAt, apiKey, openaiAt, request } from "../support/clients.js";
import { answerBody } from "../support/dialects.js";
import { answer, failure } from "../support/fake-provider.js";
import { scratchApp } from "../support/files.js";
import { drain, quick, useProviders } from "../support/policies.js";
import { runNode } from "../support/processes.js";

const benchesAtOnce = () => quick({ breaker: { threshold: 1, resetAfterMs: 60_000 } });

describe("protectedFetch", () => {
  const provide = useProviders();

  it("protects a client, which still throws its own error", async () => {
    const provider = await provide([failure(503), answer(), failure(503)]);
    const fetch = protectedFetch(quick());
    assert.equal(
      (await anthropicAt(provider.url, { fetch }).messages.create({ ...request, max_tokens: 9 })).content[0]
        .text,
      "hello",
    );
    await assert.rejects(
      openaiAt(provider.url, { fetch }).chat.completions.create(request),
      OpenAI.InternalServerError,
    );
    assert.equal(provider.requests.length, 5);
  });

  it("sends a Request's body with each attempt", async () => {
    const provider = await provide([failure(429), answer()]);
    await protectedFetch(quick())(
      new Request(provider.url, {
        method: "POST",
        body: '{"model":"m"}',
        headers: { "content-type": "application/json" },
      }),
    );
    assert.deepEqual(
      provider.requests.map(({ text }) => text),
      ['{"model":"m"}', '{"model":"m"}'],
    );
  });

  it("sends a body that cannot be replayed once", async () => {
    const provider = await provide([failure(503), answer()]);
    const response = await protectedFetch(quick({ maxAttempts: { overloaded: 4 } }))(provider.url, {
      method: "POST",
      body: new Blob(["once"]).stream(),
      duplex: "half",
    });
    assert.deepEqual([response.status, provider.requests.length], [503, 1]);
  });

  it("passes a streamed body through as it arrives, and lets the SDK cancel it", async () => {
    const provider = await provide([answer("one two", { chunks: (all) => all.slice(0, 2), ending: "hang" })]);
    for await (const chunk of await openaiAt(provider.url, {
      fetch: protectedFetch(quick()),
    }).chat.completions.create({ ...request, stream: true })) {
      if (chunk.choices[0].delta.content) break;
    }
    assert.equal(await provider.requests[0].wasCancelled, true);
  });

  it("keeps models and keys apart", async () => {
    const provider = await provide([failure(503), answer()]);
    const fetch = protectedFetch(benchesAtOnce());
    const ask = (model, key) =>
      openaiAt(provider.url, { fetch, apiKey: key })
        .chat.completions.create({ ...request, model })
        .then(
          () => "ok",
          (error) => error.status ?? error.cause.code,
        );
    assert.deepEqual(
      [await ask("m", "one"), await ask("m", "one"), await ask("m", "two"), await ask("n", "one")],
      [503, "CIRCUIT_OPEN", "ok", "ok"],
    );
  });

  it("returns a body that survives garbage collection", async () => {
    const provider = await provide([answer()]);
    const folder = scratchApp({
      "main.js": `import { policy, protectedFetch } from "llm-recourse";
        const response = await protectedFetch(policy())("${provider.url}");
        for (let round = 0; round < 3; round++) { gc(); await new Promise((resolve) => setTimeout(resolve, 20)); }
        console.log(await response.text());`,
    });
    assert.equal((await runNode(folder, "main.js", {}, ["--expose-gc"])).stdout, '{"text":"hello"}\n');
  });
});

const MAJORS = {
  7: [ai, aiModelAt],
  6: [aiV6, (url, id = "m", key = apiKey) => createOpenAiV6({ baseURL: `${url}/v1`, apiKey: key }).chat(id)],
};

for (const [major, [sdk, modelAt]] of Object.entries(MAJORS)) {
  describe(`policyMiddleware on AI SDK ${major}`, () => {
    const provide = useProviders();
    const settings = (model, llm = quick(), options) => ({
      model: sdk.wrapLanguageModel({ model, middleware: policyMiddleware(llm, options) }),
      prompt: "hi",
      maxRetries: 0,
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
