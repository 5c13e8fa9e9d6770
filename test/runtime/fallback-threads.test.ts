import assert from "node:assert/strict";
import { aiModelAt, anthropicAt, request } from "../support/clients.js";
import { answer, failure, noAnswer } from "../support/fake-provider.js";
import { logged, many, useProviders } from "../support/policies.js";

const refusal = (status, error_code) => ({
  status,
  body: { type: "error", error: { type: "invalid_request_error", message: "No.", details: { error_code } } },
});
const sentTo = ({ requests }) => requests.map(({ json }) => `${json.model} ${json.thread?.type ?? "whole"}`);
const textOf = ({ content }) => content[0].text;
const degrade = () => "sorry";

describe("a conversation in a thread at Anthropic", () => {
  const provide = useProviders();
  async function between(script, options = {}, clientOptions = {}) {
    const [first, second] = [await provide(script), await provide([answer("spare")])];
    const run = logged({ fallbackModels: [aiModelAt(second.url)], ...options });
    const { messages } = anthropicAt(first.url, { fetch: run.fetch, ...clientOptions }).beta;
    const begin = (more) => messages.thread({ model: "m", max_tokens: 9, ...more });
    const thread = begin();
    const ask = async () => textOf(await thread.send(request.messages));
    const streamed = () => thread.stream(request.messages).finalText();
    return { ...run, first, second, messages, begin, ask, streamed };
  }

  it("is sent whole for a fallback, and the log shows no failed run", async () => {
    const { ask, first, second, records } = await between([answer(), failure(529)]);
    assert.deepEqual([await ask(), await ask(), await ask()], ["hello", "spare", "spare"]);
    assert.deepEqual(sentTo(first), ["m create", "m continue", "m create", "m create"]);
    assert.equal(second.requests[0].json.messages.length, 3);
    assert.deepEqual(
      records.filter(({ type }) => type === "run").map(({ status, skipped }) => [status, skipped?.[0].field]),
      [
        ["success", undefined],
        ["aborted", "thread"],
        ["fallback", undefined],
        ["fallback", undefined],
      ],
    );
  });

  it("keeps its thread through a short failure, and waits as it is told", async () => {
    const busy = failure(429, { headers: { "retry-after-ms": "200" } });
    const { ask, first } = await between([answer(), busy, answer()], { maxAttempts: 3 });
    assert.deepEqual([await ask(), await ask()], ["hello", "hello"]);
    assert.deepEqual(sentTo(first), ["m create", "m continue", "m continue"]);
    assert.ok(first.requests[2].at - first.requests[1].at >= 190);
  });

  it("is never continued by another model", async () => {
    const script = [answer(), failure(529), failure(529), answer("small")];
    const { ask, first } = await between(script, { fallbackModels: [{ model: "n" }] });
    assert.deepEqual([await ask(), await ask()], ["hello", "small"]);
    assert.deepEqual(sentTo(first), ["m create", "m continue", "m create", "n whole"]);
  });

  it("gets the vendor's own error if the app keeps the thread itself", async () => {
    const { messages, first } = await between([failure(529)], { fallbackModels: [{ model: "n" }] });
    const thread = { type: "continue", previous_message_id: "msg_1" };
    await assert.rejects(messages.create({ ...request, max_tokens: 9, thread }), { status: 529 });
    assert.deepEqual(sentTo(first), ["m continue"]);
  });

  it("stays with a vendor that only refuses threads", async () => {
    const script = ({ json }) => (json.thread ? refusal(400, "thread_unsupported_request") : answer());
    const { messages, second } = await between(script, { degrade });
    const runner = messages.toolRunner({ ...request, max_tokens: 9, tools: [] });
    assert.deepEqual([textOf(await runner.runUntilDone()), second.requests.length], ["hello", 0]);
  });

  it("is degraded neither when its thread has expired nor after a degraded turn", async () => {
    const script = [answer(), refusal(404, "thread_not_found"), answer(), failure(529), answer()];
    const { ask, first } = await between(script, { fallbackModels: [], degrade });
    assert.deepEqual(
      [await ask(), await ask(), await ask(), await ask()],
      ["hello", "hello", "sorry", "hello"],
    );
    assert.deepEqual(sentTo(first), ["m create", "m continue", "m create", "m continue", "m create"]);
  });

  it("takes no vendor for failing because threads have expired", async () => {
    const script = ({ json }) =>
      json.thread.previous_message_id ? refusal(404, "thread_not_found") : answer();
    const { begin, records } = await between(script);
    const thread = begin();
    await thread.send(request.messages);
    await thread.send(request.messages);
    assert.deepEqual(
      records.filter(({ type }) => type === "attempt").map(({ kind }) => kind),
      [undefined, "bad_request", undefined],
    );
  });

  it("is not ended by a hedge while the vendor runs its tools, or for a fallback that is off", async () => {
    const script = ({ json }) => answer("hello", { delayMs: json.thread.previous_message_id ? 600 : 0 });
    const mcp_servers = [{ type: "url", name: "shop", url: "http://127.0.0.1:9" }];
    for (const hosted of [{ mcp_servers }, { container: "container_1" }, undefined]) {
      const { begin, first, llm } = await between(script, { hedgeAfterMs: 200 });
      if (!hosted) llm.disable("openai");
      const thread = begin(hosted);
      await thread.send(request.messages);
      await thread.send(request.messages);
      assert.deepEqual(sentTo(first), ["m create", "m continue"]);
    }
  });

  it("hands over a slow stream within the SDK's timeout, however late its headers came", async () => {
    const chunks = (all) => [all[0], ...Array(10).fill(": wait\n\n"), ...all.slice(1)];
    const slow = answer("slow", { chunks, delayMs: 400, gapMs: 200 });
    const { streamed } = await between([answer(), slow], {}, { timeout: 2000 });
    assert.deepEqual([await streamed(), await streamed()], ["hello", "slow"]);
  });

  it("takes no vendor for hanging because a short hedge has ended its steps", async () => {
    const script = ({ json }) => (json.messages.at(-1).content === "slow" ? noAnswer : answer());
    const { begin, ask } = await between(script, { hedgeAfterMs: 1000 });
    const threads = many(3, () => begin());
    for (const thread of threads) await thread.send(request.messages);
    await Promise.all(threads.map((thread) => thread.send({ role: "user", content: "slow" })));
    assert.equal(await ask(), "hello");
  });

  it("leaves a slow stream to the SDK's timeout, and is sent whole after one", async () => {
    const slow = answer("slow", {
      chunks: (all) => [all[0], ...Array(5).fill(": wait\n\n"), ...all.slice(1)],
      gapMs: 220,
    });
    const script = [answer(), slow, noAnswer, failure(529)];
    const { streamed, first } = await between(script, {}, { timeout: 1000, maxRetries: 1 });
    assert.deepEqual([await streamed(), await streamed(), await streamed()], ["hello", "slow", "spare"]);
    assert.deepEqual(sentTo(first), ["m create", "m continue", "m continue", "m create"]);
  });

  const failing = 'event: error\ndata: {"type":"error","error":{"type":"overloaded_error"}}\n\n';
  const stalls = answer("a", { chunks: ([first]) => [first], ending: "hang" });
  for (const [what, reply, options, clientOptions] of [
    ["fails", answer("a", { chunks: ([first]) => [first, failing] })],
    ["stalls", stalls, { hedgeAfterMs: 1000 }],
    ["stalls until nearly the timeout", stalls, { hedgeAfterMs: 1900 }, { timeout: 2000, maxRetries: 1 }],
  ]) {
    it(`is sent whole after a stream that opens and then ${what}`, async () => {
      const { streamed, second } = await between([answer(), reply, failure(529)], options, clientOptions);
      assert.deepEqual([await streamed(), await streamed()], ["hello", "spare"]);
      assert.equal(second.requests[0].json.messages.length, 3);
    });
  }

  it("goes on with a stream that the SDK already has when the hedge comes", async () => {
    const slow = answer("slow", { chunks: (all) => [all[0], ": wait\n\n", ...all.slice(1)], gapMs: 400 });
    const { streamed, second } = await between([answer(), slow], { hedgeAfterMs: 1000 }, { timeout: 1000 });
    assert.deepEqual([await streamed(), await streamed(), second.requests.length], ["hello", "slow", 0]);
  });
});
