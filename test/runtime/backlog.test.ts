import assert from "node:assert/strict";
import { httpError, many, onFakeClock, scripted } from "../support/policies.js";
import { bursts, job, steady, together } from "../support/traffic/arrivals.js";
import { bareSdk, defaultPolicy } from "../support/traffic/clients.js";
import { harmsOf, shareAnswered } from "../support/traffic/harm.js";
import { JOB_CLIENTS, playJob } from "../support/traffic/job.js";
import { atRandom, bucket, down } from "../support/traffic/providers.js";
import { simulate } from "../support/traffic/simulate.js";

const throttled = (seconds) => httpError(429, seconds ? { "retry-after": String(seconds) } : {});
const thrice = (seconds) => many(3, () => throttled(seconds));

describe("the backlog", () => {
  it("sends a run that has spent its attempts on 429s once its hint is over, and logs that wait", async () => {
    const { llm, clock } = onFakeClock();
    const { status, attempts } = await clock.finish(llm.track(scripted(...thrice(4), "a")));
    assert.deepEqual([status, attempts[3].queuedFor, attempts[3].queuedMs], ["success", "cooldown", 5000]);
  });

  it("sends the oldest first, even after that has been refused again", async () => {
    const { llm, clock } = onFakeClock();
    const answered = [];
    const start = (name, ...more) => llm.run(scripted(...thrice(1), ...more, () => answered.push(name)));
    await clock.finish(Promise.all([start("first", throttled(5)), start("second"), start("third")]));
    assert.deepEqual(answered, ["first", "second", "third"]);
  });

  it("keeps no new run waiting", async () => {
    const { llm, clock } = onFakeClock();
    many(50, () => llm.track(scripted(throttled(20))));
    await clock.advance(50_000);
    assert.equal(llm.health()[0].queued, 50);
    assert.equal((await llm.track(() => "a")).attempts[0].queuedMs, undefined);
  });

  it("gives a run more than ten attempts only while the target answers others", async () => {
    const { llm, clock } = onFakeClock();
    const refusing = () => llm.run(() => "another").then(() => Promise.reject(throttled()));
    assert.equal((await clock.finish(llm.track(refusing))).attempts.length, 63);
  });

  it("is not given up when a few runs come on top of a large burst", async () => {
    const traffic = together(bursts({ calls: 200 }), bursts({ calls: 30, fromSeconds: 20 }));
    assert.equal(shareAnswered(await simulate({ traffic, provider: bucket(1) }, defaultPolicy)), 1);
  });

  it("comes after every other tier, and not at all under maxAttempts", async () => {
    const { llm, clock } = onFakeClock({ failoverAfterMs: Infinity });
    const tiersOf = async (options) =>
      (await clock.finish(llm.track(scripted(...thrice(), httpError(401), "a"), options))).attempts
        .map(({ tier }) => tier)
        .join("");
    assert.equal(await tiersOf({ models: ["a", "b"] }), "aaaba");
    assert.equal(await tiersOf({ models: ["c"], maxAttempts: 3 }), "ccc");
  });

  it("is given up when it has stood still for waitMs, with the provider's own error", async () => {
    const refusals = many(6, () => throttled(100));
    for (const [waitMs, ending] of [
      [undefined, refusals[0].message],
      [600_000, "a"],
    ]) {
      const { llm, clock } = onFakeClock({ timeout: { waitMs } });
      const { value, error } = await clock.finish(llm.track(scripted(...refusals, "a")));
      assert.equal(value ?? error.message, ending);
    }
  });

  for (const workers of [50, 400]) {
    it(`finishes a job of ${workers} workers under a limit`, async () => {
      const scenario = { traffic: job({ calls: 1000, workers }), provider: bucket(10) };
      assert.equal(shareAnswered(await simulate(scenario, defaultPolicy)), 1);
    });
  }

  it("finishes a job under a limit on tokens", async () => {
    assert.equal((await playJob(JOB_CLIENTS.noOption, { count: 100 })).answered, 100);
  });

  it("is given up under traffic that stays above the limit, and so costs no more than the SDK", async () => {
    const scenario = { traffic: steady(15, 120), provider: bucket(5) };
    const [ours, bare] = [await simulate(scenario, defaultPolicy), await simulate(scenario, bareSdk)];
    assert.deepEqual(harmsOf(ours, bare), []);
    assert.ok(ours.answerTimes.at(-1) < 20_000, String(ours.answerTimes.at(-1)));
  });
});

describe("the measure of harm", () => {
  it("catches a client that loses calls, answers late or wastes requests", async () => {
    const scenario = { traffic: steady(5, 100), provider: atRandom(0.3, down) };
    const harmsBy = async (client) =>
      harmsOf(await simulate(scenario, client), await simulate(scenario, bareSdk));
    const once = (world) => (request) => world.send("first", request);
    const slow = (world) => (request) => world.clock.sleep(10_000).then(() => bareSdk(world)(request));
    const twice = (world) => (request) => Promise.any([1, 2].map(() => bareSdk(world)(request)));
    assert.deepEqual(
      [await harmsBy(once), await harmsBy(slow), await harmsBy(twice)],
      [["loses calls"], ["answers late"], ["wastes requests"]],
    );
  });
});
