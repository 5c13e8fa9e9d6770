import fc from "fast-check";
import assert from "node:assert/strict";
import { protectedFetch } from "../../runtime/index.js";
import { drain, httpError, many, never, onFakeClock, scripted } from "../support/policies.js";
import { JOB_CLIENTS, playJob } from "../support/traffic/job.js";

/** The second, from now, at which each of the runs made its first attempt. */
async function secondsOf(clock, runs) {
  const start = clock.now();
  const outcomes = await clock.finish(Promise.all(runs));
  return outcomes.map(({ attempts: [first], error }) =>
    first ? (first.startedAt - start) / 1000 : error.code,
  );
}
const using = (input_tokens) => () => ({ usage: { input_tokens, output_tokens: 0 } });

describe("rateLimit", () => {
  it("lets a minute's requests go at once, and counts each target by itself", async () => {
    const { llm, clock } = onFakeClock({ rateLimit: { requestsPerMinute: 2 } });
    const runs = many(6, (index) => llm.track(() => "a", { target: index < 5 ? "a" : "b" }));
    assert.deepEqual(await secondsOf(clock, runs), [0, 0, 61, 61, 122, 0]);
    assert.equal((await runs[2]).attempts[0].queuedFor, "rate_limit");
  });

  it("never passes either limit in any minute, and answers every call", async () => {
    const call = fc.record({ tokens: fc.integer({ min: 1, max: 1000 }), afterMs: fc.nat(20_000) });
    const property = fc.asyncProperty(fc.array(call, { minLength: 10, maxLength: 25 }), async (calls) => {
      const { llm, clock } = onFakeClock({ rateLimit: { requestsPerMinute: 5, tokensPerMinute: 1000 } });
      const sent = [];
      const start = ({ tokens, afterMs }) =>
        clock.sleep(afterMs).then(() => llm.run(() => sent.push({ tokens, at: clock.now() }), { tokens }));
      await clock.finish(Promise.all(calls.map(start)));
      for (const { at } of sent) {
        const minute = sent.filter((other) => other.at >= at && other.at <= at + 60_000);
        assert.ok(minute.length <= 5 && minute.reduce((sum, { tokens }) => sum + tokens, 0) <= 1000);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 15 });
  });

  it("lets small requests past a large one only where that costs it nothing", async () => {
    const { llm, clock } = onFakeClock({ rateLimit: { tokensPerMinute: 1000 } });
    const ask = (tokens) => llm.track(() => "a", { tokens });
    await ask(500);
    await clock.advance(10_000);
    assert.deepEqual(await secondsOf(clock, [800, 100, 100, 100].map(ask)), [51, 0, 0, 61]);
  });

  it("does not let a steady trickle starve a request that needs nearly all of the limit", async () => {
    const { llm, clock } = onFakeClock({ rateLimit: { tokensPerMinute: 1000 } });
    const ask = (tokens) => llm.track(() => "a", { tokens });
    await ask(10);
    const large = ask(995);
    for (let count = 0; count < 200; count++) {
      void ask(5);
      await clock.advance(500);
    }
    assert.ok((await clock.finish(large)).attempts[0].queuedMs <= 62_000);
  });

  it("corrects an estimate by the usage, whether that is returned, reported or streamed", async () => {
    const ROUTES = [
      (llm, tokens, used) => llm.run(using(used), { tokens }),
      (llm, tokens, inputTokens) => llm.run(({ reportUsage }) => reportUsage({ inputTokens }), { tokens }),
      (llm, tokens, used) => drain(llm.stream(() => ReadableStream.from(["a", using(used)()]), { tokens })),
    ];
    for (const route of ROUTES) {
      for (const [tokens, used, second] of [
        [900, 100, 0],
        [100, 900, 61],
      ]) {
        const { llm, clock } = onFakeClock({ rateLimit: { tokensPerMinute: 1000 } });
        await route(llm, tokens, used);
        assert.deepEqual(await secondsOf(clock, [llm.track(() => "a", { tokens: 200 })]), [second]);
      }
    }
  });

  it("takes a request with no estimate for one like those before it", async () => {
    const { llm, clock } = onFakeClock({ rateLimit: { tokensPerMinute: 1000 } });
    await llm.run(using(300));
    assert.deepEqual(
      await secondsOf(
        clock,
        many(3, () => llm.track(using(300))),
      ),
      [0, 0, 61],
    );
  });

  it("fails a request that can never fit at once, with the reason, and holds up no other", async () => {
    const { llm } = onFakeClock({ rateLimit: { tokensPerMinute: 1000 } });
    const call = scripted("a");
    await assert.rejects(llm.run(call, { tokens: 1001 }), {
      code: "TOO_LARGE",
      kind: "token_limit",
      message: /1001 tokens can never fit rateLimit\.tokensPerMinute of 1000/,
    });
    const send = protectedFetch(llm, { fetch: async () => Response.json({}) });
    const post = (json) => send("http://127.0.0.1:9/", { method: "POST", body: JSON.stringify(json) });
    await assert.rejects(post({ input: "word ".repeat(2000) }), { code: "TOO_LARGE" });
    assert.equal((await post({ max_tokens: 64_000, image: "A".repeat(99_000) })).status, 200);
    assert.equal(call.contexts.length, 0);
  });

  it("sends a run that has another tier there at once", async () => {
    const { llm } = onFakeClock({ rateLimit: { requestsPerMinute: 1 } });
    const ask = () => llm.run(({ model }) => model, { models: ["large", "small"] });
    assert.deepEqual([await ask(), await ask()], ["large", "small"]);
  });

  it("remembers what a long queue has used, once that has drained", async () => {
    const { llm, clock } = onFakeClock({ rateLimit: { requestsPerMinute: 1 } });
    await clock.finish(Promise.all(many(7, () => llm.run(() => "a"))));
    assert.deepEqual(await secondsOf(clock, [llm.track(() => "a")]), [61]);
  });

  it("remembers what a target has used while a thousand others come and go", async () => {
    const { llm, clock } = onFakeClock({ rateLimit: { requestsPerMinute: 1 } });
    for (let tenant = 0; tenant < 1000; tenant++) await llm.run(() => "a", { target: `tenant ${tenant}` });
    assert.deepEqual(await secondsOf(clock, [llm.track(() => "a", { target: "tenant 0" })]), [61]);
  });

  for (const counts of ["a bucket", "fixed minutes", "a sliding minute"]) {
    it(`gets a job through a provider that counts with ${counts}`, async () => {
      const { answered, refused } = await playJob(JOB_CLIENTS.rateLimit, { count: 150, counts });
      assert.ok(answered === 150 && refused <= 5, `${answered} answered, ${refused} refused`);
    });
  }
});

describe("work behind the policy's own limits", () => {
  const statuses = async (clock, runs) => (await clock.finish(Promise.all(runs))).map(({ status }) => status);

  for (const waitMs of [undefined, 150_000, 200_000])
    it(`outlasts a waitMs of ${waitMs} in a queue that moves, and still has its retries`, async () => {
      const { llm, clock } = onFakeClock({ maxConcurrent: 1, timeout: { waitMs } });
      const slow = () => clock.sleep(100_000);
      const runs = [...many(4, () => llm.track(slow)), llm.track(scripted(httpError(503), "a"))];
      assert.deepEqual(
        await statuses(clock, runs),
        many(5, () => "success"),
      );
    });

  it("fails in a queue that stands still, and under a short waitMs or a totalMs", async () => {
    const { llm, clock } = onFakeClock({ maxConcurrent: 1 });
    void llm.track(never);
    await assert.rejects(clock.finish(llm.run(never)), { kind: "timeout", message: /waitMs.*maxConcurrent/ });
    for (const timeout of [{ waitMs: 149_000 }, { totalMs: 150_000 }]) {
      const { llm, clock } = onFakeClock({ rateLimit: { requestsPerMinute: 1 }, timeout });
      const runs = many(4, () => llm.track(() => "a"));
      assert.deepEqual(await secondsOf(clock, runs), [0, 61, 122, "TIMEOUT"]);
      assert.match((await runs[3]).error.message, new RegExp(Object.keys(timeout)[0]));
    }
  });

  it("retries the calls that met a second of 503s, long before the job's end", async () => {
    const { llm, clock } = onFakeClock({ maxConcurrent: 8 });
    const start = clock.now();
    const isDown = () => clock.now() >= start + 8000 && clock.now() < start + 9000;
    const call = () =>
      isDown() ? clock.sleep(50).then(() => Promise.reject(httpError(503))) : clock.sleep(8000);
    const outcomes = await clock.finish(Promise.all(many(200, () => llm.track(call))));
    const retries = outcomes.flatMap(({ attempts }) => attempts.slice(1));
    assert.equal(llm.stats().outcomes.failed, 0);
    assert.ok(retries.length >= 8 && retries.every(({ startedAt }) => startedAt < start + 60_000));
  });

  it("sits out a short outage, and ends in a long one", async () => {
    for (const [outageMs, leastAnswered] of [
      [20_000, 400],
      [Infinity, 0],
    ]) {
      const { llm, clock } = onFakeClock({ maxConcurrent: 4 });
      const start = clock.now();
      async function call() {
        await clock.sleep(200);
        if (clock.now() < start + outageMs) throw httpError(503);
      }
      const ended = await statuses(
        clock,
        many(400, () => llm.track(call)),
      );
      assert.ok(ended.filter((status) => status === "success").length >= leastAnswered);
      assert.ok(clock.now() - start < 170_000, String(clock.now() - start));
    }
  });
});

describe("a job behind the user's limits, in an outage", () => {
  async function play(options, [fromMs, toMs], { count = 200, isPoison = () => false } = {}) {
    const { llm, clock } = onFakeClock({ ...options, onEvent: undefined });
    const start = clock.now();
    let refused = 0;
    async function call(index) {
      await clock.sleep(100);
      const isDown = clock.now() - start > fromMs && clock.now() - start < toMs;
      if (isDown || isPoison(index)) throw (refused++, httpError(503));
    }
    await clock.finish(Promise.all(many(count, (index) => llm.track(() => call(index)))));
    return { lost: llm.stats().outcomes.failed, refused };
  }

  for (const waitMs of [undefined, 150_000, 3_600_000, Infinity]) {
    it(`waits it out while one request probes, under a waitMs of ${waitMs}`, async () => {
      const { lost, refused } = await play({ maxConcurrent: 4, timeout: { waitMs } }, [1000, 13_000]);
      assert.ok(lost === 0 && refused <= 15, `${lost} lost, ${refused} refused`);
    });
  }

  it("does so behind a breaker that the user has set, too", async () => {
    const options = { maxConcurrent: 4, breaker: { resetAfterMs: 30_000 } };
    assert.equal((await play(options, [1000, 100_000])).lost, 0);
  });

  it("loses nothing under a rateLimit, where one run's retries could take every turn", async () => {
    assert.equal(
      (await play({ rateLimit: { requestsPerMinute: 60 } }, [5000, 100_000], { count: 60 })).lost,
      0,
    );
  });

  it("loses only the documents that always fail, even forty in a row", async () => {
    const job = { count: 150, isPoison: (index) => index >= 5 && index < 45 };
    assert.equal((await play({ maxConcurrent: 2 }, [0, 0], job)).lost, 40);
  });

  it("loses only those, wherever they are, although an outage comes too", async () => {
    for (const from of [0, 35, 70]) {
      const job = { count: 100, isPoison: (index) => index >= from && index < from + 30 };
      assert.equal((await play({ maxConcurrent: 1 }, [1000, 5000], job)).lost, 30);
    }
  });

  it("loses only the documents that always hang", async () => {
    const { llm, clock } = onFakeClock({ maxConcurrent: 1, timeout: { attemptMs: 60_000 } });
    const callFor = (index) => (index >= 5 && index < 11 ? never : () => clock.sleep(2000));
    await clock.finish(Promise.all(many(40, (index) => llm.track(callFor(index)))));
    assert.equal(llm.stats().outcomes.failed, 6);
  });
});

describe("rateLimit as a list", () => {
  /** How many of 20 runs for each model are sent at once. */
  async function sentOf(rateLimit, models) {
    const { llm } = onFakeClock({ rateLimit, timeout: { waitMs: 0 } });
    const count = async (model) =>
      (
        await Promise.all(many(20, () => llm.track(() => "a", { models: [model], target: "api.openai.com" })))
      ).filter(({ value }) => value).length;
    return Promise.all(models.map(count));
  }
  const limit = (selector, requestsPerMinute) => ({ for: selector, requestsPerMinute });

  it("limits only what `for` picks, and each target by itself", async () => {
    assert.deepEqual(await sentOf([limit("a", 2)], ["a", "b"]), [2, 20]);
    assert.deepEqual(await sentOf(limit("openai", 3), ["a", "b"]), [3, 3]);
  });

  it("takes an entry with no `for` as the default, and the lowest of those that pick a request", async () => {
    assert.deepEqual(await sentOf([limit(undefined, 2), limit("a", 5)], ["a", "b"]), [5, 2]);
    assert.deepEqual(await sentOf([limit("openai", 4), limit("a", 2)], ["a", "b"]), [2, 4]);
  });

  it("names a wrong entry", () => {
    assert.throws(
      () => onFakeClock({ rateLimit: [{ model: "a" }] }),
      /rateLimit\[0\]\.model is not an option/,
    );
  });
});

describe("what a provider counts", () => {
  for (const [requestsPerMinute, seconds] of [
    [600, 1],
    [900, 1],
    [60, 10],
    [100, 10],
  ]) {
    it(`${requestsPerMinute} requests a minute, checked every ${seconds} s, are hardly refused`, async () => {
      const { llm, clock } = onFakeClock({ rateLimit: { requestsPerMinute }, onEvent: undefined });
      const used = {};
      let refused = 0;
      function call() {
        const period = Math.floor(clock.now() / (seconds * 1000));
        used[period] = (used[period] ?? 0) + 1;
        if (used[period] > Math.ceil((requestsPerMinute * seconds) / 60)) throw (refused++, httpError(429));
      }
      await clock.finish(Promise.all(many(100, () => llm.run(call))));
      assert.equal(refused, 0);
    });
  }

  it("is spread at Azure even where tokens run out first", async () => {
    for (const [target, seconds] of [
      ["x.openai.azure.com", 1.017],
      ["api.openai.com", 0],
    ]) {
      const { llm, clock } = onFakeClock({ rateLimit: { requestsPerMinute: 600, tokensPerMinute: 100_000 } });
      const runs = many(11, () => llm.track(() => "a", { target, tokens: 1000 }));
      assert.equal((await secondsOf(clock, runs)).at(-1), seconds);
    }
  });

  /** How many of twelve such requests are sent at once, under 30,000 tokens a minute. */
  async function sentOf(json, usage) {
    let count = 0;
    const { llm } = onFakeClock({ rateLimit: { tokensPerMinute: 30_000 }, timeout: { waitMs: 0 } });
    const send = protectedFetch(llm, { fetch: async () => Response.json({ usage }) });
    const post = () =>
      send("http://127.0.0.1:9/v1/messages", {
        method: "POST",
        body: JSON.stringify(json).replace("NUMBER", count++),
      });
    const six = async () => (await Promise.allSettled(many(6, post))).filter(({ value }) => value).length;
    return (await six()) + (await six());
  }
  const text = "word ".repeat(16_000);

  it("leaves out a prompt that Anthropic has cached, but not one that it has not, nor OpenAI's", async () => {
    const messages = [{ role: "user", content: "Hi" }];
    const cached = { messages, system: [{ cache_control: { type: "ephemeral" }, type: "text", text }] };
    assert.equal(
      await sentOf(cached, { input_tokens: 5, cache_read_input_tokens: 20_000, output_tokens: 5 }),
      12,
    );
    const written = { input_tokens: 5, cache_creation_input_tokens: 20_000, output_tokens: 5 };
    assert.equal(
      await sentOf({ messages, system: [{ ...cached.system[0], text: `NUMBER ${text}` }] }, written),
      1,
    );
    const usage = {
      prompt_tokens: 20_000,
      prompt_tokens_details: { cached_tokens: 19_000 },
      completion_tokens: 5,
    };
    assert.equal(await sentOf({ messages, system: text }, usage), 1);
  });

  it("leaves out the earlier turns of a chat whose cache marker moves on", async () => {
    const { llm } = onFakeClock({ rateLimit: { tokensPerMinute: 30_000 }, timeout: { waitMs: 0 } });
    const turns = [text];
    const usage = () => ({
      input_tokens: 5,
      [turns.length > 1 ? "cache_read_input_tokens" : "cache_creation_input_tokens"]: 20_000,
    });
    const send = protectedFetch(llm, { fetch: async () => Response.json({ usage: usage() }) });
    for (; turns.length < 5; turns.push("And then?")) {
      const messages = turns.map((each) => ({ role: "user", content: [{ type: "text", text: each }] }));
      messages.at(-1).content[0].cache_control = { type: "ephemeral" };
      assert.ok(
        (await send("http://127.0.0.1:9/v1/messages", { method: "POST", body: JSON.stringify({ messages }) }))
          .ok,
      );
    }
  });

  it("counts a prompt again once the provider's cache has lapsed", async () => {
    const { llm, clock } = onFakeClock({ rateLimit: { tokensPerMinute: 30_000 }, timeout: { waitMs: 0 } });
    const send = protectedFetch(llm, {
      fetch: async () => Response.json({ usage: { input_tokens: 20_000 } }),
    });
    const post = (name) => {
      const body = JSON.stringify({ system: [{ text: name + text, cache_control: {} }] });
      return send("http://127.0.0.1:9/v1/messages", { method: "POST", body });
    };
    for (const name of "abcd") await post(name).then(() => clock.advance(200_000));
    const again = await Promise.allSettled([post("a"), post("b")]);
    assert.deepEqual(
      again.map(({ status }) => status),
      ["fulfilled", "rejected"],
    );
  });

  it("leaves out files, and encrypted and signed reasoning", async () => {
    const blob = "A1b_".repeat(80_000);
    for (const part of [
      { encrypted_content: blob },
      { signature: blob },
      { thoughtSignature: blob },
      { images: [blob] },
      { input_audio: blob },
    ])
      assert.equal(await sentOf({ input: [part] }, { input_tokens: 100, output_tokens: 5 }), 12);
  });

  it("is counted for each model that a form names, apart from lookups and from counting tokens", async () => {
    const { llm } = onFakeClock({ rateLimit: { requestsPerMinute: 1 }, timeout: { waitMs: 0 } });
    const send = protectedFetch(llm, { fetch: async () => Response.json({}) });
    function post(model, path = "audio/transcriptions") {
      const body = new FormData();
      body.set("model", model);
      return send(`http://127.0.0.1:9/v1/${path}`, { method: "POST", body });
    }
    await post("large");
    await assert.rejects(post("large"), { code: "TIMEOUT" });
    for (const other of [
      post("small"),
      post("large", "messages/count_tokens"),
      send("http://127.0.0.1:9/v1/files"),
    ])
      assert.ok((await other).ok);
  });
});
