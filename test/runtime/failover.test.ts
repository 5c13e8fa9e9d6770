import assert from "node:assert/strict";
import { httpError, many, never, onFakeClock, scripted } from "../support/policies.js";

const models = ["a", "b"];
const throttled = (seconds) => httpError(429, { "retry-after": String(seconds) });
const byModel = (calls) => (context) => calls[context.model](context);

/** Each attempt as "tier at ms: reason". */
async function story({ llm, clock }, calls, options) {
  const startedAt = clock.now();
  const { attempts } = await clock.finish(llm.track(byModel(calls), { models, ...options }));
  return attempts.map((attempt) => `${attempt.tier} at ${attempt.startedAt - startedAt}: ${attempt.reason}`);
}

describe("a tier that hangs while calls come one at a time", () => {
  it("goes last once three hedges have outrun it, and is probed no more often than any other hang", async () => {
    const { llm, clock } = onFakeClock({ hedgeAfterMs: 60_000 });
    let isUp = false;
    const waits = [];
    async function call() {
      const startedAt = clock.now();
      const outcome = llm.track(() => (isUp ? "first" : never()), { fallbacks: [{ call: () => "spare" }] });
      void outcome.then(() => waits.push(clock.now() - startedAt));
      await clock.advance(0);
      if (waits.length < ++calls) await clock.advance(60_000);
      return (await outcome).value;
    }
    let calls = 0;
    for (let count = 0; count < 5; count++) await call();
    await clock.advance(30_000);
    for (let count = 0; count < 3; count++) await call();
    assert.deepEqual(waits, [60_000, 60_000, 60_000, 0, 0, 60_000, 0, 0]);
    isUp = true;
    await clock.advance(30_000);
    assert.equal(await call(), "first");
  });

  const fallbacks = [{ call: () => "spare" }];
  async function hangThrice({ llm, clock }, endAfterMs, options = () => ({})) {
    for (let count = 0; count < 3; count++) {
      const outcome = llm.track(never, { fallbacks, ...options() });
      await clock.advance(endAfterMs);
      await outcome;
    }
    return llm.run(() => "first", { fallbacks });
  }
  async function answerIn({ llm, clock }, ms) {
    const answered = llm.run(() => new Promise((resolve) => clock.setTimeout(resolve, ms)), { fallbacks });
    await clock.advance(ms);
    await answered;
  }

  it("goes last also if it is usually slow, but not for hedges that come early", async () => {
    const [late, early] = [60_000, 2000].map((hedgeAfterMs) => onFakeClock({ hedgeAfterMs }));
    await answerIn(late, 15_000);
    assert.deepEqual([await hangThrice(late, 60_000), await hangThrice(early, 2000)], ["spare", "first"]);
  });

  it("goes last after its callers give up, only once its usual time is known", async () => {
    const setup = onFakeClock();
    const givingUp = () => {
      const controller = new AbortController();
      setup.clock.setTimeout(() => controller.abort(), 20_000);
      return { signal: controller.signal };
    };
    assert.equal(await hangThrice(setup, 20_000, givingUp), "first");
    assert.equal(await hangThrice(setup, 20_000, givingUp), "spare");
  });
});

