import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import fc from "fast-check";
import { seeded } from "../support/fake-clock.js";
import { drain, httpError, never, onFakeClock } from "../support/policies.js";

const FAILURES = {
  limited: () => httpError(429),
  hinted: () => httpError(429, { "retry-after": "2" }),
  farOff: () => httpError(429, { "retry-after": "500" }),
  down: () => httpError(503),
  denied: () => httpError(401),
  odd: () => new Error("odd"),
};
const LIMITS = { rate_limit: 63, overloaded: 3, timeout: 3, auth: 1, unknown: 1 };
const WAIT_MS = 20_000;
const MAX_HINT_MS = 300_000;

const step = fc.record({
  does: fc.constantFrom("answers", "hangs", "breaks late", "down", "down", ...Object.keys(FAILURES)),
  afterMs: fc.nat(300),
});
const plan = fc.record({
  steps: fc.array(step, { minLength: 1, maxLength: 8 }),
  startMs: fc.nat(4000),
  abortMs: fc.option(fc.nat(8000), { freq: 2, nil: undefined }),
  models: fc.constantFrom(["a"], ["a", "b"]),
  isStream: fc.boolean(),
});
const policyOptions = fc.record({
  breaker: fc.constantFrom(false, { threshold: 1 }, { threshold: 5 }, {}),
  totalMs: fc.constantFrom(undefined, 6000),
  maxConcurrent: fc.constantFrom(undefined, 3),
  failoverAfterMs: fc.constantFrom(undefined, 0, Infinity),
});

/** Plays one run, and gives what its caller saw. */
async function play({ llm, clock }, { steps, startMs, abortMs, models, isStream }, signals) {
  const controller = new AbortController();
  signals.push(controller.signal);
  await clock.sleep(startMs);
  const timer = abortMs === undefined ? undefined : clock.setTimeout(() => controller.abort(), abortMs);
  let sent = 0;
  async function call({ signal }) {
    assert.equal(signal.aborted, false);
    const id = sent++;
    const { does, afterMs } = steps[id % steps.length];
    await clock.sleep(afterMs);
    if (FAILURES[does]) throw FAILURES[does]();
    if (does === "hangs") await never();
    return (async function* () {
      yield `${id} first`;
      if (does === "breaks late") throw FAILURES.down();
      yield `${id} second`;
    })();
  }
  const options = { models, signal: controller.signal };
  const seen = isStream
    ? await drain(llm.stream(call, options))
    : await llm.track((context) => call(context).then(() => "whole"), options);
  clock.clearTimeout(timer);
  return { ...seen, sent };
}

function checkAttempts(attempts) {
  for (const tier of ["a", "b"]) {
    const own = attempts.filter((attempt) => attempt.tier === tier);
    own.slice(0, -1).forEach(({ kind, reason, delayMs, retryAfterMs, startedAt, durationMs }, index) => {
      assert.ok(index + 1 < LIMITS[kind], `${kind} was sent again after attempt ${index + 1}`);
      const isHinted = retryAfterMs <= MAX_HINT_MS;
      // The backlog's wait is logged as a queue, and is never shorter than the hint.
      if (index >= 2)
        return assert.ok(own[index + 1].startedAt >= startedAt + durationMs + (retryAfterMs ?? 0));
      const [low, high] = isHinted
        ? [retryAfterMs, retryAfterMs * 1.25]
        : [500 * 2 ** index, 1000 * 2 ** index];
      // A tier that the run left and came back to logs no wait, but has kept it all the same.
      if (reason === "retry") assert.ok(delayMs >= low && delayMs <= high);
      assert.ok(own[index + 1].startedAt >= startedAt + durationMs + Math.max(low, delayMs));
    });
    assert.ok(
      own
        .slice(1)
        .reduce(
          (sum, { queuedMs = 0 }, index) => sum + queuedMs + own[index].delayMs,
          own[0]?.queuedMs ?? 0,
        ) <= WAIT_MS,
    );
  }
}

/** From the moment a textbook breaker opens until it closes, the attempts that start do not overlap. */
function checkProbes(records) {
  for (const tier of ["a", "b"]) {
    const changes = records.filter((record) => record.type === "breaker" && record.tier === tier);
    // Only an outage makes it hold requests back.
    const isOutage = ({ time }) =>
      records.some(
        (record) =>
          record.tier === tier &&
          record.startedAt + record.durationMs === time &&
          /overloaded|timeout/.test(record.kind),
      );
    if (!changes.every((change) => change.state !== "open" || isOutage(change))) continue;
    const isBenched = (time) =>
      (changes.findLast((change) => change.time <= time)?.state ?? "closed") !== "closed" &&
      !changes.some((change) => change.time === time && change.state !== "half_open");
    const probes = records
      .filter((record) => record.type === "attempt" && record.tier === tier && isBenched(record.startedAt))
      .sort((a, b) => a.startedAt - b.startedAt || a.durationMs - b.durationMs);
    probes
      .slice(1)
      .forEach(({ startedAt }, index) =>
        assert.ok(startedAt >= probes[index].startedAt + probes[index].durationMs, "two probes at once"),
      );
  }
}

describe("under random failures, aborts and concurrency", () => {
  it("every run settles once, within its limits, with one probe, nothing left behind and nothing streamed twice", () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(plan, { minLength: 1, maxLength: 25, size: "max" }),
        policyOptions,
        fc.integer(),
        async (plans, { totalMs, ...options }, seed) => {
          const setup = onFakeClock({
            ...options,
            random: seeded(seed),
            timeout: { attemptMs: 1000, waitMs: WAIT_MS, totalMs },
          });
          const { clock, records } = setup;
          const signals = [];
          const results = await clock.finish(Promise.all(plans.map((each) => play(setup, each, signals))));
          // Long enough for the test's own sleeps to end, and too short for a forgotten timeout to.
          await clock.advance(300);

          const ofType = (type) => records.filter((record) => record.type === type);
          assert.deepEqual(
            ofType("run")
              .map(({ runId }) => runId)
              .sort(),
            ofType("start")
              .map(({ runId }) => runId)
              .sort(),
          );
          assert.equal(ofType("run").length, plans.length);
          assert.equal(
            ofType("attempt").length,
            results.reduce((sum, { sent }) => sum + sent, 0),
          );
          for (const { runId, durationMs } of ofType("run")) {
            checkAttempts(ofType("attempt").filter((attempt) => attempt.runId === runId));
            assert.ok(durationMs <= (totalMs ?? Infinity) + 10);
          }
          if (options.breaker.threshold) checkProbes(records);
          for (const { chunks = [], error } of results.filter((result) => result.chunks?.length)) {
            const id = chunks[0].split(" ")[0];
            assert.deepEqual(chunks, [`${id} first`, `${id} second`].slice(0, error ? chunks.length : 2));
          }
          assert.equal(clock.timers.size, 0);
          assert.ok(signals.every((signal) => !getEventListeners(signal, "abort").length));
        },
      ),
      { seed: 3, numRuns: 250 },
    ));
});
