import assert from "node:assert/strict";
import { policy, protectedFetch } from "../../runtime/index.js";
import { CLIENTS, openaiAt, request } from "../support/clients.js";
import { answer, failure } from "../support/fake-provider.js";
import {
  drain,
  httpError,
  many,
  never,
  onFakeClock,
  quick,
  scripted,
  useProviders,
} from "../support/policies.js";

const MODELS = { models: ["large", "small"] };
const ask = (llm, options) => llm.run(({ model }) => model, { ...MODELS, ...options });
const states = (llm) => llm.health().map(({ tier, state }) => `${tier} ${state}`);
const throttle = (llm, clock, seconds) => {
  many(20, () => llm.track(scripted(httpError(429, { "retry-after": String(seconds) }), "a")));
  return clock.advance(0);
};

describe("health", () => {
  it("gives each tier's state as of now, and forgets an idle one", async () => {
    const { llm, clock } = onFakeClock({ maxAttempts: 1, breaker: { threshold: 1, resetAfterMs: 9000 } });
    assert.deepEqual(llm.health(), []);
    await llm.run(scripted(httpError(503), "a"), { ...MODELS, target: "sk-a-tenant-key" });
    await clock.advance(1000);
    const common = { target: "***", calls: 0, queued: 0 };
    assert.deepEqual(llm.health(), [
      { ...common, tier: "large", state: "open", reason: "circuit_open", readyInMs: 8000 },
      { ...common, tier: "small", state: "ok" },
    ]);
    await clock.advance(400_000);
    assert.deepEqual(llm.health(), []);
  });

  it("counts a stream until it ends, and shows a full tier as paced", async () => {
    const { llm, clock } = onFakeClock({ maxConcurrent: 1 });
    const stream = llm.stream(() => ReadableStream.from(["a", "b"]));
    await stream.next();
    const next = llm.run(() => "a");
    const view = () => llm.health().map(({ state, calls, queued }) => [state, calls, queued]);
    assert.deepEqual(view(), [["paced", 2, 1]]);
    await drain(stream);
    await clock.finish(next);
    assert.deepEqual(view(), [["ok", 0, 0]]);
  });

  it("shows a stream that has been going for longer than a target is remembered", async () => {
    const { llm, clock } = onFakeClock();
    const stream = llm.stream(() => ReadableStream.from(["a", "b"]));
    await stream.next();
    await clock.advance(400_000);
    assert.deepEqual(
      llm.health().map(({ calls }) => calls),
      [1],
    );
    await drain(stream);
  });

  it("shows a dead key and 429s as open until a request gets through, and a backlog as paced", async () => {
    const { llm, clock, records } = onFakeClock();
    const view = () => llm.health().map(({ tier, state, reason }) => `${tier} ${state} ${reason}`);
    for (let count = 0; count < 3; count++) await llm.track(scripted(httpError(401)), { models: ["dead"] });
    const refused = httpError(429, { "retry-after": "4" });
    const runs = many(3, () => llm.run(scripted(refused, refused, refused, refused, "a")));
    await clock.advance(0);
    assert.deepEqual(view(), ["dead open denied", "primary open throttled"]);
    await clock.advance(10_000);
    assert.deepEqual([view()[1], llm.health()[1].queued], ["primary paced undefined", 3]);
    await clock.finish(Promise.all(runs));
    await llm.run(() => "a", { models: ["dead"] });
    assert.deepEqual(view(), ["dead ok undefined", "primary ok undefined"]);
    const { tier, reason, pausedForMs } = records.find(({ type }) => type === "pause");
    assert.deepEqual([tier, reason, pausedForMs], ["primary", "cooldown", 4000]);
  });
});

describe("stats", () => {
  it("counts runs by outcome, attempts, waits and tokens, with nobody listening", async () => {
    const { llm, clock } = onFakeClock({ onEvent: undefined, backoff: { jitter: "none" } });
    const before = llm.stats();
    await llm.run(({ reportUsage }) => reportUsage({ inputTokens: 5, outputTokens: NaN }));
    await clock.finish(llm.run(scripted(httpError(503), { usage: { input_tokens: 2, output_tokens: 3 } })));
    await llm.run(scripted(httpError(401), "a"), MODELS);
    await llm.track(scripted(httpError(400)));
    await drain(llm.stream(scripted(httpError(400)), { degrade: () => "a" }));
    assert.deepEqual(llm.stats(), {
      runs: 5,
      outcomes: { success: 1, recovered: 1, fallback: 1, cached: 0, degraded: 1, failed: 1, aborted: 0 },
      attempts: 7,
      waitedMs: 1000,
      inputTokens: 7,
      outputTokens: 3,
    });
    assert.equal(before.outcomes.success, 0);
  });
});