describe("failoverAfterMs", () => {
  it("leaves at once for a hint that is longer", async () => {
    assert.deepEqual(await story(onFakeClock(), { a: scripted(throttled(20)), b: () => 1 }), [
      "a at 0: failover",
      "b at 0: ok",
    ]);
  });

  it("bounds the sum of a run's waits, and a run may set its own", async () => {
    const calls = (seconds = 1) => ({ a: scripted(throttled(seconds)), b: () => 1 });
    assert.deepEqual((await story(onFakeClock(), calls())).at(-1), "b at 2250: ok");
    assert.deepEqual((await story(onFakeClock(), calls(), { failoverAfterMs: 0 })).at(-1), "b at 0: ok");
    assert.deepEqual(
      (await story(onFakeClock({ failoverAfterMs: Infinity }), calls(4))).at(-1),
      "b at 9000: ok",
    );
  });

  it("bounds the wait for a place under maxConcurrent", async () => {
    const setup = onFakeClock({ maxConcurrent: 1 });
    void setup.llm.track(never, { models: ["a"] });
    assert.deepEqual(await story(setup, { b: () => 1 }), ["b at 3000: ok"]);
    assert.deepEqual(setup.records.at(-1).skipped, [{ tier: "a", reason: "failover" }]);
  });

  it("goes back when the later tiers fail too, and waits only for what is left of the hint", async () => {
    const setup = onFakeClock();
    const slowFailure = () => setup.clock.sleep(5000).then(() => Promise.reject(httpError(401)));
    assert.deepEqual(await story(setup, { a: scripted(throttled(20), "ok"), b: slowFailure }), [
      "a at 0: failover",
      "b at 0: not_retryable",
      "a at 21000: ok",
    ]);
    const [{ queuedMs, queuedFor }, { status, skipped }] = setup.records.slice(-2);
    assert.deepEqual([queuedMs, queuedFor, status, skipped], [16_000, "retry", "success", undefined]);
  });

  it("takes whichever tier is ready first, each within its own attempts", async () => {
    const calls = { a: scripted(throttled(8)), b: scripted(throttled(12)) };
    assert.deepEqual(await story(onFakeClock({ maxAttempts: 3 }), calls), [
      "a at 0: failover",
      "b at 0: failover",
      "a at 9000: failover",
      "b at 13000: failover",
      "a at 18000: exhausted",
      "b at 26000: exhausted",
    ]);
  });

  it("does not stay in one tier's queue when another has become free", async () => {
    const setup = onFakeClock({ maxConcurrent: 1 });
    void setup.llm.track(never, { models: ["a"] });
    void setup.llm.track(() => setup.clock.sleep(7000), { models: ["b"] });
    assert.deepEqual(await story(setup, { b: () => 1 }), ["b at 7000: ok"]);
  });

  it("waits where fallbackOn rules the next tier out, and goes back when it rules out the rest", async () => {
    const calls = () => ({ a: scripted(throttled(8), "ok"), b: scripted(httpError(401)), c: () => 1 });
    assert.deepEqual(await story(onFakeClock(), calls(), { fallbackOn: ["overloaded"] }), [
      "a at 0: retry",
      "a at 9000: ok",
    ]);
    const options = { models: ["a", "b", "c"], fallbackOn: ["rate_limit"] };
    assert.deepEqual((await story(onFakeClock(), calls(), options)).slice(1), [
      "b at 0: not_retryable",
      "a at 9000: ok",
    ]);
  });

  it("adapts the input only if it does come back", async () => {
    const inputs = [];
    const options = { input: 1, adapt: { any: (input) => inputs.push(input) + 1 } };
    await story(onFakeClock(), { a: scripted(throttled(20)), b: () => 1 }, options);
    assert.deepEqual(inputs, []);
    const a = scripted(throttled(20), "ok");
    await story(onFakeClock(), { a, b: scripted(httpError(401)) }, options);
    assert.deepEqual(
      a.contexts.map(({ input }) => input),
      [1, 2],
    );
  });

  it("goes back to the first tier as a hedge, if the second is slow", async () => {
    const calls = { a: scripted(throttled(4), "ok"), b: never };
    assert.deepEqual(await story(onFakeClock({ hedgeAfterMs: 60_000 }), calls), [
      "a at 0: failover",
      "b at 0: outrun",
      "a at 60000: ok",
    ]);
  });

  it("leaves the first tier running when a hedge fails in a way that fallbackOn does not name", async () => {
    const setup = onFakeClock({ hedgeAfterMs: 100 });
    const calls = { a: () => setup.clock.sleep(500), b: scripted(httpError(401)) };
    assert.deepEqual(await story(setup, calls, { models: ["a", "b", "c"], fallbackOn: ["overloaded"] }), [
      "a at 0: ok",
      "b at 100: not_retryable",
    ]);
  });
});

describe("a hedge under a fallbackOn that leaves 429s out", () => {
  const options = { fallbackOn: ["overloaded", "timeout"], hedgeAfterMs: 5000 };
  const blocked = httpError(400, {}, { code: "content_policy_violation" });
  const limited = () => onFakeClock({ rateLimit: { requestsPerMinute: 1 } });

  it("starts for a request that hangs, though it has used the limit up", async () => {
    assert.deepEqual(await story(limited(), { a: never, b: () => 1 }, options), [
      "a at 0: outrun",
      "b at 5000: ok",
    ]);
  });

  it("starts for a retry that hangs after a 429", async () => {
    const a = scripted(throttled(8), never);
    assert.deepEqual(await story(onFakeClock(), { a, b: () => 1 }, options), [
      "a at 0: retry",
      "a at 9000: outrun",
      "b at 14000: ok",
    ]);
  });

  for (const [title, first, more] of [
    ["a 429, if fallbackOn leaves timeouts out too", throttled(1), { fallbackOn: ["auth"] }],
    ["a 503, with no kind in fallbackOn", httpError(503), { fallbackOn: [] }],
    ["blocked content", blocked, { maxAttempts: { content_policy: 2 } }],
    ["blocked content, by default", blocked, { maxAttempts: { content_policy: 2 }, fallbackOn: undefined }],
  ]) {
    it(`does not start for a slow retry after ${title}`, async () => {
      const setup = onFakeClock();
      const calls = { a: scripted(first, () => setup.clock.sleep(20_000)), b: () => 1 };
      const tiers = (await story(setup, calls, { ...options, ...more })).map(([tier]) => tier);
      assert.deepEqual(tiers, ["a", "a"]);
    });
  }

  for (const [title, answersAfterMs, expected] of [
    ["counts from when a queued request is sent", 6000, ["a at 61000: outrun", "b at 66000: ok"]],
    ["does not start for one that has only queued", 4900, ["a at 61000: ok"]],
  ]) {
    it(title, async () => {
      const setup = limited();
      await setup.llm.run(() => 1, { models });
      const calls = { a: () => setup.clock.sleep(answersAfterMs), b: () => 1 };
      assert.deepEqual(await story(setup, calls, options), expected);
    });
  }
});

