import assert from "node:assert/strict";
import { seeded } from "../support/fake-clock.js";
import { playCallers, SHAPES } from "../support/load-shapes.js";
import { httpError, never, onFakeClock, scripted } from "../support/policies.js";

const many = (count, start) => Array.from({ length: count }, (_, index) => start(index));
const states = (records) => records.filter(({ type }) => type === "breaker").map(({ state }) => state);

/** A policy whose default target has just opened its breaker. */
async function opened(options = {}, runOptions = {}) {
  const setup = onFakeClock({ maxAttempts: 1, ...options });
  for (let count = 0; count < 5; count++) await setup.llm.track(scripted(httpError(503)), runOptions);
  assert.deepEqual(states(setup.records), ["open"]);
  return setup;
}

describe("the breaker", () => {
  it("sends one probe for 100 waiting calls, reopens when that fails, and lets all in when one succeeds", async () => {
    const { llm, clock, records } = await opened();
    const call = scripted(
      () => clock.sleep(50).then(() => Promise.reject(httpError(503))),
      () => clock.sleep(50),
    );
    const outcomes = Promise.all(many(100, () => llm.track(call)));
    await clock.advance(1140);
    assert.equal(call.contexts.length, 1);
    await clock.advance(2230);
    assert.equal(call.contexts.length, 2);
    assert.equal((await clock.finish(outcomes)).filter(({ status }) => status === "success").length, 99);
    assert.deepEqual(states(records), ["open", "half_open", "open", "half_open", "closed"]);
  });

  it("frees the slot of an aborted probe", async () => {
    const { llm, clock } = await opened();
    const controller = new AbortController();
    const probe = llm.track(never, { signal: controller.signal });
    const next = llm.run(() => "second probe");
    await clock.advance(2000);
    controller.abort();
    assert.deepEqual([(await probe).status, await next], ["aborted", "second probe"]);
  });

  it("stays closed when ten users press stop, or for errors that are not outages", async () => {
    const { llm, clock, records } = onFakeClock({ maxAttempts: 1 });
    for (let count = 0; count < 10; count++) {
      const controller = new AbortController();
      const running = llm.track(never, { signal: controller.signal });
      controller.abort();
      await running;
      for (const status of [400, 401, 429]) await clock.finish(llm.track(scripted(httpError(status))));
    }
    assert.deepEqual(states(records), []);
  });

  it("sends a call to its next tier at once, and says so in the log", async () => {
    const { llm, records } = await opened({}, { models: ["a"] });
    assert.equal(await llm.run(({ model }) => model, { models: ["a", "b"] }), "b");
    assert.deepEqual(records.at(-1).skipped, [{ tier: "a", reason: "circuit_open" }]);
  });

  it("fails at once when the probe is far off, with the provider's error as the cause", async () => {
    const { llm } = await opened({ breaker: { resetAfterMs: 30_000 } });
    const { error } = await llm.track(() => assert.fail());
    assert.deepEqual([error.code, error.cause.status], ["CIRCUIT_OPEN", 503]);
  });

  it("gives a run its provider's error rather than CIRCUIT_OPEN", async () => {
    const { llm } = onFakeClock({ breaker: { threshold: 1, resetAfterMs: 30_000 } });
    await assert.rejects(llm.run(scripted(httpError(503))), { status: 503 });
  });

  it("stays open twice as long each time, up to a minute", async () => {
    const { llm, clock, records } = await opened({ random: () => 0 });
    for (let probe = 0; probe < 7; probe++)
      await clock.advance(60_000).then(() => llm.track(scripted(httpError(503))));
    assert.deepEqual(
      records.flatMap(({ openForMs }) => openForMs ?? []),
      [1000, 2000, 4000, 8000, 16_000, 32_000, 60_000, 60_000],
    );
  });

  it("keeps targets apart, named or objects, and forgets an idle one", async () => {
    const tenant = {};
    const { llm, clock, records } = await opened({ breaker: { resetAfterMs: 30_000 } }, { target: tenant });
    const statuses = await Promise.all(
      [tenant, {}, "named", undefined].map(async (target) => (await llm.track(() => 1, { target })).status),
    );
    assert.deepEqual(statuses, ["failed", "success", "success", "success"]);
    await clock.advance(400_000);
    await llm.run(() => 1, { target: tenant });
    assert.deepEqual(states(records), ["open"]);
  });
});

