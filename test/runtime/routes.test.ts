// Every route by every failure. Each cell says what the caller gets, how many requests were sent, and what the log holds.
import { generateText, Output, streamText, wrapLanguageModel } from "ai";
import assert from "node:assert/strict";
import { z } from "zod";
import { policyMiddleware } from "../../runtime/adapters/ai-sdk.js";
import { protectedFetch } from "../../runtime/index.js";
import { aiModelAt, openaiAt, PROMPT, request } from "../support/clients.js";
import { answer, failure, noAnswer } from "../support/fake-provider.js";
import { quick, useProviders } from "../support/policies.js";
import { until } from "../support/until.js";

const streaming = { ...request, stream: true };
const through = (url, llm) => openaiAt(url, { fetch: protectedFetch(llm) }).chat.completions;

function aiSettings({ url, llm, signal, asksForJson }) {
  return {
    model: wrapLanguageModel({ model: aiModelAt(url), middleware: policyMiddleware(llm) }),
    prompt: PROMPT,
    maxRetries: 0,
    abortSignal: signal,
    output: asksForJson ? Output.object({ schema: z.object({}) }) : undefined,
  };
}

async function sayAll(chunks, say) {
  for await (const chunk of chunks) say(chunk.choices[0]?.delta.content ?? "");
}

/** Each asks once, and passes the text that reaches it to `say`. */
const ROUTES = {
  async run({ url, llm, signal, say }) {
    const call = (context) => openaiAt(url).chat.completions.create(request, { signal: context.signal });
    const completion = await llm.run(call, { signal });
    say(completion.choices?.[0].message.content ?? "an error body");
  },
  async fetch({ url, llm, signal, say }) {
    const completion = await through(url, llm).create(request, { signal });
    say(completion.choices?.[0].message.content ?? "an error body");
  },
  async generate(setup) {
    setup.say((await generateText(aiSettings(setup))).text);
  },
  stream({ url, llm, signal, say }) {
    const call = (context) => openaiAt(url).chat.completions.create(streaming, { signal: context.signal });
    return sayAll(llm.stream(call, { signal }), say);
  },
  async "fetch, streamed"({ url, llm, signal, say }) {
    await sayAll(await through(url, llm).create(streaming, { signal }), say);
  },
  async "middleware, streamed"(setup) {
    const result = streamText({ ...aiSettings(setup), onError() {} });
    for await (const part of result.fullStream) {
      if (part.type === "text-delta") setup.say(part.text);
      if (part.type === "error") throw part.error;
    }
    if (setup.asksForJson) await result.output;
  },
};
const WHOLE = ["run", "fetch", "generate"];
const STREAMED = ["stream", "fetch, streamed", "middleware, streamed"];

const good = answer("one two");
const BUSY = { error: { message: "Overloaded", type: "overloaded_error" } };
/** The opening chunk, so many words, and then `tail`. */
const cut = (words, tail = [], more = {}) =>
  answer("one two", { chunks: (all) => [...all.slice(0, 1 + words), ...tail], ...more });
const halfBody = { body: '{"choices": [{"mess' };
const networkError = { edit: ['"stop"', '"network_error"'] };

const all = (cell) => Object.fromEntries([...WHOLE, ...STREAMED].map((route) => [route, cell]));
const each = (routes, cell) => Object.fromEntries(routes.map((route) => [route, cell]));
const recovers = (kind) => ["one two", 2, `failed ${kind}, success → success`];
const thrice = (kind) => `failed ${kind}, failed ${kind}, failed ${kind} → failed`;

