import assert from "node:assert/strict";
import { seeded } from "../support/fake-clock.js";
import { playCallers, SHAPES } from "../support/load-shapes.js";
import { httpError, many, onFakeClock } from "../support/policies.js";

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
    limit: [200, 750, 15_000],
    outage: [0, 600, 3700],
    blip: [200, 600, 3700],
    flaky: [196, 260, 6000],
    failover: [200, 420, 2000],
    noHint: [200, 750, 15_000],
    slowLimit: [200, 900, 135_000],
    slowAnswers: [200, 750, 42_000],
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
