import { createOpenAI } from "@ai-sdk/openai";
import { GoogleGenAI } from "@google/genai";
import { generateText, wrapLanguageModel } from "ai";
import assert from "node:assert/strict";
import http from "node:http";
import OpenAI from "openai";
import OpenAI4 from "openai-v4";
import OpenAI6 from "../../node_modules/openai/index.mjs";
import { policyMiddleware } from "../../runtime/adapters/ai-sdk.js";
import { policy, protectedFetch } from "../../runtime/index.js";
import { anthropicAt, apiKey, openaiAt, request } from "../support/clients.js";
import { answer, failure, noAnswer } from "../support/fake-provider.js";
import { drain, many, quick, useProviders } from "../support/policies.js";

const SDKS = {
  "openai 7": (url, options) => openaiAt(url, options).chat.completions.create(request),
  "openai 6": (url, options) =>
    new OpenAI6({ baseURL: url, apiKey, ...options }).chat.completions.create(request),
  anthropic: (url, options) => anthropicAt(url, options).messages.create({ ...request, max_tokens: 9 }),
};
const endingOf = (pending) =>
  pending.then(
    () => "ok",
    (error) => error.status ?? error.constructor.name,
  );
const hinted = (ms) => failure(429, { headers: { "retry-after-ms": String(ms) } });

describe("protectedFetch under an SDK whose retries are on", () => {
  const provide = useProviders();
  const short = { timeout: 1000 };
  /** The replies, the client's options, and how the call ends after how many requests. */
  const CASES = {
    "a lasting 503": [[failure(503)], {}, "503 after 3"],
    "a lasting broken connection": [[{ drops: true }], {}, "APIConnectionError after 3"],
    "a used-up quota": [[failure(429, { code: "insufficient_quota" })], {}, "429 after 1"],
    "a hang, then an answer": [[noAnswer, answer()], short, "ok after 2"],
    "a lasting hang": [[noAnswer], short, "APIConnectionTimeoutError after 3"],
    "a hang, then 503s": [[noAnswer, failure(503)], short, "503 after 3"],
    "a hint beyond the timeout": [[hinted(2500), answer()], short, "ok after 2"],
    "two such hints": [[hinted(2100), hinted(2100), answer()], short, "ok after 3"],
    "slow failures, which leave the answer too little of one timeout": [
      [failure(503, { delayMs: 1200 }), answer("a", { delayMs: 1200 })],
      { timeout: 2000 },
      "ok after 3",
    ],
  };

  /** Plays all cases side by side, since the SDKs wait in real time. */
  async function endings(wrap, titles) {
    const plays = Object.entries(SDKS).flatMap(([sdk, call]) =>
      titles.map(async (title) => {
        const [replies, options, expected] = CASES[title];
        const { url, requests } = await provide(replies);
        const llm = quick();
        const ending = await endingOf(
          wrap(llm, () => call(url, { maxRetries: 2, fetch: protectedFetch(llm), ...options })),
        );
        return [`${ending} after ${requests.length}`, expected].map((text) => `${sdk}, ${title}: ${text}`);
      }),
    );
    const results = await Promise.all(plays);
    assert.deepEqual(
      results.map(([got]) => got),
      results.map(([, expected]) => expected),
    );
  }

  it("does not multiply attempts, and leaves the client's timeout to each", () =>
    endings((_llm, call) => call(), Object.keys(CASES)));

  it("does not multiply those of a run round it", () =>
    endings(
      (llm, call) => llm.run(call),
      ["a lasting 503", "a lasting broken connection", "a hang, then 503s", "a lasting hang"],
    ));

  it("does not wait for the place or the turn that a run round it has taken", async () => {
    const { url } = await provide([answer()]);
    const llm = quick({ maxConcurrent: 1, rateLimit: { requestsPerMinute: 2 }, timeout: { waitMs: 500 } });
    const fetch = protectedFetch(llm);
    const client = openaiAt(url, { fetch });
    await llm.run(() => client.chat.completions.create(request), { target: [client, "m"] });
    const model = createOpenAI({ baseURL: `${url}/v1`, apiKey, fetch }).chat("m");
    await generateText({
      model: wrapLanguageModel({ model, middleware: policyMiddleware(llm) }),
      prompt: "hi",
      maxRetries: 0,
    });
    assert.equal(llm.stats().outcomes.success, 4);
  });

  it("does not count a request that its timeout made come before the hint was over", async () => {
    const { url } = await provide([hinted(2100), hinted(100), failure(503), answer()]);
    await SDKS["openai 7"](url, { ...short, maxRetries: 2, fetch: protectedFetch(quick()) });
  });

  it("does not multiply the attempts of a stream round it", async () => {
    const broken = [
      answer("a", { chunks: (all) => [all[0], { error: { message: "Busy", type: "overloaded_error" } }] }),
      answer("a", { chunks: (all) => all.slice(0, 1), ending: "reset" }),
      answer("a", { chunks: (all) => all.slice(0, 1), ending: "hang" }),
    ];
    for (const reply of broken) {
      const { url, requests } = await provide([reply]);
      const llm = quick();
      const client = openaiAt(url, {
        maxRetries: 2,
        fetch: protectedFetch(llm, { timeout: { firstChunkMs: 500 } }),
      });
      const { error } = await drain(
        llm.stream(() => client.chat.completions.create({ ...request, stream: true })),
      );
      assert.deepEqual([Boolean(error), requests.length], [true, 3]);
    }
  });

  it("keeps identical requests apart", async () => {
    const { url, requests } = await provide([{ drops: true }]);
    const client = openaiAt(url, { maxRetries: 2, fetch: protectedFetch(quick()) });
    await Promise.allSettled(many(5, () => client.chat.completions.create(request)));
    assert.equal(requests.length, 15);
  });

  it("lets Anthropic's client renew its token", async () => {
    const { url, requests } = await provide(({ headers }) =>
      headers.authorization === "Bearer 1" ? failure(401) : answer(),
    );
    let tokens = 0;
    const credentials = async () => ({ token: String(++tokens), expiresAt: Date.now() / 1000 + 3600 });
    await SDKS.anthropic(url, { apiKey: null, credentials, maxRetries: 2, fetch: protectedFetch(quick()) });
    assert.equal(requests.length, 2);
  });

  for (const [code, status, message, options] of [
    ["TIMEOUT", 504, /attemptMs/, { timeout: { attemptMs: 50 }, breaker: false }],
    [
      "CIRCUIT_OPEN",
      503,
      /breaker is open/,
      { timeout: { attemptMs: 50 }, breaker: { threshold: 1, resetAfterMs: 60_000 } },
    ],
  ]) {
    it(`gives the SDK an error that says ${code}`, async () => {
      const { url } = await provide([noAnswer]);
      const llm = quick(options);
      const ask = () =>
        SDKS["openai 7"](url, { maxRetries: 2, fetch: protectedFetch(llm) }).catch((error) => error);
      await ask();
      const error = await ask();
      assert.deepEqual(
        [error instanceof OpenAI.APIError, error.status, error.code, llm.stats().runs],
        [true, status, code, 2],
      );
      assert.match(error.message, message);
    });
  }
});