/** The provider's replies, whose last repeats, and for each route: the caller's view, the requests and the log. */
const TABLE = {
  "a 429": { replies: [failure(429), good], cells: all(recovers("rate_limit")) },
  "a 503": { replies: [failure(503), good], cells: all(recovers("overloaded")) },
  "503s throughout": {
    replies: [failure(503)],
    cells: {
      ...all(["!InternalServerError", 3, thrice("overloaded")]),
      ...each(["generate", "middleware, streamed"], ["!APICallError", 3, thrice("overloaded")]),
    },
  },
  "a hang": { replies: [noAnswer, good], timeout: { attemptMs: 1000 }, cells: all(recovers("timeout")) },
  "a hang after the headers": {
    replies: [cut(0, [], { ending: "hang" }), good],
    timeout: { firstChunkMs: 1000 },
    cells: each(STREAMED, recovers("timeout")),
  },
  "a hang after content": {
    replies: [cut(1, [], { ending: "hang" }), good],
    timeout: { idleMs: 300 },
    cells: each(STREAMED, ["one!STREAM_INTERRUPTED", 1, "failed timeout → failed"]),
  },
  "a body that is cut": {
    replies: [{ ...halfBody, ending: "reset" }, good],
    cells: each(WHOLE, recovers("network")),
  },
  "a stream cut before content": { replies: [cut(0), good], cells: each(STREAMED, recovers("network")) },
  "a stream cut after content": {
    replies: [cut(1), good],
    cells: each(STREAMED, ["one!STREAM_INTERRUPTED", 1, "failed network → failed"]),
  },
  "a stream reset after content": {
    replies: [cut(1, [], { ending: "reset", gapMs: 50 }), good],
    cells: {
      ...each(STREAMED, ["one!STREAM_INTERRUPTED", 1, "failed network → failed"]),
      "fetch, streamed": ["one!TypeError", 1, "failed network → failed"],
    },
  },
  "an error in a 200": {
    replies: [{ body: BUSY }, good],
    cells: each([...WHOLE, "fetch, streamed"], recovers("overloaded")),
  },
  "errors in a 200 throughout": {
    replies: [{ body: BUSY }],
    cells: {
      ...each(WHOLE, ["an error body", 3, thrice("overloaded")]),
      generate: ["!APICallError", 3, thrice("overloaded")],
    },
  },
  "an error event before content": {
    replies: [cut(0, [BUSY]), good],
    cells: each(STREAMED, recovers("overloaded")),
  },
  "error events before content throughout": {
    replies: [cut(0, [BUSY])],
    cells: {
      ...each(STREAMED, ["!APIError", 3, thrice("overloaded")]),
      "middleware, streamed": ["!APICallError", 3, thrice("overloaded")],
    },
  },
  "an error event after content": {
    replies: [cut(1, [BUSY]), good],
    cells: {
      ...each(STREAMED, ["one!STREAM_INTERRUPTED", 1, "failed overloaded → failed"]),
      "fetch, streamed": ["one!APIError", 1, "failed overloaded → failed"],
    },
  },
  "a finish reason that reports a failure": {
    replies: [answer("one", networkError), good],
    cells: {
      ...each(WHOLE, recovers("server")),
      ...each(STREAMED, ["one!STREAM_INTERRUPTED", 1, "failed server → failed"]),
    },
  },
  "that finish reason before content": {
    replies: [answer("", networkError), good],
    cells: all(recovers("server")),
  },
  "an empty answer": {
    replies: [answer(""), good],
    cells: all(["", 1, "success incomplete_output → success"]),
  },
  "a malformed body": {
    replies: [halfBody, good],
    cells: {
      ...each(WHOLE, ["!SyntaxError", 1, "failed format → failed"]),
      generate: ["!APICallError", 1, "failed format → failed"],
    },
  },
  "a malformed event": {
    replies: [cut(1, ['data: {"choices": [\n\n']), good],
    cells: {
      ...each(STREAMED, ["one!STREAM_INTERRUPTED", 1, "failed format → failed"]),
      "fetch, streamed": ["one!SyntaxError", 1, "failed format → failed"],
    },
  },
  "text where JSON was asked for": {
    replies: [answer("oops"), good],
    asksForJson: true,
    cells: {
      generate: ["!NoObjectGeneratedError", 1, "success format → success"],
      "middleware, streamed": ["oops!NoObjectGeneratedError", 1, "success format → success"],
    },
  },
  "a cancel before content": {
    replies: [noAnswer],
    cancelsAt: "request",
    cells: {
      ...all(["!APIUserAbortError", 1, "aborted aborted → aborted"]),
      generate: ["!AbortError", 1, "aborted aborted → aborted"],
      // The AI SDK ends a cancelled stream quietly.
      "middleware, streamed": ["", 1, "aborted aborted → aborted"],
    },
  },
  "a cancel after content": {
    replies: [cut(1, [], { ending: "hang" })],
    cancelsAt: "content",
    cells: {
      // So does openai.
      ...each(STREAMED, ["one", 1, "aborted aborted → aborted"]),
      stream: ["one!AbortError", 1, "aborted aborted → aborted"],
    },
  },
};

