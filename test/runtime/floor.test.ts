import Anthropic from "@anthropic-ai/sdk";
import fc from "fast-check";
import assert from "node:assert/strict";
// The root's copy. That of the tests is openai 7, which ignores a hint of over a minute.
import OpenAI6 from "../../node_modules/openai/index.mjs";
import { policy, protectedFetch } from "../../runtime/index.js";
import { apiKey, request } from "../support/clients.js";
import { seeded } from "../support/fake-clock.js";
import { answer, failure } from "../support/fake-provider.js";
import { drain, httpError, many, onFakeClock, scripted, useProviders } from "../support/policies.js";
import { anyReply, sdkWaits } from "../support/sdk-model.js";
import { VirtualClock } from "../support/traffic/virtual-clock.js";

/** The last reply repeats. */
const script = fc.array(anyReply, { minLength: 3, maxLength: 3 });

describe("the model of the SDKs", () => {
  const provide = useProviders();
  const TIMEOUT_MS = 987_654;
  const SDKS = {
    openai: (baseURL, fetch) =>
      new OpenAI6({ baseURL, apiKey, fetch, timeout: TIMEOUT_MS }).chat.completions.create(request),
    anthropic: (baseURL, fetch) =>
      new Anthropic({ baseURL, apiKey, fetch, timeout: TIMEOUT_MS }).messages.create({
        ...request,
        max_tokens: 9,
      }),
  };

  /** Notes and skips the waits that an SDK makes between one request and the next. */
  async function waitsOf(call) {
    const [realTimeout, waits] = [setTimeout, []];
    globalThis.setTimeout = (callback, ms, ...rest) => {
      const isSleep = /\bat (async )?(\w+\.)?retryRequest\b/.test(
        new Error().stack.split("\n").slice(0, 7).join(),
      );
      if (isSleep) waits.push(ms);
      return realTimeout(callback, isSleep ? 0 : ms, ...rest);
    };
    const isAnswered = await call().then(
      () => true,
      () => false,
    );
    globalThis.setTimeout = realTimeout;
    return { waits, isAnswered };
  }

  for (const [name, call] of Object.entries(SDKS)) {
    it(`sends and waits as ${name}'s real client does`, async () => {
      let left;
      const { url } = await provide(() => {
        const { status, headers, isReset } = left.shift();
        if (isReset) return { drops: true };
        return status === 200 ? answer() : failure(status, { headers });
      });
      const property = fc.asyncProperty(script, async (replies) => {
        left = [...replies];
        const { waits, isAnswered } = await waitsOf(() => call(url));
        const expected = sdkWaits(replies, name);
        assert.deepEqual(
          [replies.length - left.length, waits.length, isAnswered],
          [expected.length + 1, expected.length, replies[expected.length].status === 200],
        );
        expected.forEach(([least, most], index) => assert.ok(waits[index] >= least && waits[index] <= most));
      });
      await fc.assert(property, { seed: 7, numRuns: 150 });
    });
  }
});

