import assert from "node:assert/strict";
import OpenAI from "openai";
import { protectedFetch } from "../../runtime/index.js";
import { anthropicAt, openaiAt, request } from "../support/clients.js";
import { answer, failure } from "../support/fake-provider.js";
import { scratchApp } from "../support/files.js";
import { drain, quick, useProviders } from "../support/policies.js";
import { runNode } from "../support/processes.js";
import { until } from "../support/until.js";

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
          (error) => error.code ?? error.status,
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

describe("protectedFetch, on a streamed body", () => {
  const provide = useProviders();
  const BUSY = { error: { message: "Overloaded", type: "overloaded_error" } };
  const post = (json = {}) => ({ method: "POST", body: JSON.stringify({ stream: true, ...json }) });
  const first = (count, more) => answer("one two", { chunks: (all) => all.slice(0, count), ...more });

  async function setUp(replies, options, path = "/v1/chat/completions") {
    const provider = await provide(replies);
    const records = [];
    const llm = quick({ onEvent: (record) => records.push(record), ...options });
    const ended = () => until("the run", () => records.find(({ type }) => type === "run"));
    return { provider, url: provider.url + path, send: protectedFetch(llm), ended };
  }

  const PATHS = [
    "/v1/chat/completions",
    "/v1/responses",
    "/v1/messages",
    "/api/chat",
    "/v1beta/interactions",
    "/m:streamGenerateContent?alt=sse",
  ];
  for (const path of PATHS) {
    it(`gives the response that fetch gives, and knows a cut (${path})`, async () => {
      const whole = answer("één 😀 two");
      const { url, send, ended } = await setUp(
        [whole, whole, answer("a b c d", { chunks: (all) => all.slice(0, 3) })],
        {},
        path,
      );
      const view = async (response) => [
        response.status,
        response.url,
        response.headers.get("x-request-id"),
        await response.text(),
      ];
      assert.deepEqual(await view(await send(url, post())), await view(await fetch(url, post())));
      const { status, kind } = await ended();
      assert.deepEqual([status, kind], ["success", undefined]);
      await assert.rejects((await send(url, post())).text(), { code: "STREAM_INTERRUPTED" });
    });
  }

  it("reads events however they are split, with CRLF, a BOM or no last line end", async () => {
    const event = (choice) => `data: ${JSON.stringify({ choices: [choice] })}`;
    const text = `\uFEFF${event({ delta: { content: "é" } })}\r\n\r\n${event({ delta: {}, finish_reason: "length" })}`;
    const bytes = [...Buffer.from(text)].map((byte) => Uint8Array.of(byte));
    const records = [];
    const send = protectedFetch(quick({ onEvent: (record) => records.push(record) }), {
      fetch: async () =>
        new Response(ReadableStream.from(bytes), { headers: { "content-type": "text/event-stream" } }),
    });
    const body = await (await send("http://127.0.0.1:9/", post())).arrayBuffer();
    assert.deepEqual(
      [Buffer.from(body).toString(), records[1].status, records[1].kind],
      [text, "success", "incomplete_output"],
    );
  });

  it("takes [DONE] for the end from a server that gives no finish reason", async () => {
    const { url, send, ended } = await setUp([answer("one", { chunks: (all) => all.toSpliced(-2, 1) })]);
    await (await send(url, post())).text();
    assert.equal((await ended()).status, "success");
  });

  it("hands the response over with its headers, so that the SDK's timeout leaves out the model's thinking", async () => {
    const { url, send } = await setUp([first(1, { ending: "hang" })]);
    const response = await send(url, post());
    assert.equal(response.status, 200);
    await response.body.cancel();
  });

  it("holds nothing back from a subscription or a background job", async () => {
    const { url, send, provider } = await setUp([first(1, { ending: "hang" })], {}, "/v1/responses");
    const subscription = await provide([
      { body: 'data: {"type":"ping"}\n\n', headers: { "content-type": "text/event-stream" }, ending: "hang" },
    ]);
    for (const response of [await send(url, post({ background: true })), await send(subscription.url)]) {
      const reader = response.body.getReader();
      assert.match(Buffer.from((await reader.read()).value).toString(), /response\.created|ping/);
      await reader.cancel();
    }
    assert.equal(await provider.requests[0].wasCancelled, true);
  });

  it("keeps its place under maxConcurrent until the body ends", async () => {
    const { url, send, provider } = await setUp([first(2, { ending: "hang" }), answer()], {
      maxConcurrent: 1,
      maxQueued: 0,
    });
    const reader = (await send(url, post())).body.getReader();
    await reader.read();
    await assert.rejects(send(url, post()), { code: "QUEUE_FULL" });
    await reader.cancel();
    await provider.requests[0].wasCancelled;
    assert.equal((await send(url, post())).status, 200);
  });

  it("ends the run although nobody reads the body", async () => {
    for (const reply of [
      answer(),
      { body: "audio", headers: { "content-type": "audio/mpeg" } },
      { body: "", headers: { "content-type": "text/plain" } },
    ]) {
      const { url, send, ended } = await setUp([reply]);
      await send(url, post());
      assert.equal((await ended()).status, "success");
    }
  });

  it("gives a slow reader all that came before a cut", async () => {
    const { url, send, ended } = await setUp([first(3, { gapMs: 20 })]);
    const response = await send(url, post());
    await ended();
    const { chunks, error } = await drain(response.body);
    assert.deepEqual(
      [/"one"[^]*" two"/.test(Buffer.concat(chunks)), error.code],
      [true, "STREAM_INTERRUPTED"],
    );
  });

  it("gives the stream's own error event if its retries are refused, and else an error that names the status", async () => {
    const withEvent = await setUp([answer("", { chunks: () => [BUSY] }), failure(401)]);
    assert.match(await (await withEvent.send(withEvent.url, post())).text(), /overloaded_error/);
    const without = await setUp([first(1), failure(401)]);
    await assert.rejects((await without.send(without.url, post())).text(), { kind: "auth", message: /401/ });
  });

  it("retries Gemini's bare error", async () => {
    const bare = '{"error": {"code": 503, "status": "UNAVAILABLE", "message": "No."}}';
    const { url, send } = await setUp(
      [answer("", { chunks: () => [bare] }), answer("fine")],
      {},
      PATHS.at(-1),
    );
    assert.match(await (await send(url, post())).text(), /^data: .*fine/);
  });

  it("hands over an answer too large to examine, and JSON lines under a JSON type", async () => {
    for (const body of [`"${"x".repeat(33 * 2 ** 20)}`, '{"a":1}\n{"a":2}\n']) {
      const { url, send, ended } = await setUp([{ body }]);
      assert.deepEqual(
        [(await (await send(url, post())).text()).length, (await ended()).status],
        [body.length, "success"],
      );
    }
  });

  const typed = (type, body) => ({ body, headers: { "content-type": type } });

  it("takes what a GET fetches for data, whatever failures it tells of", async () => {
    const failed = { id: "1", status: "failed", error: { code: "server_error", message: "No." } };
    for (const reply of [
      typed("application/x-ndjson", `${JSON.stringify({ custom_id: "a", error: BUSY.error })}\n`),
      typed("application/jsonl", '{"choices":[{"delta":{"content":"a"}}]}\n'),
      typed("text/event-stream", ""),
      typed("application/json", JSON.stringify({ ...failed, object: "response" })),
      typed("application/json", JSON.stringify({ ...failed, object: "interaction" })),
    ]) {
      const { url, send, ended, provider } = await setUp([reply]);
      const text = await (await send(url)).text();
      const { status, kind } = await ended();
      assert.deepEqual([text, status, kind, provider.requests.length], [reply.body, "success", undefined, 1]);
    }
  });

  it("follows a stream that a GET resumes", async () => {
    const { url, send } = await setUp([typed("text/event-stream", 'data: {"type":"response.created"}\n\n')]);
    await assert.rejects((await send(`${url}?stream=true`)).text(), { code: "STREAM_INTERRUPTED" });
  });

  it("loses no answer to an event that the SDK would get past", async () => {
    for (const event of [
      'event: gateway_notice\ndata: {"error":{"message":"A mirror is slow."}}\n\n',
      "event: ping\ndata: {alive}\n\n",
      "event: gateway_notice\ndata: {slow}\n\n",
    ]) {
      const reply = answer("one", { chunks: (all) => [event, ...all], gapMs: 5 });
      const { url, send, provider } = await setUp([reply], {}, "/v1/messages");
      const text = await (await send(url, post())).text();
      assert.deepEqual([text, provider.requests.length], [await (await fetch(url, post())).text(), 1]);
    }
  });

  it("logs a failure however its event is spelt", async () => {
    for (const [event, kind] of [
      [`event: failure\ndata: ${JSON.stringify(BUSY)}\n\n`, "overloaded"],
      ["data: Internal Server Error\n\n", "format"],
      ['data: {"object":"error","code":500}\n\n', "server"],
      ['data: {"type":"error","message":"No."}\n\n', "server"],
      [{ type: "conversation.response.error", message: "No.", code: 500 }, "server"],
    ]) {
      const { url, send, ended } = await setUp([
        answer("one", { chunks: (all) => all.toSpliced(2, 0, event) }),
      ]);
      await (await send(url, post())).text();
      const run = await ended();
      assert.deepEqual([run.status, run.kind], ["failed", kind]);
    }
  });

  it("retries a Gemini stream that ends after its token counts", async () => {
    const counts = answer("", { chunks: () => [{ usageMetadata: { promptTokenCount: 7 } }] });
    const { url, send } = await setUp([counts, answer("fine")], {}, PATHS.at(-1));
    assert.match(await (await send(url, post())).text(), /fine/);
  });

  it("hands over a body whose type is wrong, as fetch does", async () => {
    for (const reply of [
      typed("text/event-stream", JSON.stringify({ choices: [{ message: { content: "a" } }] }, null, 2)),
      answer("one", { headers: { "content-type": "application/json" } }),
    ]) {
      const { url, send, ended, provider } = await setUp([reply]);
      assert.equal(await (await send(url, post())).text(), await (await fetch(url, post())).text());
      assert.deepEqual([(await ended()).status, provider.requests.length], ["success", 2]);
    }
  });

  it("does not wait for the end of a stream that has a JSON type", async () => {
    const reply = first(2, { ending: "hang", headers: { "content-type": "application/json" } });
    const { url, send } = await setUp([reply], { timeout: { attemptMs: 5000 }, maxAttempts: 1 });
    const reader = (await send(url, post())).body.getReader();
    assert.match(Buffer.from((await reader.read()).value).toString(), /^data: /);
    await reader.cancel();
  });

  it("logs a web page, nothing or no stream in place of a model's answer", async () => {
    for (const [reply, expected, stream = false] of [
      [typed("text/html", "<h1>Sign in</h1>"), ["failed", "format"]],
      [typed("text/html", "\n<!doctype html>"), ["failed", "format"], true],
      [typed("application/json", ""), ["success", "incomplete_output"]],
      [typed("application/json", '{"choices":[{"message":{"content":"a"}}]}'), ["success", "format"], true],
      [typed("text/event-stream", '{"choices":[{"message":{"content":"a"}}]}'), ["success", "format"], true],
      [typed("text/html", "data: a\n\n"), ["success", undefined], true],
    ]) {
      const attempts = [];
      const onEvent = (record) => record.type === "attempt" && attempts.push([record.status, record.kind]);
      const { url, send } = await setUp([reply], { onEvent });
      assert.equal(await (await send(url, post({ model: "m", stream }))).text(), reply.body);
      assert.deepEqual(attempts, [expected]);
    }
  });

  it("retries JSON lines that end before the first, and knows a cut in Cohere's older stream", async () => {
    const empty = await setUp([answer("", { chunks: () => [] }), answer("fine")], {}, "/api/chat");
    assert.match(await (await empty.send(empty.url, post())).text(), /fine/);

    const lines = [
      '{"event_type":"stream-start"}\n',
      '{"event_type":"text-generation","text":"a"}\n',
      '{"event_type":"stream-end","finish_reason":"COMPLETE"}\n',
    ];
    const cohere = (count) => typed("application/stream+json", lines.slice(0, count).join(""));
    const { url, send } = await setUp([cohere(1), cohere(3), cohere(2)]);
    assert.equal(await (await send(url, post())).text(), lines.join(""));
    await assert.rejects((await send(url, post())).text(), { code: "STREAM_INTERRUPTED" });
  });

  it("lets others go while a large download lies unread", async () => {
    const audio = typed("audio/mpeg", "x".repeat(3 * 2 ** 20));
    const { url, send } = await setUp([audio], { maxConcurrent: 1, timeout: { waitMs: 10_000 } });
    const responses = await Promise.all([1, 2].map(() => send(url, post({ stream: false }))));
    for (const response of responses) assert.equal(await response.text(), audio.body);
  });

  it("keeps any status text, and the URL of a copy", async () => {
    const { url } = await setUp([answer()]);
    const send = protectedFetch(quick(), {
      fetch: async (...args) => Object.defineProperty(await fetch(...args), "statusText", { value: "成功" }),
    });
    const copy = (await send(url, post())).clone();
    assert.deepEqual([copy.statusText, copy.url], ["成功", url]);
  });
});