function nameOf(error) {
  if (error.name === "RecourseError") return error.code;
  return error instanceof DOMException ? error.name : error.constructor.name.replace(/^_/, "");
}

function summaryOf(records) {
  const attempts = records.filter(({ type }) => type === "attempt");
  const { status } = records.find(({ type }) => type === "run");
  return `${attempts.map(({ status, kind = "" }) => `${status} ${kind}`.trim()).join(", ")} → ${status}`;
}

for (const [title, { replies, cells, timeout, asksForJson, cancelsAt }] of Object.entries(TABLE)) {
  describe(`the routes, on ${title}`, () => {
    const provide = useProviders();

    for (const [route, expected] of Object.entries(cells)) {
      it(route, async () => {
        const provider = await provide(replies);
        const records = [];
        const llm = quick({ timeout, maxConcurrent: 1, onEvent: (record) => records.push(record) });
        const controller = new AbortController();
        if (cancelsAt === "request")
          void until("the request", () => provider.requests.length).then(() => controller.abort());

        let got = "";
        const say = (text) => {
          got += text;
          if (got && cancelsAt === "content") controller.abort();
        };
        const asked = ROUTES[route]({ url: provider.url, llm, signal: controller.signal, say, asksForJson });
        await asked.catch((error) => (got += `!${nameOf(error)}`));
        await until("the run's record", () => records.some(({ type }) => type === "run"));

        assert.deepEqual([got, provider.requests.length, summaryOf(records)], expected);
        assert.equal(new Set(provider.requests.map(({ text }) => text)).size, 1, "each request is the same");
        assert.doesNotMatch(JSON.stringify(records), /private prompt|one two|oops|sk-fake/);
        // No request is left open.
        await Promise.all(provider.requests.map(({ wasCancelled }) => wasCancelled));
      });
    }
  });
}

describe("the routes of a stream", () => {
  const provide = useProviders();

  for (const route of STREAMED) {
    async function askFourTimes(replies) {
      const provider = await provide(replies);
      const records = [];
      const llm = quick({
        breaker: { threshold: 3, resetAfterMs: 60_000 },
        onEvent: (record) => records.push(record),
      });
      for (let count = 0; count < 4; count++)
        await ROUTES[route]({ url: provider.url, llm, say() {} }).catch(() => {});
      return {
        requests: provider.requests.length,
        records,
        isOpen: records.some(({ state }) => state === "open"),
      };
    }

    it(`${route}: streams that are cut after content open the breaker`, async () => {
      const { isOpen, requests } = await askFourTimes([cut(1)]);
      assert.deepEqual([isOpen, requests], [true, 3]);
    });

    for (const words of [0, 1]) {
      it(`${route}: an unknown code ${words ? "after" : "before"} content does not`, async () => {
        const { isOpen, records } = await askFourTimes([
          cut(words, [{ error: { code: "brand_new", message: "No." } }]),
        ]);
        assert.deepEqual([isOpen, records.at(-1).status, records.at(-1).kind], [false, "failed", "unknown"]);
      });
    }

    it(`${route}: logs the request id, the tokens and the time to the end`, async () => {
      const usage = { choices: [], model: "fake", usage: { prompt_tokens: 7, completion_tokens: 3 } };
      const provider = await provide([
        answer("one two", { gapMs: 40, chunks: (whole) => whole.toSpliced(-1, 0, usage) }),
      ]);
      const records = [];
      await ROUTES[route]({
        url: provider.url,
        llm: quick({ onEvent: (record) => records.push(record) }),
        say() {},
      });
      const { requestId, inputTokens, outputTokens, startedAt, durationMs } = records[1];
      assert.deepEqual([requestId, inputTokens, outputTokens], ["req_fake", 7, 3]);
      assert.ok(startedAt + durationMs >= provider.requests[0].at + 4 * 40);
    });
  }
});