describe("a default run with one tier", () => {
  const reset = () => Object.assign(new Error("reset"), { code: "ECONNRESET" });
  async function thrown(reply) {
    const { isReset, status, headers } = await reply;
    if (isReset) throw reset();
    if (status !== 200) throw httpError(status, headers);
    return "answer";
  }
  async function returned(reply) {
    const { isReset, status, headers } = await reply;
    if (isReset) throw reset();
    // With no body, reading it takes no real time.
    return new Response(null, { status, headers });
  }
  const [url, headers] = ["http://127.0.0.1:9/v1/chat/completions", { authorization: "fake" }];
  const target = [url, headers, "m"];

  /** Each says whether the call was answered. All of them reach the same target. */
  const ROUTES = {
    run: async (llm, send) => (await llm.track(() => thrown(send()), { target })).status === "success",
    async stream(llm, send) {
      async function* call() {
        yield thrown(send());
      }
      return (await drain(llm.stream(call, { target }))).chunks.length > 0;
    },
    protectedFetch: (llm, send) =>
      protectedFetch(llm, { fetch: () => returned(send()) })(url, {
        method: "POST",
        headers,
        body: '{"model":"m"}',
      }).then(
        ({ ok }) => ok,
        () => false,
      ),
  };

  /** So many runs with the same replies, which may be a flood. A reply may take as long as a hang. */
  const group = fc.record({
    replies: script,
    route: fc.constantFrom(...Object.keys(ROUTES)),
    runs: fc.constantFrom(1, 1, 1, 3, 20, 120),
    startMs: fc.nat(30_000),
    gapMs: fc.constantFrom(0, 10, 200),
    replyMs: fc.constantFrom(1, 1, 100, 2000, 40_000, 599_000),
  });

  async function play(llm, clock, { replies, route, replyMs }, startMs) {
    await clock.sleep(startMs);
    const startedAt = clock.now();
    const sentAfter = [];
    const send = () => {
      const index = sentAfter.push(clock.now() - startedAt) - 1;
      return clock.sleep(replyMs).then(() => replies[Math.min(index, replies.length - 1)]);
    };
    const isAnswered = await ROUTES[route](llm, send);

    const waits = sdkWaits(replies);
    assert.equal(sentAfter[0], 0);
    assert.ok(
      sentAfter.length > waits.length,
      `${sentAfter.length} requests, where the SDK sends ${waits.length + 1}`,
    );
    let sdkWaitedMs = 0;
    waits.forEach(([least], index) => {
      sdkWaitedMs += least;
      const waitedMs = sentAfter[index + 1] - (index + 1) * replyMs;
      assert.ok(
        waitedMs <= 1.5 * sdkWaitedMs + 2000,
        `waited ${waitedMs} ms, where the SDK waits ${sdkWaitedMs}`,
      );
    });
    if (replies[waits.length].status === 200)
      assert.deepEqual([isAnswered, sentAfter.length], [true, waits.length + 1]);
  }

  it("sends each request that the SDK would, within 1.5 times its wait and 2 s, whatever other runs meet", () => {
    const property = fc.asyncProperty(
      fc.array(group, { minLength: 1, maxLength: 8 }),
      fc.oneof(
        fc.integer().map(seeded),
        fc.constant(() => 0.999_999),
      ),
      async (groups, random) => {
        const clock = new VirtualClock();
        const llm = policy({ clock, random });
        const runs = groups.flatMap((each) =>
          many(each.runs, (index) => play(llm, clock, each, each.startMs + index * each.gapMs)),
        );
        await Promise.all([...runs, clock.runOut()]);
      },
    );
    return fc.assert(property, {
      seed: Number(process.env.SEED ?? 22),
      numRuns: Number(process.env.RUNS ?? 100),
      endOnFailure: true,
    });
  }).timeout(0);

  it("waits out two hints of five minutes, and none that is longer", async () => {
    const { llm, clock } = onFakeClock({ timeout: { waitMs: 150_000 }, maxRetryAfterMs: 300_000 });
    const after = (seconds) => httpError(429, { "retry-after": String(seconds) });
    assert.equal(await clock.finish(llm.run(scripted(after(300), after(300), "a"))), "a");
    assert.equal((await llm.track(scripted(after(301)))).attempts[0].reason, "hint_too_long");
  });

  it("lets an answer, a stream's first content and its silence each take 55 minutes", async () => {
    const { llm, clock } = onFakeClock();
    const long = () => clock.sleep(55 * 60_000);
    async function* call() {
      yield long().then(() => "a");
      yield long().then(() => "b");
    }
    await clock.finish(llm.run(long));
    assert.deepEqual(await clock.finish(drain(llm.stream(call))), { chunks: ["a", "b"] });
    assert.equal(llm.stats().attempts, 2);
  });

  it("is not held back by what a provider's headers say is left", async () => {
    const { llm, clock } = onFakeClock();
    const spent = {
      "x-ratelimit-limit-requests": "1",
      "x-ratelimit-remaining-requests": "0",
      "x-ratelimit-reset-requests": "60s",
    };
    const send = protectedFetch(llm, { fetch: async () => new Response(null, { headers: spent }) });
    for (let round = 0; round < 2; round++)
      await clock.finish(Promise.all(many(100, () => send(url, { method: "POST" }))));
    assert.equal(llm.stats().waitedMs, 0);
  });
});
