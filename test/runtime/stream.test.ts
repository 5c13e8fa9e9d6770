import { AIMessageChunk } from "@langchain/core/messages";
import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { isRetryable } from "../../runtime/index.js";
import { CLIENTS } from "../support/clients.js";
import { answer, failure } from "../support/fake-provider.js";
import { drain, httpError, never, onFakeClock, quick, scripted, useProviders } from "../support/policies.js";

const BUSY = { message: "Overloaded", type: "overloaded_error" };

/** For each client: how many chunks open its stream before any content, and its error event. */
const STREAMS = {
  openai: [1, { error: BUSY }],
  "openai responses": [
    2,
    {
      type: "response.failed",
      response: { object: "response", status: "failed", error: { code: "server_error", message: "No." } },
    },
  ],
  anthropic: [2, { type: "error", error: BUSY }],
  genai: [0, '{"error": {"code": 503, "status": "UNAVAILABLE", "message": "No."}}'],
  "genai interactions": [
    2,
    { event_type: "interaction.completed", interaction: { id: "int_1", status: "failed" } },
  ],
  bedrock: [1, { internalServerException: { message: "No." } }],
  ollama: [0, { error: "an error was encountered while running the model" }],
  mistral: [1],
};

async function* from(...steps) {
  for (const step of steps) {
    if (step instanceof Error) throw step;
    yield typeof step === "function" ? await step() : step;
  }
}

for (const [name, [opening, errorEvent]] of Object.entries(STREAMS)) {
  describe(`llm.stream on ${name}`, () => {
    const provide = useProviders();
    const client = CLIENTS[name];
    const cut = (words, more = {}, tail = []) =>
      answer("one two three", {
        chunks: (all) => [...all.slice(0, opening + words), ...tail],
        gapMs: 10,
        ...more,
      });

    async function read(replies, options) {
      const provider = await provide(replies, client.protocol);
      const result = await drain(quick(options).stream(({ signal }) => client.stream(provider.url, signal)));
      return {
        ...result,
        text: result.chunks.map((chunk) => client.textOf(chunk) ?? "").join(""),
        requests: provider.requests,
      };
    }

    it("retries a failure to open, and delivers the SDK's own chunks", async () => {
      const { text, error, chunks } = await read([failure(503), answer("one two")]);
      const bare = await client.stream((await provide([answer("one two")], client.protocol)).url);
      assert.deepEqual(
        [text, error, chunks.length],
        ["one two", undefined, (await drain(name === "bedrock" ? bare.stream : bare)).chunks.length],
      );
    });

    it("logs an empty answer, and passes it over if told to reject it", async () => {
      const provider = await provide([answer(""), answer(""), answer("one")], client.protocol);
      const records = [];
      const llm = quick({ onEvent: (record) => record.type === "attempt" && records.push(record) });
      const call = ({ signal }) => client.stream(provider.url, signal);
      await drain(llm.stream(call));
      await drain(llm.stream(call, { reject: ["incomplete_output"], models: ["a", "b"] }));
      assert.deepEqual(
        records.map(({ status, kind }) => [status, kind]),
        [
          ["success", "incomplete_output"],
          ["failed", "incomplete_output"],
          ["success", undefined],
        ],
      );
    });

    if (errorEvent) {
      it("retries an error event before content, and delivers the opening once", async () => {
        const [retried, clean] = [
          await read([cut(0, {}, [errorEvent]), answer("one two")]),
          await read([answer("one two")]),
        ];
        assert.deepEqual(
          [retried.text, retried.chunks.length, retried.requests.length],
          ["one two", clean.chunks.length, 2],
        );
      });
    }

    const BREAKS = {
      "a dropped socket": cut(2, { ending: "reset" }),
      "no finish marker": cut(2),
      ...(errorEvent && { "an error event": cut(2, {}, [errorEvent]) }),
    };
    for (const [title, reply] of Object.entries(BREAKS)) {
      it(`throws after two words and ${title}, with no replay`, async () => {
        const { text, error, requests } = await read([reply, answer("again")]);
        assert.deepEqual(
          [text, error?.code, isRetryable(error), requests.length],
          ["one two", "STREAM_INTERRUPTED", false, 1],
        );
      });
    }
  });
}