describe("the cooldown", () => {
  it("keeps 50 calls told to wait 2 s from resending early or together", async () => {
    const { llm, clock } = onFakeClock({ random: seeded(1) });
    const startedAt = clock.now();
    const times = await clock.finish(
      Promise.all(
        many(50, () =>
          llm.run(scripted(httpError(429, { "retry-after": "2" }), () => clock.now() - startedAt)),
        ),
      ),
    );
    assert.ok(Math.min(...times) >= 2000);
    assert.equal(new Set(times).size, 50);
  });

  it("pauses other callers, lets them in by order of arrival, and costs them no attempt", async () => {
    const { llm, clock } = onFakeClock({ maxAttempts: 1 });
    await llm.track(scripted(httpError(429, { "retry-after": "5" })));
    const order = [];
    const outcomes = await clock.finish(Promise.all(many(20, (index) => llm.track(() => order.push(index)))));
    assert.deepEqual(
      order,
      many(20, (index) => index),
    );
    assert.deepEqual(
      [outcomes[0].attempts.length, outcomes[0].attempts[0].queuedMs, outcomes[0].attempts[0].queuedFor],
      [1, 5000, "cooldown"],
    );
  });

  it("lasts no longer than maxRetryAfterMs, and is not waited for by a call that has another tier", async () => {
    const { llm, clock } = onFakeClock();
    await llm.track(scripted(httpError(429, { "retry-after": "999999" })), { models: ["a"] });
    assert.equal(await llm.run(({ model }) => model, { models: ["a", "b"] }), "b");
    assert.equal((await clock.finish(llm.track(() => 1, { models: ["a"] }))).attempts[0].queuedMs, 60_000);
  });
});

describe("200 callers on one default policy", () => {
  async function play(shape) {
    const { llm, clock } = onFakeClock({ random: seeded(7), onEvent: undefined });
    const [behave, startedAt] = [shape.provider(), clock.now()];
    let requests = 0;
    async function call({ model }) {
      requests++;
      await clock.sleep(5);
      const { status, headers, delayMs = 5 } = behave(clock.now() - startedAt, model);
      await clock.sleep(delayMs);
      if (status) throw httpError(status, headers);
    }
    const time = { now: () => clock.now(), sleep: (ms) => clock.sleep(ms) };
    const result = await clock.finish(
      playCallers(shape, 200, time, () => llm.run(call, { models: shape.models })),
    );
    return { ...result, requests, llm, clock };
  }

  /** The fewest successes, the most requests and the longest p99, in the fake clock's time. */
  const GOALS = {
    limit: [200, 420, 11_375],
    outage: [0, 25, 10_000],
    blip: [200, 420, 5000],
    flaky: [196, 260, 6000],
    failover: [200, 420, 2000],
    noHint: [200, 480, 13_000],
    slowLimit: [198, 480, 120_500],
    slowAnswers: [200, 420, 42_000],
    shedding: [200, 260, 8000],
  };
  for (const [key, [succeeded, requests, p99Ms]] of Object.entries(GOALS)) {
    it(`${SHAPES[key].title}, and then full speed again`, async () => {
      const { llm, clock, ...result } = await play(SHAPES[key]);
      assert.ok(
        result.succeeded >= succeeded && result.requests <= requests && result.p99Ms <= p99Ms,
        JSON.stringify(result),
      );
      await clock.advance(60_000);
      const options = { models: SHAPES[key].models };
      await llm.run(() => 1, options);
      const later = await Promise.all(many(200, () => llm.track(() => 1, options)));
      assert.ok(
        later.every(({ status, attempts }) => status === "success" && attempts[0].queuedMs === undefined),
      );
    });
  }
});
