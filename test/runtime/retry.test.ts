import assert from "node:assert/strict";
import { attemptsOf, backoffDelay, policy, withJitter } from "../../runtime/index.js";
import { httpError, onFakeClock, scripted } from "../support/policies.js";

async function attemptsFor(error, options = {}, runOptions = {}) {
  const { llm, clock } = onFakeClock({ breaker: false, ...options });
  return (await clock.finish(llm.track(scripted(error), runOptions))).attempts;
}

const delays = (attempts) => attempts.map(({ delayMs }) => delayMs);

describe("attempts per kind", () => {
  const TABLE = [
    ["rate_limit", httpError(429), 13],
    ["overloaded", httpError(503), 3],
    ["server", httpError(500), 3],
    ["server", httpError(501), 3],
    ["network", Object.assign(new Error("x"), { code: "ECONNRESET" }), 3],
    ["timeout", httpError(408), 3],
    ["format", new SyntaxError("x"), 1],
    ["token_limit", Object.assign(new Error("x"), { type: "TOKEN_LIMIT" }), 1],
    ["auth", httpError(401), 1],
    ["quota", httpError(402), 1],
    ["not_found", httpError(404), 1],
    ["bad_request", httpError(400), 1],
    ["unknown", new Error("x"), 1],
  ];
  for (const [kind, error, count] of TABLE) {
    it(`${kind} (${error.message}) gets ${count}`, async () =>
      assert.deepEqual(
        (await attemptsFor(error)).map((attempt) => attempt.kind),
        Array(count).fill(kind),
      ));
  }

  it("a number sets the retried kinds only, and an object the kinds it names", async () => {
    const counts = (maxAttempts) =>
      Promise.all(
        [httpError(429), httpError(401), new Error("x")].map(
          async (error) => (await attemptsFor(error, { maxAttempts })).length,
        ),
      );
    assert.deepEqual(await counts(2), [2, 1, 1]);
    assert.deepEqual(await counts({ unknown: 3 }), [13, 1, 3]);
  });

  it("a run's own limit wins over the policy's", async () => {
    assert.equal((await attemptsFor(httpError(503), { maxAttempts: 5 }, { maxAttempts: 2 })).length, 2);
  });

  it('a provider\'s "do not retry" overrides every limit', async () => {
    assert.equal(
      (await attemptsFor(httpError(500, { "x-should-retry": "false" }), { maxAttempts: { server: 9 } }))
        .length,
      1,
    );
  });

  it("the policy's classify corrects the verdict, and cannot break a run", async () => {
    assert.equal((await attemptsFor(new Error("x"), { classify: () => "server" })).length, 3);
    assert.equal((await attemptsFor(httpError(503), { classify: () => ({ retryable: false }) })).length, 1);
    assert.equal((await attemptsFor(httpError(503), { classify: () => assert.fail() })).length, 3);
  });
});

describe("run and track", () => {
  it("throw the very error, and list its attempts", async () => {
    const { llm, clock } = onFakeClock();
    const last = httpError(503);
    await assert.rejects(
      clock.finish(llm.run(scripted(httpError(500), httpError(502), last))),
      (error) => error === last,
    );
    assert.deepEqual(
      attemptsOf(last).map(({ number, httpStatus, reason }) => [number, httpStatus, reason]),
      [
        [1, 500, "retry"],
        [2, 502, "retry"],
        [3, 503, "exhausted"],
      ],
    );
    assert.deepEqual(attemptsOf("anything else"), []);
  });

  it("give a call its attempt number and the last failure, even through a spread", async () => {
    const { llm, clock } = onFakeClock();
    const first = httpError(503);
    const call = scripted(first, "fine");
    assert.equal(await clock.finish(llm.run(call)), "fine");
    const second = { ...call.contexts[1] };
    assert.deepEqual(
      [second.attempt, second.lastFailure.kind, second.lastFailure.error],
      [2, "overloaded", first],
    );
    assert.equal(second.signal.aborted, false);
  });

  it("pass on falsy values, thrown or returned, and a synchronous throw", async () => {
    const llm = policy();
    for (const value of [undefined, null, 0, ""]) {
      assert.equal(await llm.run(() => value), value);
      await assert.rejects(
        llm.run(() => {
          throw value;
        }),
        (error) => error === value,
      );
    }
  });

  it("return the application's own data although it has an error field", async () => {
    const extracted = { error: { message: "disk full", code: 507 }, severity: "high" };
    assert.equal((await policy().track(() => extracted)).status, "success");
  });
});