describe("listeners", () => {
  const provide = useProviders();

  it("tells onWait as each backoff, hint and queue begins", async () => {
    const { llm, clock } = onFakeClock({ backoff: { jitter: "none" }, rateLimit: { requestsPerMinute: 2 } });
    const start = clock.now();
    const waits = [];
    const onWait = ({ ms, reason, tier }) => {
      waits.push([clock.now() - start, ms, reason, tier]);
      throw new Error("It fails no call.");
    };
    const call = scripted(httpError(503), httpError(429, { "retry-after": "8" }), "a");
    assert.equal(await clock.finish(llm.run(call, { models: ["large"], onWait })), "a");
    assert.deepEqual(waits, [
      [0, 1000, "backoff", "large"],
      [1000, 9000, "retry_after", "large"],
      [10_000, 51_000, "rate_limit", "large"],
    ]);
  });

  it("gives onError each failed attempt's own error, a stream's late one too, and keeps it out of the log", async () => {
    const seen = [];
    const { llm, clock, records } = onFakeClock({
      onError: (error, { reason }) => seen.push([error, reason]),
    });
    const errors = [httpError(503), httpError(401, {}, { message: "secret" })];
    await clock.finish(llm.run(scripted(...errors, "a"), MODELS));
    await drain(
      llm.stream(async function* () {
        yield "a";
        throw errors[0];
      }),
    );
    assert.deepEqual(
      seen.map(([, reason]) => reason),
      ["retry", "not_retryable", "interrupted"],
    );
    assert.ok(seen[0][0] === errors[0] && seen[1][0] === errors[1] && seen[2][0].cause === errors[0]);
    assert.doesNotMatch(JSON.stringify(records), /secret/);
  });

  it("lets onError read a response that the SDK still needs", async () => {
    const { url } = await provide([failure(400, { code: "bad_thing" })]);
    let read;
    const fetch = protectedFetch(quick({ onError: (response) => (read = response.text()) }));
    await assert.rejects(openaiAt(url, { fetch }).chat.completions.create(request), { code: "bad_thing" });
    assert.match(await read, /bad_thing/);
  });

  it("calls every listener in a list, although one throws", async () => {
    const types = [];
    await policy({ onEvent: [assert.fail, ({ type }) => types.push(type)], onError: assert.fail }).run(
      () => "a",
    );
    assert.deepEqual(types, ["start", "attempt", "run"]);
    assert.throws(() => policy({ onEvent: [null] }), /onEvent\[0\] must be a function/);
  });

  it("takes onWait under protectedFetch", async () => {
    const { url } = await provide([failure(503), answer()]);
    const reasons = [];
    const fetch = protectedFetch(quick(), { onWait: ({ reason }) => reasons.push(reason) });
    await openaiAt(url, { fetch }).chat.completions.create(request);
    assert.deepEqual(reasons, ["backoff"]);
  });

  it("counts the tokens of Ollama and Cohere", async () => {
    for (const [name, edit] of [
      ["ollama", ['"done":true', '"done":true,"prompt_eval_count":7,"eval_count":3']],
      ["cohere", ['"id":"1"', '"id":"1","usage":{"tokens":{"input_tokens":7,"output_tokens":3}}']],
    ]) {
      const [llm, { url }] = [quick(), await provide([answer("a", { edit })])];
      await llm.run(() => CLIENTS[name].call(url));
      assert.deepEqual([llm.stats().inputTokens, llm.stats().outputTokens], [7, 3]);
    }
  });
});