describe("llm.stream", () => {
  const provide = useProviders();
  const keepAlive = Array(400).fill(": keep-alive\n\n");

  it("times out on keep-alive comments, before content and after it, and cancels the request", async () => {
    for (const [count, timeout, code] of [
      [1, { attemptMs: 600 }, "TIMEOUT"],
      [2, { idleMs: 200 }, "STREAM_INTERRUPTED"],
    ]) {
      const provider = await provide([
        answer("one two", { chunks: (all) => [...all.slice(0, count), ...keepAlive], gapMs: 20 }),
      ]);
      const { error } = await drain(
        quick({ maxAttempts: 1, timeout }).stream(({ signal }) =>
          CLIENTS.openai.stream(provider.url, signal),
        ),
      );
      assert.deepEqual(
        [error.code, error.kind, await provider.requests[0].wasCancelled],
        [code, "timeout", true],
      );
    }
  });

  for (const name of ["openai", "openai responses", "anthropic", "genai", "bedrock"]) {
    it(`logs the request id of ${name}`, async () => {
      const client = CLIENTS[name];
      const provider = await provide(
        [answer("one", { headers: { "x-amzn-requestid": "req_fake" } })],
        client.protocol,
      );
      const records = [];
      const llm = quick({ onEvent: (record) => records.push(record) });
      await drain(llm.stream(({ signal }) => client.stream(provider.url, signal)));
      assert.equal(records[1].requestId, "req_fake");
    });
  }

  it("gives a stream firstChunkMs in place of attemptMs, and a run not", async () => {
    const { llm, clock } = onFakeClock({ maxAttempts: 1, timeout: { attemptMs: 9000, firstChunkMs: 100 } });
    const after = (ms) => () => clock.sleep(ms).then(() => "late");
    const results = await clock.finish(
      Promise.all([
        drain(llm.stream(() => from(after(200)))).then(({ error }) => error.code),
        drain(llm.stream(() => from("a", after(200)))).then(({ chunks }) => chunks),
        drain(llm.stream(() => from(after(10_000)), { timeout: { firstChunkMs: 11_000 } })).then(
          ({ chunks }) => chunks,
        ),
        llm.run(after(200)),
      ]),
    );
    assert.deepEqual(results, ["TIMEOUT", ["a", "late"], ["late"], "late"]);
  });

  it("understands the bytes of a fetch: an error in a 200, and a cut", async () => {
    const provider = await provide([
      { body: { error: BUSY } },
      answer("one two", { chunks: (all) => all.slice(0, 2) }),
    ]);
    const body = JSON.stringify({ stream: true });
    const { chunks, error } = await drain(
      quick().stream(({ signal }) =>
        fetch(`${provider.url}/chat/completions`, { method: "POST", body, signal }),
      ),
    );
    assert.match(Buffer.concat(chunks).toString(), /^data: [^]*"one"/);
    assert.deepEqual([error.code, provider.requests.length], ["STREAM_INTERRUPTED", 2]);
  });

  it("does not hold the run's own deadline against the provider", async () => {
    const { llm, clock, records } = onFakeClock({ breaker: { threshold: 1 } });
    const stall = (timeout) => clock.finish(drain(llm.stream(() => from("a", never), { timeout })));
    const breakers = () => records.filter(({ type }) => type === "breaker").length;
    await stall({ totalMs: 100 });
    assert.equal(breakers(), 0);
    await stall({ idleMs: 100 });
    assert.equal(breakers(), 1);
  });

  it("retries an SDK's stream that ends with no chunk at all", async () => {
    const provider = await provide([answer("", { chunks: () => [] }), answer("one")]);
    assert.equal(
      (await drain(quick().stream(({ signal }) => CLIENTS.openai.stream(provider.url, signal)))).chunks
        .length,
      3,
    );
  });

  it("cancels the request when the reader leaves, or the caller aborts", async () => {
    for (const leave of ["break", "abort"]) {
      const provider = await provide([
        answer("one two", { chunks: (all) => all.slice(0, 2), ending: "hang" }),
      ]);
      const controller = new AbortController();
      const stream = quick().stream(({ signal }) => CLIENTS.openai.stream(provider.url, signal), {
        signal: controller.signal,
      });
      await stream.next();
      if (leave === "break") await stream.return();
      else controller.abort("stop");
      assert.deepEqual(
        [await provider.requests[0].wasCancelled, (await drain(stream)).error],
        [true, leave === "abort" ? "stop" : undefined],
      );
      assert.equal(getEventListeners(controller.signal, "abort").length, 0);
    }
  });

  it("takes any async iterable, falls back before content, and logs at the end", async () => {
    const { llm, records } = onFakeClock();
    const stream = llm.stream(() => from(httpError(401)), {
      fallbacks: [{ call: () => from("a", { type: "start" }, 0) }],
    });
    assert.equal((await stream.next()).value, "a");
    assert.deepEqual(
      records.map(({ type }) => type),
      ["start", "attempt"],
    );
    assert.deepEqual(await drain(stream), { chunks: [{ type: "start" }, 0] });
    assert.equal(records.at(-1).status, "fallback");
  });

  it("does not count a slow reader as a stall, but does stop at totalMs", async () => {
    const { llm, clock } = onFakeClock({ timeout: { idleMs: 100, totalMs: 5000 } });
    const stream = llm.stream(() => from("a", "b", "c"));
    await stream.next();
    await clock.advance(1000);
    assert.equal((await stream.next()).value, "b");
    await clock.advance(5000);
    await assert.rejects(stream.next(), { code: "STREAM_INTERRUPTED", kind: "timeout" });
  });

  it("serves the cache or degrade only before content, and caches only whole streams", async () => {
    const { llm, clock } = onFakeClock({ timeout: { idleMs: 100 } });
    const options = { cache: { store: new Map(), key: "k" }, degrade: () => "canned" };
    const down = scripted(httpError(401));
    assert.equal(
      (await clock.finish(drain(llm.stream(() => from("a", never), options)))).error.code,
      "STREAM_INTERRUPTED",
    );
    assert.deepEqual(await drain(llm.stream(down, options)), { chunks: ["canned"] });
    await drain(llm.stream(() => from("a", "b"), options));
    assert.deepEqual(await drain(llm.stream(down, options)), { chunks: ["a", "b"] });
  });

  it("takes the application's own data for content, whatever its fields are called", async () => {
    for (const chunk of [
      { question: "Which?", choices: ["a", "b"] },
      { choices: [] },
      { choices: [null] },
      { choices: [{ text: "a" }] },
      { candidates: [{ name: "A" }] },
      { candidates: [null] },
      { type: "error", message: "missing semicolon" },
      { object: "cat", choices: [{ label: "a" }] },
      { word: "run", usage: "I run", choices: [] },
      { model: "Civic", done: false },
    ])
      assert.deepEqual(await drain(quick().stream(() => from(chunk))), { chunks: [chunk] });
  });

  it("takes a chat with no finish reason for whole if it ends in its token counts, or if told to", async () => {
    const usage = { prompt_tokens: 1, completion_tokens: 1 };
    const word = (more) => ({ choices: [{ delta: { content: "a" } }], ...more });
    const errorOf = async (chunks, options) =>
      (await drain(quick(options).stream(() => from(...chunks)))).error;
    assert.equal(await errorOf([word(), { choices: [], usage }]), undefined);
    assert.equal(await errorOf([word(), word({ usage })]), undefined);
    assert.match((await errorOf([word({ usage }), word({ usage })])).message, /requireFinishMarker: false/);
    assert.equal(await errorOf([word()], { requireFinishMarker: false }), undefined);
  });

  it("fails a stream that the server has aborted, and flags one that the AI SDK has", async () => {
    for (const [last, logged] of [
      [{ choices: [{ delta: {}, finish_reason: "abort" }] }, "failed server"],
      [{ type: "abort" }, "success incomplete_output"],
    ]) {
      const { llm, records } = onFakeClock();
      await drain(llm.stream(() => from("a", last)));
      assert.equal(`${records[1].status} ${records[1].kind}`, logged);
    }
  });

  it("never sends again after reasoning or a tool call, wherever the chunk keeps it", async () => {
    const toolUse = { type: "tool_use", id: "1", name: "f", input: {} };
    for (const chunk of [
      { type: "message_start", message: { content: [toolUse] } },
      new AIMessageChunk({ content: "", additional_kwargs: { reasoning_content: "Hm" } }),
      new AIMessageChunk({ content: "", additional_kwargs: { function_call: { name: "f" } } }),
    ]) {
      const { chunks, error } = await drain(quick().stream(() => from(chunk, httpError(503))));
      assert.deepEqual([chunks, error.code], [[chunk], "STREAM_INTERRUPTED"]);
    }
  });

  it("does not hold an unknown numeric code against the provider", async () => {
    const llm = quick({ breaker: { threshold: 1, resetAfterMs: 60_000 } });
    const { error } = await drain(llm.stream(() => from({ type: "error", error: { code: 1301 } })));
    assert.deepEqual([error.kind, await drain(llm.stream(() => from("a")))], ["unknown", { chunks: ["a"] }]);
  });

  it("says so when the call returns no stream", async () => {
    assert.match(
      (await drain(quick().stream(() => ({ choices: [] })))).error.message,
      /must be an async iterable/,
    );
  });
});