describe("waits", () => {
  it("double, with equal jitter", async () =>
    assert.deepEqual(delays(await attemptsFor(httpError(503), { maxAttempts: 4 })), [750, 1500, 3000, 0]));

  for (const [jitter, expected] of Object.entries({
    none: [100, 300, 500],
    full: [50, 150, 250],
    decorrelated: [200, 300, 300],
  })) {
    it(`follow ${jitter} jitter and stay under maxMs`, async () => {
      const attempts = await attemptsFor(httpError(503), {
        maxAttempts: 4,
        backoff: { baseMs: 100, factor: 3, maxMs: 500, jitter },
      });
      assert.deepEqual(delays(attempts), [...expected, 0]);
    });
  }

  const HINTS = [
    ["seconds", { "retry-after": "2" }, 2250],
    ["many seconds, whose jitter is at most 2 s", { "retry-after": "40" }, 41_000],
    ["milliseconds", { "retry-after-ms": "80", "retry-after": "1" }, 90],
    ["an HTTP date", { "Retry-After": new Date(1_700_000_004_000).toUTCString() }, 4500],
    [
      "an HTTP date from a server whose clock differs",
      { "retry-after": "Wed, 01 Jan 2020 00:00:08 GMT", date: "Wed, 01 Jan 2020 00:00:00 GMT" },
      9000,
    ],
    ...["soon", "-1", "", "1e9"].map((junk) => [`junk "${junk}"`, { "retry-after": junk }, 750]),
  ];
  for (const [name, headers, expected] of HINTS) {
    it(`read a hint given as ${name}`, async () =>
      assert.equal((await attemptsFor(httpError(429, headers)))[0].delayMs, expected));
  }

  it("are not begun for Retry-After: 999999, which is logged, and the next tier is tried at once", async () => {
    const { llm, clock } = onFakeClock();
    const startedAt = clock.now();
    const { value, attempts } = await llm.track(
      scripted(httpError(429, { "retry-after": "999999" }), "backup"),
      { models: ["a", "b"] },
    );
    assert.deepEqual(
      [value, attempts[0].reason, attempts[0].retryAfterMs, clock.now()],
      ["backup", "hint_too_long", 999_999_000, startedAt],
    );
  });

  it("are not begun if they would pass waitMs or totalMs", async () => {
    const reasons = async (timeout) =>
      (await attemptsFor(httpError(503), { timeout })).map(({ reason }) => reason);
    assert.deepEqual(await reasons({ waitMs: 2000 }), ["retry", "wait_limit"]);
    assert.deepEqual(await reasons({ totalMs: 700 }), ["deadline"]);
  });

  it("are available to loops of your own", () => {
    assert.deepEqual(
      [1, 2, 20, 5000].map((attempt) => backoffDelay(attempt, { jitter: "none" })),
      [1000, 2000, 30_000, 30_000],
    );
    const jittered = Array.from({ length: 200 }, () => withJitter(2));
    assert.ok(jittered.every((ms) => ms >= 2 && ms <= 2.5) && new Set(jittered).size > 1);
    assert.equal(withJitter(undefined), 0);
  });
});

describe("options", () => {
  const WRONG = [
    [{ maxRetries: 3 }, /policy\.maxRetries is not an option\. Use maxAttempts, which counts the first call/],
    [{ maxAttempts: 0 }, /policy\.maxAttempts must be a whole number, 1 or more, got 0/],
    [{ maxAttempts: NaN }, /maxAttempts must be .* got NaN/],
    [{ maxAttempts: "3" }, /maxAttempts must be .* got "3"/],
    [{ maxAttempts: { ratelimit: 2 } }, /maxAttempts\.ratelimit is not an option\. Use one of rate_limit,/],
    [{ backoff: { baseMs: -1 } }, /backoff\.baseMs must be a finite number, 0 or more, got -1/],
    [
      { backoff: { jitter: true } },
      /backoff\.jitter must be one of equal, full, decorrelated, none, got true/,
    ],
    [
      { timeout: 5000 },
      /policy\.timeout must be an object with some of attemptMs, firstChunkMs, idleMs, waitMs, totalMs, got 5000/,
    ],
    [{ timeout: { attemptMs: 0 } }, /timeout\.attemptMs must be milliseconds above 0/],
    [{ breaker: { treshold: 2 } }, /breaker\.treshold is not an option\. Use one of threshold, resetAfterMs/],
    [{ constructor: 1 }, /policy\.constructor is not an option/],
  ];
  for (const [options, message] of WRONG)
    it(`refuses ${message.source.slice(0, 40)}`, () => assert.throws(() => policy(options), message));

  it("refuses a wrong run before anything is sent", async () => {
    const call = scripted("unused");
    await assert.rejects(
      policy().run(call, { fallback: [] }),
      /options\.fallback is not an option\. Use one of .*fallbacks/,
    );
    await assert.rejects(policy().track(call, { models: [] }), /options\.models must be at least one model/);
    await assert.rejects(
      policy().run(call, { fallbacks: [{ name: "x" }] }),
      /fallbacks\[0\]\.call must be a function/,
    );
    await assert.rejects(policy().run(Promise.resolve()), /call must be a function, got object/);
    assert.throws(
      () => policy().stream(call, { validate: () => true }),
      /options\.validate must be left out/,
    );
    assert.equal(call.contexts.length, 0);
  });
});