describe("a tier in trouble", () => {
  for (const [title, count, seconds] of [
    ["three 429s", 3, 30],
    ["three hints that are too long", 3, 9999],
  ]) {
    it(`is passed over at once after ${title}, also under fallbackOn: ["rate_limit"]`, async () => {
      const setup = onFakeClock({ maxAttempts: 1 });
      await Promise.all(many(count, () => setup.llm.track(scripted(throttled(seconds)), { models: ["a"] })));
      assert.deepEqual(await story(setup, { b: () => 1 }, { fallbackOn: ["rate_limit"] }), ["b at 0: ok"]);
    });
  }

  for (const error of [httpError(401), httpError(402)]) {
    it(`is passed over after three ${error.status}s, and tried again now and then until it answers`, async () => {
      const { llm, clock, records } = onFakeClock();
      const startedAt = clock.now();
      const triedAt = [];
      const a = () => (triedAt.push((clock.now() - startedAt) / 1000) < 6 ? Promise.reject(error) : "a");
      for (let second = 0; second < 40; second++) {
        await llm.run(byModel({ a, b: () => "b" }), { models });
        await clock.advance(1000);
      }
      assert.deepEqual(triedAt, [0, 1, 2, 12, 22, ...many(8, (index) => 32 + index)]);
      assert.deepEqual(records.find(({ skipped }) => skipped).skipped, [{ tier: "a", reason: "denied" }]);
    });
  }

  it("is passed over for an outage of the kind that fallbackOn names", async () => {
    const setup = onFakeClock({ maxAttempts: 1 });
    for (let count = 0; count < 10; count++)
      await setup.llm.track(scripted(httpError(500)), { models: ["a"] });
    assert.deepEqual(await story(setup, { b: () => 1 }, { fallbackOn: ["server"] }), ["b at 0: ok"]);
  });

  it("is still tried when the others fail, and its error is the one thrown", async () => {
    const setup = onFakeClock({ maxAttempts: 1 });
    const denied = httpError(401);
    for (let count = 0; count < 3; count++) await story(setup, { a: scripted(denied), b: () => 1 });
    const calls = { a: scripted(denied), b: scripted(httpError(503)) };
    assert.deepEqual(await story(setup, calls), ["b at 0: exhausted", "a at 0: not_retryable"]);
    await assert.rejects(setup.llm.run(byModel(calls), { models }), (error) => error === denied);
  });

  it("is passed over while its requests hang far past their usual time, and tried again after 30 s", async () => {
    const setup = onFakeClock();
    const { llm, clock, records } = setup;
    const healthy = { a: () => clock.sleep(3000), b: () => 1 };
    await story(setup, healthy);
    many(3, () => llm.track(never, { models }));
    await clock.advance(15_001);
    assert.deepEqual(
      [await story(setup, healthy), records.at(-1).skipped[0].reason],
      [["b at 0: ok"], "hanging"],
    );
    await clock.advance(30_000);
    assert.deepEqual(
      [await story(setup, healthy), await story(setup, healthy)],
      [["a at 0: ok"], ["a at 0: ok"]],
    );
  });

  it("is not taken for hanging while other requests are answered", async () => {
    const setup = onFakeClock();
    many(3, () => setup.llm.track(never, { models }));
    await story(setup, { a: () => 1 });
    await setup.clock.advance(60_000);
    assert.deepEqual(await story(setup, { a: () => 1 }), ["a at 0: ok"]);
  });

  for (const [options, tries] of [
    [{ failoverAfterMs: Infinity }, 6],
    [{ breaker: false }, 3],
    [{ breaker: { threshold: 9 } }, 3],
  ]) {
    it(`is tried by ${tries} of six runs with a bad key, under ${JSON.stringify(options)}`, async () => {
      const setup = onFakeClock(options);
      const a = scripted(httpError(401));
      for (let count = 0; count < 6; count++) await story(setup, { a, b: () => 1 });
      assert.equal(a.contexts.length, tries);
    });
  }

  it("is not passed over for one run that fails each time, nor in an outage under breaker: false", async () => {
    for (const [options, runs] of [
      [{}, 1],
      [{ breaker: false }, 9],
    ]) {
      const setup = onFakeClock(options);
      for (let count = 0; count < runs; count++)
        await story(setup, { a: scripted(httpError(503)), b: () => 1 });
      assert.deepEqual(await story(setup, { a: () => 1 }), ["a at 0: ok"]);
    }
  });

  it("is tried again by one run at a time, which leaves at once if it is still down", async () => {
    const setup = onFakeClock();
    const a = scripted(() => setup.clock.sleep(100).then(() => Promise.reject(httpError(503))));
    const burst = (count) =>
      setup.clock.finish(
        Promise.all(many(count, () => setup.llm.track(byModel({ a, b: () => 1 }), { models }))),
      );
    await burst(3);
    await setup.clock.advance(2000);
    a.contexts.length = 0;
    await burst(50);
    assert.equal(a.contexts.length, 1);
  });

  it("keeps all its attempts when the other tier fails", async () => {
    const setup = onFakeClock();
    for (let count = 0; count < 3; count++) await story(setup, { a: scripted(httpError(503)), b: () => 1 });
    const calls = { a: scripted(httpError(503), httpError(503), "ok"), b: scripted(httpError(401)) };
    assert.deepEqual(await story(setup, calls), [
      "b at 0: not_retryable",
      "a at 0: retry",
      "a at 750: retry",
      "a at 2250: ok",
    ]);
  });

  for (const [status, message, next] of [
    [402, "This request requires more credits, or fewer max_tokens.", "a"],
    [404, "Previous response with id 'resp_1' not found.", "a"],
    [403, "You do not have access to the file abc.", "a"],
    [404, "The model `a` does not exist.", "b"],
  ]) {
    it(`goes ${next === "a" ? "first" : "last"} after five times "${message}"`, async () => {
      const setup = onFakeClock();
      for (let count = 0; count < 5; count++)
        await story(setup, { a: scripted(httpError(status, {}, { message })), b: () => 1 });
      assert.deepEqual(await story(setup, { a: () => 1, b: () => 1 }), [`${next} at 0: ok`]);
    });
  }

  it("is passed over once the callers' own time limits have ended three hangs, but not for a cancel", async () => {
    for (const [name, next] of [
      ["TimeoutError", "b at 0: ok"],
      ["AbortError", "a at 0: ok"],
    ]) {
      const setup = onFakeClock();
      for (let count = 0; count < 3; count++) {
        const controller = new AbortController();
        setup.clock.setTimeout(() => controller.abort(new DOMException("over", name)), 500);
        await story(setup, { a: never }, { signal: controller.signal });
      }
      assert.deepEqual(await story(setup, { a: () => 1, b: () => 1 }), [next]);
    }
  });
});

