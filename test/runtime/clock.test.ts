import assert from "node:assert/strict";
import { policy } from "../../runtime/index.js";
import { httpError, many, onFakeClock, scripted } from "../support/policies.js";

describe("a clock that steps back an hour", () => {
  it("loses none of the time that had passed, on the system's clock", async () => {
    const [dateNow, uptime] = [Date.now, performance.now()];
    const llm = policy();
    try {
      const { attempts } = await llm.track(() => {
        Date.now = () => dateNow() - 3_600_000;
        performance.now = () => uptime + 50_000;
      });
      assert.equal(Math.round(attempts[0].durationMs / 10_000), 5);
    } finally {
      Date.now = dateNow;
      delete performance.now;
    }
  });

  const TROUBLES = {
    "a rateLimit": [1, httpError(400), { rateLimit: { requestsPerMinute: 1 } }],
    "an open breaker": [5, httpError(503), { breaker: { threshold: 5 } }],
  };
  for (const [title, [count, error, options]] of Object.entries(TROUBLES)) {
    it(`does not prolong ${title}, and the log follows the clock`, async () => {
      const { llm, clock, records } = onFakeClock({ maxAttempts: 1, ...options });
      await Promise.all(many(count, () => llm.track(scripted(error))));
      clock.time -= 3_600_000;
      const { value, attempts } = await clock.finish(llm.track(() => "ok"));
      assert.deepEqual(
        [value, attempts[0].queuedMs <= 61_000, records.at(-1).time],
        ["ok", true, clock.now()],
      );
    });
  }
});
