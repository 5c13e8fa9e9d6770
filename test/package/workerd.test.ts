import { buildSync } from "esbuild";
import { Miniflare } from "miniflare";
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { example } from "../support/docs.js";
import { answer, failure, noAnswer } from "../support/fake-provider.js";
import { scratchApp } from "../support/files.js";
import { many, useProviders } from "../support/policies.js";
import { until } from "../support/until.js";

// One policy for all requests. When a request has been answered, workerd drops its timers and its pending calls.
const WORKER = `import { policy } from "llm-recourse";
  const llm = policy(OPTIONS);
  export default {
    async fetch(request, env) {
      const query = new URL(request.url).searchParams;
      const call = ({ signal }) => fetch(env.PROVIDER, { method: "POST", body: "{}", signal });
      if (query.has("failures")) {
        const failures = Array.from({ length: Number(query.get("failures")) });
        await Promise.all(failures.map(() => llm.track(call, { maxAttempts: 1 })));
        return Response.json({});
      }
      if (query.has("until")) {
        const hold = () => new Promise((resolve) => setTimeout(resolve, Number(query.get("until")) - Date.now()));
        return Response.json({ status: (await llm.track(hold)).status });
      }
      if (query.has("work")) {
        // The clock stands still while a worker computes, so the work is counted.
        for (let step = Number(query.get("work")); step > 0; step--) Math.random();
        return Response.json({});
      }
      const outcome = llm.track(call);
      for (let more = Number(query.get("more")); more > 0; more--) llm.track(call);
      if (query.has("abandon")) return scheduler.wait(Number(query.get("abandon"))).then(() => Response.json({}));
      const { status, attempts } = await outcome;
      return Response.json({ status, queuedFor: attempts.at(-1)?.queuedFor });
    },
  };`;

function workerOf(contents, options) {
  const { outputFiles } = buildSync({
    stdin: { contents, resolveDir: scratchApp() },
    bundle: true,
    format: "esm",
    conditions: ["workerd"],
    write: false,
  });
  return new Miniflare({
    modules: [{ type: "ESModule", path: "worker.js", contents: outputFiles[0].text }],
    compatibilityDate: "2026-04-01",
    host: "127.0.0.1",
    // Otherwise it downloads a sample of Cloudflare's request data.
    cf: false,
    handleRuntimeStdio: (...streams) => streams.forEach((stream) => stream.resume()),
    ...options,
  });
}

describe("streams in a Cloudflare Worker", function () {
  this.timeout(60_000);
  const provide = useProviders();
  let worker;
  afterEach(() => worker.dispose());
  const ask = async (body) =>
    (await worker.dispatchFetch("http://127.0.0.1/", { method: "POST", body })).text();

  it("the recipe answers, then serves its cache, then degrades", async () => {
    const provider = await provide([answer("one two"), failure(401)]);
    const bindings = { OPENAI_URL: `${provider.url}/v1`, OPENAI_KEY: "fake" };
    worker = workerOf(example("production.md#serverless-hosts"), { bindings, kvNamespaces: ["ANSWERS"] });
    assert.equal(await ask("Hi"), "one two");
    await until("the write", async () => (await (await worker.getKVNamespace("ANSWERS")).list()).keys.length);
    assert.deepEqual([await ask("Hi"), await ask("Other")], ["one two", "Please try again later."]);
  });

  it("protectedFetch retries behind a response that the worker has already returned", async () => {
    const provider = await provide([answer("", { chunks: (all) => all.slice(0, 1) }), answer("one two")]);
    const proxy = `import { policy, protectedFetch } from "llm-recourse";
      const send = protectedFetch(policy({ backoff: { baseMs: 50 } }));
      export default { fetch: async (request, env) => send(env.URL, { method: "POST", body: await request.text() }) };`;
    worker = workerOf(proxy, { bindings: { URL: `${provider.url}/chat/completions` } });
    assert.deepEqual((await ask('{"stream":true}')).match(/assistant|one|two|DONE/g), [
      "assistant",
      "one",
      "two",
      "DONE",
    ]);
  });
});

describe("a policy that a Cloudflare Worker's requests share", function () {
  this.timeout(60_000);
  const provide = useProviders();
  let worker;
  afterEach(() => worker.dispose());

  /** Starts the worker, and gives a function that sends it a request. */
  async function start(provider, options = {}) {
    worker = workerOf(WORKER.replace("OPTIONS", JSON.stringify(options)), {
      bindings: { PROVIDER: provider.url },
    });
    await worker.ready;
    return async (query = "") => (await worker.dispatchFetch(`http://127.0.0.1/?${query}`)).json();
  }

  async function assertAllAnswered(ask, queuedFor) {
    const outcomes = await Promise.all(many(8, (index) => sleep(60 * index).then(() => ask())));
    assert.deepEqual(
      outcomes.map(({ status }) => status),
      Array(8).fill("success"),
    );
    assert.ok(
      outcomes.some((outcome) => outcome.queuedFor === queuedFor),
      JSON.stringify(outcomes),
    );
  }

  it("answers every request from a backlog, although the first in it was abandoned", async () => {
    let isRefusing = true;
    const provider = await provide(() => (isRefusing ? failure(429) : answer()));
    const ask = await start(provider, { backoff: { baseMs: 2 } });
    await ask("abandon=300");
    const answered = assertAllAnswered(ask, "cooldown");
    await until("their own attempts", () => provider.requests.length >= 27);
    isRefusing = false;
    await answered;
  });

  it("answers every queued request after an outage", async () => {
    let isDown = true;
    const provider = await provide(() => (isDown ? failure(503) : answer("hello", { delayMs: 300 })));
    const ask = await start(provider, { maxConcurrent: 1, breaker: { threshold: 3 } });
    await ask("failures=3");
    isDown = false;
    await assertAllAnswered(ask, "breaker");
  });

  it("answers every request after a textbook breaker's probe was abandoned", async () => {
    const provider = await provide([failure(503), noAnswer, answer()]);
    const ask = await start(provider, { breaker: { threshold: 1, resetAfterMs: 0 } });
    await ask("failures=1");
    await Promise.all([ask("abandon=1000"), until("the probe", () => provider.requests.length === 2)]);
    await assertAllAnswered(ask, "breaker");
  });

  it("answers a request whose timer fires just as another request wakes it", async () => {
    const ask = await start(await provide([answer()]), { maxConcurrent: 1 });
    const holder = ask(`until=${Date.now() + 200}`);
    await sleep(50);
    const waiter = ask();
    await sleep(50);
    // Both timers fall due while the worker is busy, and then fire in one turn.
    await Promise.all([ask("work=1e8"), holder]);
    assert.equal((await waiter).status, "success");
  });

  // Were each abandoned call in the queue to be given a place in turn, these would run out of time.
  it("answers every request after calls were abandoned under maxConcurrent, one in flight and fifty queued", async () => {
    const provider = await provide([noAnswer, answer()]);
    const ask = await start(provider, { maxConcurrent: 1, timeout: { waitMs: 20_000 } });
    await Promise.all([ask("abandon=1000&more=50"), until("the call", () => provider.requests.length)]);
    await assertAllAnswered(ask, "concurrency");
  });

  it("frees an abandoned place although no call may queue", async () => {
    const provider = await provide([noAnswer, answer()]);
    const ask = await start(provider, { maxConcurrent: 1, maxQueued: 0 });
    await Promise.all([ask("abandon=1000"), until("the call", () => provider.requests.length)]);
    await until("an answer", async () => (await ask()).status === "success");
  });
});