describe("the order of tiers", () => {
  const at = (host, key) => [`https://${host}/v1`, { authorization: key }];
  const down = () => Promise.reject(httpError(503));
  function play(first, second, options) {
    const fallbacks = [
      { name: "second", ...second },
      { name: "elsewhere", target: at("two.example", "c"), call: () => 1 },
    ];
    const run = { models: ["a"], target: at("one.example", "a"), fallbacks };
    return story(onFakeClock(options), { a: first }, run);
  }

  it("leaves a tier at its first timeout", async () => {
    const setup = onFakeClock({ timeout: { attemptMs: 500 } });
    assert.deepEqual(await story(setup, { a: never, b: () => 1 }), ["a at 0: failover", "b at 500: ok"]);
  });

  it("prefers a short wait for the fallback to a second hang", async () => {
    const setup = onFakeClock({ timeout: { attemptMs: 4000 } });
    const calls = { a: never, b: scripted(throttled(2), "ok") };
    assert.equal((await story(setup, calls)).at(-1), "b at 6250: ok");
  });

  it("puts another host before another key after an outage, but not after a bad key", async () => {
    const second = { target: at("one.example", "b"), call: () => 1 };
    assert.deepEqual((await play(down, second)).slice(3), ["elsewhere at 2250: ok"]);
    assert.deepEqual((await play(scripted(httpError(401)), second)).slice(1), ["second at 0: ok"]);
  });

  it("counts failoverAfterMs over all tiers together", async () => {
    const second = { target: "unnamed host", call: down };
    assert.equal((await play(down, second)).at(-1), "elsewhere at 3000: ok");
  });
});
