import assert from "node:assert/strict";
import { httpError, many, never, onFakeClock, scripted } from "../support/policies.js";

const states = (records) => records.filter(({ type }) => type === "breaker").map(({ state }) => state);

/** A policy whose default target has just opened its breaker. */
async function opened(options = {}, runOptions = {}) {
  const setup = onFakeClock({ maxAttempts: 1, breaker: { threshold: 5 }, ...options });
  for (let count = 0; count < 5; count++) await setup.llm.track(scripted(httpError(503)), runOptions);
  assert.deepEqual(states(setup.records), ["open"]);
  return setup;
}

describe("the textbook breaker", () => {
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

  it("sends another probe when one has hung for ten seconds", async () => {
    const { llm, clock } = await opened();
    void llm.track(never);
    const { attempts, value } = await clock.finish(llm.track(() => "second probe"));
    assert.deepEqual([value, attempts[0].queuedMs], ["second probe", 11_100]);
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
    const { llm, clock, records } = onFakeClock({ maxAttempts: 1, breaker: { threshold: 5 } });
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

  it("fails at once when the probe is far off, with the provider's status in the cause", async () => {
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
