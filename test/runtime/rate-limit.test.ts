import { generateText, wrapLanguageModel } from "ai";
import fc from "fast-check";
import assert from "node:assert/strict";
import { policyMiddleware } from "../../runtime/adapters/ai-sdk.js";
import { protectedFetch } from "../../runtime/index.js";
import { aiModelAt, openaiAt, request } from "../support/clients.js";
import { answer } from "../support/fake-provider.js";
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
import { JOB_CLIENTS, playJob } from "../support/traffic/job.js";
import { HEADERS } from "../support/traffic/limited-provider.js";

/** The second, from now, at which each of the runs made its first attempt. */
async function secondsOf(clock, runs) {
  const start = clock.now();
  const outcomes = await clock.finish(Promise.all(runs));
  return outcomes.map(({ attempts: [first], error }) =>
    first ? (first.startedAt - start) / 1000 : error.code,
  );
}
const using = (input_tokens) => () => ({ usage: { input_tokens, output_tokens: 0 } });

describe("rateLimit", () => {
  it("lets a minute's requests go at once, and counts each target by itself", async () => {
    const { llm, clock } = onFakeClock({ rateLimit: { requestsPerMinute: 2 } });
    const runs = many(6, (index) => llm.track(() => "a", { target: index < 5 ? "a" : "b" }));
    assert.deepEqual(await secondsOf(clock, runs), [0, 0, 61, 61, 122, 0]);
    assert.equal((await runs[2]).attempts[0].queuedFor, "rate_limit");
  });

  it("never passes either limit in any minute, and answers every call", async () => {
    const call = fc.record({ tokens: fc.integer({ min: 1, max: 1000 }), afterMs: fc.nat(20_000) });
    const property = fc.asyncProperty(fc.array(call, { minLength: 10, maxLength: 25 }), async (calls) => {
      const { llm, clock } = onFakeClock({ rateLimit: { requestsPerMinute: 5, tokensPerMinute: 1000 } });
      const sent = [];
      const start = ({ tokens, afterMs }) =>
        clock.sleep(afterMs).then(() => llm.run(() => sent.push({ tokens, at: clock.now() }), { tokens }));
      await clock.finish(Promise.all(calls.map(start)));
      for (const { at } of sent) {
        const minute = sent.filter((other) => other.at >= at && other.at <= at + 60_000);
        assert.ok(minute.length <= 5 && minute.reduce((sum, { tokens }) => sum + tokens, 0) <= 1000);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 15 });
  });

  it("lets small requests past a large one only where that costs it nothing", async () => {
    const { llm, clock } = onFakeClock({ rateLimit: { tokensPerMinute: 1000 } });
    const ask = (tokens) => llm.track(() => "a", { tokens });
    await ask(500);
    await clock.advance(10_000);
    assert.deepEqual(await secondsOf(clock, [800, 100, 100, 100].map(ask)), [51, 0, 0, 61]);
  });

  it("does not let a steady trickle starve a request that needs nearly all of the limit", async () => {
    const { llm, clock } = onFakeClock({ rateLimit: { tokensPerMinute: 1000 } });
    const ask = (tokens) => llm.track(() => "a", { tokens });
    await ask(10);
    const large = ask(995);
    for (let count = 0; count < 200; count++) {
      void ask(5);
      await clock.advance(500);
    }
    assert.ok((await clock.finish(large)).attempts[0].queuedMs <= 62_000);
  });

  it("corrects an estimate by the usage, whether that is returned, reported or streamed", async () => {
    const ROUTES = [
      (llm, tokens, used) => llm.run(using(used), { tokens }),
      (llm, tokens, inputTokens) => llm.run(({ reportUsage }) => reportUsage({ inputTokens }), { tokens }),
      (llm, tokens, used) => drain(llm.stream(() => ReadableStream.from(["a", using(used)()]), { tokens })),
    ];
    for (const route of ROUTES) {
      for (const [tokens, used, second] of [
        [900, 100, 0],
        [100, 900, 61],
      ]) {
        const { llm, clock } = onFakeClock({ rateLimit: { tokensPerMinute: 1000 } });
        await route(llm, tokens, used);
        assert.deepEqual(await secondsOf(clock, [llm.track(() => "a", { tokens: 200 })]), [second]);
      }
    }
  });

  it("takes a request with no estimate for one like those before it", async () => {
    const { llm, clock } = onFakeClock({ rateLimit: { tokensPerMinute: 1000 } });
    await llm.run(using(300));
    assert.deepEqual(
      await secondsOf(
        clock,
        many(3, () => llm.track(using(300))),
      ),
      [0, 0, 61],
    );
  });

  it("fails a request that can never fit at once, with the reason, and holds up no other", async () => {
    const { llm } = onFakeClock({ rateLimit: { tokensPerMinute: 1000 } });
    const call = scripted("a");
    await assert.rejects(llm.run(call, { tokens: 1001 }), {
      code: "TOO_LARGE",
      kind: "token_limit",
      message: /1001 tokens can never fit rateLimit\.tokensPerMinute of 1000/,
    });
    const send = protectedFetch(llm, { fetch: async () => Response.json({}) });
    const post = (json) => send("http://127.0.0.1:9/", { method: "POST", body: JSON.stringify(json) });
    await assert.rejects(post({ input: "word ".repeat(2000) }), { code: "TOO_LARGE" });
    assert.equal((await post({ max_tokens: 64_000, image: "A".repeat(99_000) })).status, 200);
    assert.equal(call.contexts.length, 0);
  });

  it("sends a run that has another tier there at once", async () => {
    const { llm } = onFakeClock({ rateLimit: { requestsPerMinute: 1 } });
    const ask = () => llm.run(({ model }) => model, { models: ["large", "small"] });
    assert.deepEqual([await ask(), await ask()], ["large", "small"]);
  });

  it("remembers what a target has used while a thousand others come and go", async () => {
    const { llm, clock } = onFakeClock({ rateLimit: { requestsPerMinute: 1 } });
    for (let tenant = 0; tenant < 1000; tenant++) await llm.run(() => "a", { target: `tenant ${tenant}` });
    assert.deepEqual(await secondsOf(clock, [llm.track(() => "a", { target: "tenant 0" })]), [61]);
  });

  for (const counts of ["a bucket", "fixed minutes", "a sliding minute"]) {
    it(`gets a job through a provider that counts with ${counts}`, async () => {
      const { answered, refused } = await playJob(JOB_CLIENTS.rateLimit, { count: 150, counts });
      assert.ok(answered === 150 && refused <= 5, `${answered} answered, ${refused} refused`);
    });
  }
});

describe("work behind the policy's own limits", () => {
  const statuses = async (clock, runs) => (await clock.finish(Promise.all(runs))).map(({ status }) => status);

  it("outlasts the default waitMs in a queue that moves, and still has its retries", async () => {
    const { llm, clock } = onFakeClock({ maxConcurrent: 1 });
    const slow = () => clock.sleep(100_000);
    const runs = [...many(4, () => llm.track(slow)), llm.track(scripted(httpError(503), "a"))];
    assert.deepEqual(
      await statuses(clock, runs),
      many(5, () => "success"),
    );
  });

  it("fails in a queue that stands still, and under a waitMs or a totalMs that was asked for", async () => {
    const { llm, clock } = onFakeClock({ maxConcurrent: 1 });
    void llm.track(never);
    await assert.rejects(clock.finish(llm.run(never)), { kind: "timeout", message: /waitMs.*maxConcurrent/ });
    for (const timeout of [{ waitMs: 150_000 }, { totalMs: 150_000 }]) {
      const { llm, clock } = onFakeClock({ rateLimit: { requestsPerMinute: 1 }, timeout });
      const runs = many(4, () => llm.track(() => "a"));
      assert.deepEqual(await secondsOf(clock, runs), [0, 61, 122, "TIMEOUT"]);
      assert.match((await runs[3]).error.message, new RegExp(Object.keys(timeout)[0]));
    }
  });

  it("retries the calls that met a second of 503s, long before the job's end", async () => {
    const { llm, clock } = onFakeClock({ maxConcurrent: 8 });
    const start = clock.now();
    const isDown = () => clock.now() >= start + 8000 && clock.now() < start + 9000;
    const call = () =>
      isDown() ? clock.sleep(50).then(() => Promise.reject(httpError(503))) : clock.sleep(8000);
    const outcomes = await clock.finish(Promise.all(many(200, () => llm.track(call))));
    const retries = outcomes.flatMap(({ attempts }) => attempts.slice(1));
    assert.equal(llm.stats().outcomes.failed, 0);
    assert.ok(retries.length >= 8 && retries.every(({ startedAt }) => startedAt < start + 60_000));
  });

  it("sits out a short outage, and ends in a long one", async () => {
    for (const [outageMs, leastAnswered] of [
      [20_000, 400],
      [Infinity, 0],
    ]) {
      const { llm, clock } = onFakeClock({ maxConcurrent: 4 });
      const start = clock.now();
      async function call() {
        await clock.sleep(200);
        if (clock.now() < start + outageMs) throw httpError(503);
      }
      const ended = await statuses(
        clock,
        many(400, () => llm.track(call)),
      );
      assert.ok(ended.filter((status) => status === "success").length >= leastAnswered);
      assert.ok(clock.now() - start < 170_000, String(clock.now() - start));
    }
  });
});

describe("limits in a provider's headers", () => {
  const provide = useProviders();
  const post = (json) => ["http://127.0.0.1:9/", { method: "POST", body: JSON.stringify(json ?? {}) }];
  const limited = (headers) => () => Response.json({}, { headers });

  const JOBS = [
    ...["OpenAI", "Anthropic", "Groq", "Azure"].map((headers) => ({ headers })),
    { headers: "Azure", counts: "fixed minutes" },
    { headers: "OpenAI", counts: "a sliding minute" },
    { headers: "OpenAI", maxTokens: 2000 },
  ];
  for (const job of JOBS) {
    it(`get a job through with few refusals (${Object.values(job).join(", ")})`, async () => {
      const { answered, refused } = await playJob(JOB_CLIENTS.headers, { count: 200, ...job });
      assert.ok(answered === 200 && refused <= 20, `${answered} answered, ${refused} refused`);
    });
  }

  it("are learnt on every route that shows them", async () => {
    const ROUTES = [
      (llm, url) => llm.run(() => openaiAt(url).chat.completions.create(request)),
      (llm, url) =>
        drain(llm.stream(() => openaiAt(url).chat.completions.create({ ...request, stream: true }))),
      (llm, url) => openaiAt(url, { fetch: protectedFetch(llm) }).chat.completions.create(request),
      (llm, url) =>
        generateText({
          model: wrapLanguageModel({ model: aiModelAt(url), middleware: policyMiddleware(llm) }),
          prompt: "a",
        }),
    ];
    const { url } = await provide([answer("a", { headers: HEADERS.OpenAI("requests", 1, 0, 60_000) })]);
    for (const route of ROUTES) {
      const [learning, deaf] = [quick(), quick({ rateLimit: false })];
      await Promise.all([route(learning, url), route(deaf, url)]);
      assert.deepEqual([learning.health()[0].state, deaf.health()[0].state], ["paced", "ok"]);
    }
  });

  it("hold nothing back if they are a day's, unknown or junk", async () => {
    for (const headers of [
      HEADERS.OpenAI("requests", 1000, 0, 86_400_000),
      HEADERS.OpenAI("requests", -1, -1, 0),
      HEADERS.OpenAI("requests", 0, 0, 0),
      HEADERS.OpenAI("requests", "many", 0, 0),
      { "x-ratelimit-limit-requests": "1" },
    ]) {
      const { llm, clock } = onFakeClock();
      await llm.run(limited(headers));
      assert.deepEqual(
        await secondsOf(
          clock,
          many(3, () => llm.track(() => "a")),
        ),
        [0, 0, 0],
      );
    }
  });

  it("are given up where they keep changing, as when several models share a target", async () => {
    const { llm, clock } = onFakeClock();
    for (const [limit, left] of [
      [5, 4],
      [500, 400],
      [5, 0],
    ]) {
      await llm.run(limited(HEADERS.OpenAI("requests", limit, left, 0)));
      await clock.advance(10);
    }
    assert.deepEqual(await secondsOf(clock, [llm.track(() => "a")]), [0]);
  });

  it("do not hold back a long prompt that the provider has cached, and so does not count", async () => {
    const { llm } = onFakeClock({ timeout: { waitMs: 0 } });
    const send = protectedFetch(llm, {
      fetch: async () => limited(HEADERS.Anthropic("tokens", 30_000, 28_000, 0))(),
    });
    const ask = () => send(...post({ input: "word ".repeat(80_000) }));
    await ask();
    assert.ok((await Promise.all(many(5, ask))).every(({ ok }) => ok));
  });

  it("do not hold back cached prompts whose answers are slow", async () => {
    const { llm, clock } = onFakeClock({ timeout: { waitMs: 0 } });
    const fetch = () => clock.sleep(20_000).then(limited(HEADERS.Anthropic("tokens", 30_000, 30_000, 0)));
    const ask = () => protectedFetch(llm, { fetch })(...post({ input: "word ".repeat(16_000) }));
    await clock.finish(ask());
    assert.ok((await clock.finish(Promise.all(many(10, ask)))).every(({ ok }) => ok));
  });

  it("do not apply to counting tokens, which has a limit of its own", async () => {
    const { llm } = onFakeClock({ timeout: { waitMs: 0 } });
    const send = protectedFetch(llm, {
      fetch: async () => limited(HEADERS.Anthropic("tokens", 30_000, 0, 0))(),
    });
    const [url, init] = post({ input: "word ".repeat(4000) });
    await send(`${url}v1/messages`, init);
    for (let count = 0; count < 3; count++)
      assert.ok((await send(`${url}v1/messages/count_tokens`, init)).ok);
  });

  it("let small calls pass while a large one waits for room, but not for ever", async () => {
    for (const [gapMs, isPrompt] of [
      [1000, true],
      [250, false],
    ]) {
      const { llm, clock } = onFakeClock();
      await llm.run(limited(HEADERS.OpenAI("tokens", 30_000, 5000, 0)));
      const large = llm.track(() => "a", { tokens: 25_000 });
      const small = [];
      for (let count = 0; count < 100; count++) {
        small.push(llm.track(() => "a", { tokens: 300 }));
        await clock.advance(gapMs);
      }
      const outcomes = await clock.finish(Promise.all([large, ...small]));
      assert.equal(outcomes[0].status, "success");
      assert.equal(
        outcomes.slice(1).every(({ attempts }) => attempts[0].queuedMs < 1000 || !attempts[0].queuedMs),
        isPrompt,
      );
    }
  });

  it("let a small call pass wherever it stands in a queue of large ones", async () => {
    const { llm, clock } = onFakeClock();
    await llm.run(limited(HEADERS.OpenAI("tokens", 30_000, 0, 60_000)));
    const runs = many(61, (index) => llm.track(() => "a", { tokens: index === 30 ? 20 : 8000 }));
    const seconds = await secondsOf(clock, runs);
    assert.ok(seconds[30] < 1 && seconds.at(-1) > 900, String(seconds));
  });

  it("let a small call pass a large one that has come back for a retry", async () => {
    const { llm, clock } = onFakeClock();
    const empty = HEADERS.OpenAI("tokens", 30_000, 0, 60_000);
    await llm.run(limited(empty));
    const large = llm.track(scripted(httpError(429, empty), "a"), { tokens: 8000 });
    await clock.advance(15_000);
    await llm.run(() => "a", { tokens: 20 });
    await clock.advance(7000);
    const [seconds] = await secondsOf(clock, [llm.track(() => "a", { tokens: 20 })]);
    assert.ok(seconds < 1, String(seconds));
    const { status, attempts } = await clock.finish(large);
    assert.deepEqual([status, attempts.length], ["success", 2]);
  });

  it("are kept for each model that a form names, and do not hold back a lookup", async () => {
    const { llm } = onFakeClock({ timeout: { waitMs: 0 } });
    const send = protectedFetch(llm, {
      fetch: async () => limited(HEADERS.OpenAI("requests", 1, 0, 60_000))(),
    });
    function transcribe(model) {
      const body = new FormData();
      body.set("model", model);
      return send("http://127.0.0.1:9/v1/audio/transcriptions", { method: "POST", body });
    }
    await transcribe("large");
    await assert.rejects(transcribe("large"), { code: "TIMEOUT" });
    assert.ok((await transcribe("small")).ok);
    assert.ok((await send("http://127.0.0.1:9/v1/files")).ok);
  });

  it("answer new calls promptly under traffic that stays above the limit", async () => {
    const { llm, clock } = onFakeClock();
    const waits = [];
    const runs = [];
    for (let count = 0; count < 300; count++) {
      const run = llm.track(limited(HEADERS.OpenAI("requests", 60, 0, 60_000)));
      runs.push(run.then(({ attempts: [first] }) => first && waits.push(first.queuedMs)));
      await clock.advance(333);
    }
    assert.ok(waits.length >= 90 && waits.slice(-50).every((ms) => ms < 1000), String(waits));
    await clock.finish(Promise.all(runs));
  });

  it("delay a first burst of a thousand by under two seconds, and not beyond the first response", async () => {
    for (const [answerMs, lastMs] of [
      [30_000, 1790],
      [100, 100],
    ]) {
      const { llm, clock } = onFakeClock();
      const start = clock.now();
      const times = [];
      const fetch = () => (times.push(clock.now() - start), clock.sleep(answerMs).then(limited()));
      await clock.finish(Promise.all(many(1000, () => protectedFetch(llm, { fetch })(...post()))));
      assert.deepEqual([times[15], times.at(-1)], [0, lastMs]);
    }
  });
});