describe("disable, enable and reset", () => {
  const provide = useProviders();

  it("skips a tier whatever fallbackOn says, even one that has not been used", async () => {
    const { llm, records } = onFakeClock();
    llm.disable("large");
    assert.deepEqual(states(llm), ["large disabled"]);
    assert.equal(await ask(llm, { fallbackOn: ["quota"] }), "small");
    assert.deepEqual(records.at(-1).skipped, [{ tier: "large", reason: "disabled" }]);
    llm.disable("small");
    await assert.rejects(ask(llm), { code: "DISABLED", message: /disable\(\)/ });
    assert.equal(await ask(llm, { degrade: () => "later" }), "later");
    llm.enable("large");
    assert.deepEqual([await ask(llm), states(llm)], ["large", ["large ok", "small disabled"]]);
    assert.throws(() => llm.disable(), /the tier given to disable must be/);
  });

  it("moves on the calls that are queued or backing off", async () => {
    const { llm, clock } = onFakeClock({ maxConcurrent: 1, failoverAfterMs: Infinity });
    const retried = llm.run(
      scripted(httpError(503), ({ model }) => model),
      MODELS,
    );
    void llm.track(never, MODELS);
    const queued = ask(llm);
    await clock.advance(10);
    llm.disable("large");
    assert.deepEqual([await queued, await retried], ["small", "small"]);
  });

  it("leaves a model's fallbacks on, although its name is in their target", async () => {
    const { llm } = onFakeClock();
    llm.disable("large");
    assert.equal(await ask(llm, { target: ["host", "large"] }), "small");
    assert.equal((await llm.track(() => "a", { target: ["host", "large"] })).status, "failed");
  });

  it("switches off a fallback whose own target names the model", async () => {
    const { llm } = onFakeClock();
    llm.disable("claude");
    const fallbacks = [
      { target: ["host", "claude"], call: () => "claude" },
      { target: ["host", "gemini"], call: () => "gemini" },
    ];
    assert.equal(await llm.run(scripted(httpError(401)), { fallbacks }), "gemini");
  });

  it("does not take the start of a model's version for a vendor", async () => {
    const { llm } = onFakeClock();
    llm.disable("gpt-4");
    for (const target of ["gpt-4.5", "gpt-4.1-mini"]) assert.equal(await llm.run(() => "a", { target }), "a");
  });

  it("keeps a call's wait if the tier is switched on again at once", async () => {
    const { llm, clock } = onFakeClock();
    const run = llm.track(scripted(httpError(429, { "retry-after": "30" }), "a"));
    await clock.advance(1000);
    llm.disable("primary");
    llm.enable("primary");
    const [first, second] = (await clock.finish(run)).attempts;
    assert.ok(second.startedAt - first.startedAt >= 30_000);
  });

  it("knows a vendor by its name, on any route, and a target by the name that health gives", async () => {
    const { llm } = onFakeClock();
    const targets = ["api.openai.com m #1", "openai.chat #1", "helpdesk-assistant", "api.anthropic.com #1"];
    const statuses = () =>
      Promise.all(targets.map(async (target) => (await llm.track(() => "a", { target })).status));
    await statuses();
    llm.disable("openai");
    llm.disable(llm.health()[2].target);
    assert.deepEqual(await statuses(), ["failed", "failed", "failed", "success"]);
  });

  it("switches off a model or a host under protectedFetch", async () => {
    const provider = await provide([answer()]);
    const llm = quick();
    const client = openaiAt(provider.url, { fetch: protectedFetch(llm) });
    const codeFor = (model) =>
      client.chat.completions.create({ ...request, model }).then(
        () => "ok",
        (error) => error.code,
      );
    llm.disable("large");
    assert.deepEqual([await codeFor("large"), await codeFor("small")], ["DISABLED", "ok"]);
    llm.disable(new URL(provider.url).host);
    assert.equal(await codeFor("small"), "DISABLED");
  });

  it("resets breakers, pauses and switches, but not what is in flight or has been used", async () => {
    const { llm, clock, records } = onFakeClock({ breaker: { threshold: 1, resetAfterMs: 60_000 } });
    await llm.run(scripted(httpError(503), "a"), MODELS);
    await throttle(llm, clock, 50);
    llm.disable("small");
    const late = llm.track(() => clock.sleep(10).then(() => Promise.reject(httpError(503))), {
      models: ["slow"],
      maxAttempts: 1,
    });
    llm.reset();
    await clock.finish(late);
    assert.deepEqual(states(llm), ["large ok", "small ok", "primary ok", "slow ok"]);
    assert.equal(records.findLast(({ type }) => type === "breaker").state, "closed");

    const paced = onFakeClock({ rateLimit: { requestsPerMinute: 1 } }).llm;
    await ask(paced);
    paced.reset();
    assert.equal(await ask(paced), "small");
  });
});

describe("the runtime's own errors", () => {
  async function* stalls() {
    yield "a";
    await never();
  }
  const streamed = (call) => async (llm) => Promise.reject((await drain(llm.stream(call))).error);
  const behindAnother = (llm) => (void llm.track(never), llm.run(never));
  const afterAFailure = (llm) => llm.track(scripted(httpError(503))).then(() => llm.run(never));
  const ENDINGS = [
    ["attemptMs", { timeout: { attemptMs: 5 } }, (llm) => llm.run(never)],
    ["totalMs", { timeout: { totalMs: 5 } }, (llm) => llm.run(never)],
    ["firstChunkMs", { timeout: { firstChunkMs: 5 } }, streamed(never)],
    ["idleMs", { timeout: { idleMs: 5 } }, streamed(stalls)],
    ["totalMs", { timeout: { totalMs: 5 } }, streamed(stalls)],
    ["waitMs.*rateLimit", { rateLimit: { requestsPerMinute: 1 }, timeout: { waitMs: 5 } }, behindAnother],
    ["maxConcurrent.*maxQueued", { maxConcurrent: 1, maxQueued: 0 }, behindAnother],
    ["breaker", { breaker: { threshold: 1, resetAfterMs: 60_000 } }, afterAFailure],
    ["validate", {}, (llm) => llm.run(() => "a", { validate: () => false })],
    ["reject$", {}, (llm) => llm.run(() => "", { reject: ["incomplete_output"] })],
  ];
  for (const [option, options, start] of ENDINGS) {
    it(`name ${option}`, async () => {
      const { llm, clock } = onFakeClock(options);
      await assert.rejects(clock.finish(start(llm)), { name: "RecourseError", message: new RegExp(option) });
    });
  }
});