describe("protectedFetch, while it holds a stream's events back", () => {
  let server;
  afterEach(() => server.close().closeAllConnections());

  /** An answer that begins after a second of `filler`. */
  async function thinking(filler) {
    server = http.createServer(async (_request, response) => {
      const send = (type, data) =>
        response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
      response.writeHead(200, { "content-type": "text/event-stream" });
      send("message_start", { message: { type: "message", role: "assistant", content: [], usage: {} } });
      send("content_block_start", { index: 0, content_block: { type: "text", text: "" } });
      for (let count = 0; count < 30; count++) {
        await new Promise((resolve) => setTimeout(resolve, 50));
        send(...filler);
      }
      send("content_block_delta", { index: 0, delta: { type: "text_delta", text: "done" } });
      send("content_block_stop", { index: 0 });
      send("message_delta", { delta: { stop_reason: "end_turn" }, usage: { output_tokens: 1 } });
      send("message_stop");
      response.end();
    });
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    return `http://127.0.0.1:${server.address().port}`;
  }

  for (const filler of [
    ["ping"],
    ["content_block_delta", { index: 0, delta: { type: "text_delta", text: "" } }],
  ]) {
    it(`does not set off Anthropic's streamIdleTimeout during ${filler[0]} events`, async () => {
      const client = anthropicAt(await thinking(filler), {
        streamIdleTimeout: 1000,
        fetch: protectedFetch(policy()),
      });
      const { content } = await client.messages.stream({ ...request, max_tokens: 9 }).finalMessage();
      assert.equal(content[0].text, "done");
    });
  }

  it("passes keep-alives on as they come, and each only once", async () => {
    const response = await protectedFetch(policy())(await thinking(["ping"]), {
      method: "POST",
      body: '{"stream":true}',
    });
    const text = await response.text();
    assert.deepEqual([text.startsWith("event: ping"), text.match(/event: ping/g).length], [true, 30]);
  });
});

describe("Node's own limit on the wait for headers", () => {
  const provide = useProviders();
  const DISPATCHER = Symbol.for("undici.globalDispatcher.1");
  let usual;
  // The first use of `Response` loads undici, which makes the usual dispatcher.
  before(() => void (new Response(), (usual = globalThis[DISPATCHER])));
  beforeEach(() => void (globalThis[DISPATCHER] = new usual.constructor({ headersTimeout: 100 })));
  afterEach(() => void (globalThis[DISPATCHER] = usual));

  it("gives way to an attemptMs that is set, and to SDKs that have no such limit, and holds otherwise", async () => {
    const { url } = await provide([answer("slow", { delayMs: 2500 })]);
    const fetchUnder = (timeout) => protectedFetch(policy({ maxAttempts: 1, timeout }));
    const google = new GoogleGenAI({ apiKey, httpOptions: { baseUrl: url, fetch: fetchUnder() } });
    const calls = [
      SDKS["openai 7"](url, { fetch: fetchUnder({ attemptMs: 20_000 }) }),
      google.models.generateContent({ model: "m", contents: "hi" }),
      google.interactions.create({ model: "m", input: "hi" }, { maxRetries: 0 }),
      new OpenAI4({ apiKey, baseURL: url, fetch: fetchUnder() }).embeddings.create({
        model: "m",
        input: "hi",
      }),
      SDKS["openai 7"](url, { fetch: fetchUnder() }),
    ];
    assert.deepEqual(await Promise.all(calls.map(endingOf)), [
      "ok",
      "ok",
      "ok",
      "ok",
      "APIConnectionTimeoutError",
    ]);
  });
});
