import assert from "node:assert/strict";
import OpenAI from "openai";
import { policyMiddleware } from "../../runtime/adapters/ai-sdk.js";
import { simulate } from "../../runtime/adapters/testing.js";
import { parseFaults, REFUSALS } from "../../runtime/faults.js";
import { classify, protectedFetch } from "../../runtime/index.js";
import { askWith, MAJORS } from "../support/ai-sdks.js";
import { anthropicAt, openaiAt, request } from "../support/clients.js";
import { answer } from "../support/fake-provider.js";
import { scratchApp } from "../support/files.js";
import { httpError, many, onFakeClock, quick, scripted, useProviders } from "../support/policies.js";
import { runNode } from "../support/processes.js";

const MODELS = { models: ["large", "small"] };
const ask = (llm, options) => llm.run(({ model }) => model, { ...MODELS, ...options });

describe("simulate", () => {
  const provide = useProviders();

  it("fails the tier that it names, or the first, until it is stopped", async () => {
    for (const tier of ["large", "first"]) {
      const llm = quick();
      const stop = simulate(llm, { kind: "overloaded", tier });
      assert.deepEqual(
        await Promise.all(many(10, () => ask(llm))),
        many(10, () => "small"),
      );
      stop();
      assert.equal(await ask(llm), "large");
    }
  });

  it("fails so many attempts, before they are sent, on that policy alone", async () => {
    const [llm, call] = [quick(), scripted("a")];
    simulate(llm, { kind: "rate_limit", times: 2 });
    assert.equal((await quick().track(() => "a")).attempts.length, 1);
    const { attempts } = await llm.track(call);
    assert.deepEqual(
      [attempts.map(({ httpStatus, simulated }) => [httpStatus, simulated]), call.contexts.length],
      [
        [
          [429, true],
          [429, true],
          [undefined, undefined],
        ],
        1,
      ],
    );
  });

  it("says so when it is stopped without having failed anything, and names what is in use", async () => {
    const [warn, warnings] = [console.warn, []];
    console.warn = (text) => warnings.push(text);
    try {
      for (const tier of ["large", "larg"]) {
        const llm = quick();
        const stop = simulate(llm, { kind: "auth", tier });
        await ask(llm);
        stop();
        stop();
      }
    } finally {
      console.warn = warn;
    }
    assert.equal(warnings.length, 1);
    assert.match(warnings[0], /"larg" picked no attempt.*"large"/);
  });

  it("refuses what it cannot do", () => {
    assert.throws(() => simulate(quick(), { kind: "down" }), /simulate\.kind must be one of rate_limit/);
    assert.throws(() => simulate({}, { kind: "server" }), /must be a policy/);
  });

  it("reaches the app as the SDK's own error under protectedFetch", async () => {
    const provider = await provide([answer()]);
    for (const [kind, { status }] of [...Object.entries(REFUSALS), ["network", {}]]) {
      const llm = quick({ maxAttempts: 1 });
      simulate(llm, { kind });
      const fetch = protectedFetch(llm);
      for (const stream of [false, true]) {
        const error = await openaiAt(provider.url, { fetch })
          .chat.completions.create({ ...request, stream })
          .catch((thrown) => thrown);
        assert.deepEqual(
          [error instanceof OpenAI.APIError, error.status, classify(error).kind],
          [true, status, kind],
        );
      }
      await assert.rejects(
        anthropicAt(provider.url, { fetch }).messages.create({ ...request, max_tokens: 9 }),
        { status },
      );
    }
    assert.equal(provider.requests.length, 0);
  });

  it("stays a 503 under protectedFetch once it has opened the breaker", async () => {
    const provider = await provide([answer()]);
    const llm = quick({ maxAttempts: 1, breaker: { threshold: 1, resetAfterMs: 60_000 } });
    simulate(llm, { kind: "overloaded" });
    const client = openaiAt(provider.url, { fetch: protectedFetch(llm) });
    const requests = [
      () => client.chat.completions.create(request),
      () => client.chat.completions.create({ ...request, stream: true }),
      () => client.models.list(),
    ];
    for (const send of [...requests, ...requests]) await assert.rejects(send, { status: 503 });
    await assert.rejects(requests[0], /its breaker is open, after simulated failures/);
  });

  for (const [major, { sdk, modelAt }] of Object.entries(MAJORS)) {
    it(`reaches the app as an APICallError under the middleware of AI SDK ${major}`, async () => {
      const [llm, { url }] = [quick({ maxAttempts: 1 }), await provide([answer()])];
      simulate(llm, { kind: "overloaded" });
      const model = sdk.wrapLanguageModel({ model: modelAt(url), middleware: policyMiddleware(llm) });
      for (const route of ["generateText", "streamText"]) {
        const error = await askWith(sdk, route, { model, prompt: "a" }).catch((thrown) => thrown);
        assert.deepEqual(
          [sdk.APICallError.isInstance(error), error.statusCode, error.code],
          [true, 503, "SIMULATED"],
        );
      }
    });
  }

  it("marks the breaker that it opens, the runs that meet that, and nothing after a real answer", async () => {
    const { llm, clock, records } = onFakeClock({
      maxAttempts: 1,
      breaker: { threshold: 1, resetAfterMs: 9000 },
    });
    const lastMark = (wanted) => records.findLast(({ type }) => type === wanted).simulated;
    simulate(llm, { kind: "server", times: 1 });
    await ask(llm);
    assert.deepEqual([lastMark("breaker"), llm.health()[0].simulated], [true, true]);
    assert.deepEqual([await ask(llm), lastMark("run"), lastMark("attempt")], ["small", true, undefined]);
    await assert.rejects(ask(llm, { models: ["large"] }), { code: "CIRCUIT_OPEN", message: /simulated/ });

    await clock.advance(9000);
    assert.deepEqual([await ask(llm), lastMark("run")], ["large", undefined]);
    await llm.track(scripted(httpError(503)), MODELS);
    assert.deepEqual([lastMark("breaker"), llm.health()[0].state], [undefined, "open"]);
  });

  it("does not mark a real outage that follows, nor end it when stopped", async () => {
    for (const times of [1, 5]) {
      const { llm, clock } = onFakeClock({ maxAttempts: 1 });
      const stop = simulate(llm, { kind: "server", times });
      for (let count = 0; count < 8; count++) {
        await llm.track(scripted(httpError(503)));
        await clock.advance(1000);
      }
      stop();
      assert.deepEqual(
        llm.health().map(({ state, simulated }) => [state, simulated]),
        [["open", undefined]],
      );
    }
  });

  it("marks what a run round a protected client makes of it", async () => {
    const { url } = await provide([answer()]);
    for (const kind of ["overloaded", "network"]) {
      const llm = quick({ maxAttempts: 1, breaker: { threshold: 1, resetAfterMs: 60_000 } });
      simulate(llm, { kind, tier: new URL(url).host });
      const client = openaiAt(url, { fetch: protectedFetch(llm) });
      for (const model of ["a", "b"])
        await llm.track(() => client.chat.completions.create(request), { models: [model] });
      assert.deepEqual(
        llm.health().map(({ simulated }) => simulated),
        [true, true, true],
      );
    }
  });

  it("marks a run whose time runs out behind the breaker", async () => {
    const { llm, clock, records } = onFakeClock({ maxAttempts: 1, breaker: { threshold: 5 } });
    simulate(llm, { kind: "server", times: 5 });
    for (let count = 0; count < 5; count++) await llm.track(() => "a");
    await clock.finish(llm.track(() => "a", { timeout: { totalMs: 50 } }));
    assert.deepEqual([records.at(-1).attempts, records.at(-1).simulated], [0, true]);
  });

  it("gives the retry budget back when it is stopped", async () => {
    const llm = quick({ retryBudget: { burst: 2 } });
    const stop = simulate(llm, { kind: "server", times: 2 });
    await llm.run(() => "a");
    stop();
    assert.equal(await llm.run(scripted(httpError(503), "a")), "a");
  });

  it("uses none of a rateLimit", async () => {
    const llm = quick({ rateLimit: { requestsPerMinute: 1 }, timeout: { waitMs: 1000 } });
    simulate(llm, { kind: "server", times: 2 });
    assert.equal(await llm.run(() => "a"), "a");
  });
});

describe("RECOURSE_FAULTS with a tier", () => {
  it("hits only the first tier, or the one that it names", async () => {
    const folder = scratchApp({
      "main.js": `import { policy } from "llm-recourse";
        const ask = (...models) => policy({ maxAttempts: 1 }).run(({ model }) => model, { models });
        console.log(await ask("a", "b"), await ask("b", "a"), await ask("@cf/x:8b", "a", "c"));`,
    });
    const printed = async (RECOURSE_FAULTS) =>
      (await runNode(folder, "main.js", { RECOURSE_FAULTS })).stdout.trim();
    assert.equal(await printed("overloaded:1@first"), "b a a");
    assert.equal(await printed("overloaded:1@a, auth:1@@cf/x:8b"), "b b c");
  });

  it("allows each tier a total of 1", () => {
    const texts = ["server:1@a,auth:1@b", "server:0.6,auth:0.6@b", "server:1@", "server@a"];
    assert.deepEqual(
      texts.map((text) => Boolean(parseFaults(text))),
      [true, false, false, false],
    );
  });
});
