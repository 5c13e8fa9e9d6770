import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import OpenAI from "openai";
import { CLIENTS } from "../support/clients.js";
import { answer, noAnswer } from "../support/fake-provider.js";
import { scratchApp } from "../support/files.js";
import { drain, httpError, never, onFakeClock, quick, scripted, useProviders } from "../support/policies.js";
import { runNode } from "../support/processes.js";
import { until } from "../support/until.js";

describe("timeouts", () => {
  const provide = useProviders();

  it("end an attempt that ignores its signal, and swallow its late rejection", async () => {
    const { llm, clock } = onFakeClock({ timeout: { attemptMs: 100 } });
    const call = scripted(() => clock.sleep(5000).then(() => Promise.reject(new Error("late"))));
    const { error, attempts } = await clock.finish(llm.track(call));
    assert.deepEqual(
      [error.code, attempts.map(({ durationMs }) => durationMs)],
      ["TIMEOUT", [100, 100, 100]],
    );
    assert.equal(call.contexts[0].signal.reason.code, "TIMEOUT");
    // Mocha fails the test if either rejection is unhandled.
    await clock.advance(10_000);
  });

  it("name the provider's earlier error as the cause", async () => {
    const { llm, clock } = onFakeClock({ timeout: { totalMs: 5000 } });
    const first = httpError(503);
    await assert.rejects(clock.finish(llm.run(scripted(first, never))), { code: "TIMEOUT", cause: first });
  });

  it("are logged as such when they are the caller's own, and a cancellation is not", async () => {
    const logOf = async (signal) => {
      const records = [];
      await quick({ onEvent: (record) => records.push(record) }).track(never, { signal });
      return records.slice(1).map(({ type, status, kind }) => `${type} ${status} ${kind}`);
    };
    const [timer, user] = [new AbortController(), new AbortController()];
    const logs = [logOf(timer.signal), logOf(user.signal)];
    setTimeout(() => (timer.abort(new DOMException("", "TimeoutError")), user.abort()), 20);
    assert.deepEqual(await Promise.all(logs), [
      ["attempt failed timeout", "run failed timeout"],
      ["attempt aborted aborted", "run aborted aborted"],
    ]);
  });

  it("take a limit too large for a timer as none", async () => {
    assert.equal(
      await quick({ timeout: { attemptMs: 2 ** 40 } }).run(
        () => new Promise((resolve) => setTimeout(resolve, 20, "slow")),
      ),
      "slow",
    );
  });

  for (const name of ["openai", "fetch"]) {
    it(`cover half a JSON body followed by silence, and cancel the request (${name})`, async () => {
      const provider = await provide([{ body: '{"choices": [', ending: "hang" }]);
      await assert.rejects(
        quick({ timeout: { attemptMs: 700 }, maxAttempts: 1 }).run(({ signal }) =>
          CLIENTS[name].call(provider.url, signal),
        ),
        { code: "TIMEOUT" },
      );
      assert.equal(await provider.requests[0].wasCancelled, true);
    });
  }

  it("retry an SDK's own timeout that looks like an abort, when the caller's signal has not fired", async () => {
    const call = scripted(
      ({ signal }) => Promise.reject(new DOMException(String(signal.aborted), "AbortError")),
      "fine",
    );
    assert.equal(await quick().run(call, { signal: new AbortController().signal }), "fine");
  });
});

describe("the caller's signal", () => {
  const provide = useProviders();
  const reason = new Error("the user left");
  const lastResorts = {
    models: ["a", "b"],
    degrade: () => assert.fail("degraded"),
    cache: { store: { get: () => assert.fail("read"), set() {} }, key: "k" },
  };

  it("stops a run before anything is sent", async () => {
    const call = scripted("unused");
    const { status, error } = await quick().track(call, {
      ...lastResorts,
      signal: AbortSignal.abort(reason),
    });
    assert.deepEqual([status, error, call.contexts.length], ["aborted", reason, 0]);
  });

  it("ends a 3 s wait after 100 ms, and nothing else runs", async () => {
    const { llm, clock } = onFakeClock({ failoverAfterMs: Infinity });
    const controller = new AbortController();
    const call = scripted(httpError(503, { "retry-after": "3" }));
    const running = llm.run(call, { ...lastResorts, signal: controller.signal });
    await clock.advance(100);
    controller.abort(reason);
    await assert.rejects(running, (error) => error === reason);
    assert.deepEqual([call.contexts.length, clock.timers.size], [1, 0]);
  });

  for (const [name, options] of Object.entries({
    "a call that ignores it": { call: ({ signal }) => signal && never() },
    validate: { call: () => "x", validate: never },
    adapt: { call: () => Promise.reject(new SyntaxError()), adapt: { format: never } },
    degrade: { call: () => Promise.reject(httpError(401)), degrade: never },
  })) {
    it(`ends ${name} with its reason`, async () => {
      const { llm, clock } = onFakeClock();
      const controller = new AbortController();
      const { call, ...rest } = options;
      const running = llm.run(call, { ...rest, signal: controller.signal });
      await clock.advance(50);
      controller.abort(reason);
      await assert.rejects(clock.finish(running), (error) => error === reason);
    });
  }

  it("gives the SDK's own abort error, and cancels the request", async () => {
    const provider = await provide([noAnswer]);
    const controller = new AbortController();
    const { llm } = onFakeClock();
    const running = llm.run(({ signal }) => CLIENTS.openai.call(provider.url, signal), {
      signal: controller.signal,
    });
    await until("the request", () => provider.requests.length);
    controller.abort();
    await assert.rejects(running, OpenAI.APIUserAbortError);
    assert.equal(await provider.requests[0].wasCancelled, true);
  });

  it("is respected when it was given only to the SDK", async () => {
    const call = scripted(() => Promise.reject(new DOMException("stop", "AbortError")));
    assert.equal((await quick().track(call, lastResorts)).status, "aborted");
    assert.equal(call.contexts.length, 1);
  });

  it("can be shared by 1,000 calls with one listener, and none is left", async () => {
    const { llm, clock } = onFakeClock({ breaker: false });
    const { signal } = new AbortController();
    const runs = Array.from({ length: 1000 }, () =>
      llm.run(
        scripted(httpError(503), (context) => context.signal.aborted),
        { signal },
      ),
    );
    assert.equal(getEventListeners(signal, "abort").length, 1);
    await clock.finish(Promise.all(runs));
    assert.equal(getEventListeners(signal, "abort").length, 0);
  });

  it("still cancels a stream that run returned, which outlives attemptMs", async () => {
    const provider = await provide([answer("one two", { chunks: (all) => all.slice(0, 2), ending: "hang" })]);
    const { llm, clock } = onFakeClock({ timeout: { attemptMs: 100 } });
    const controller = new AbortController();
    const stream = await llm.run(({ signal }) => CLIENTS.openai.stream(provider.url, signal), {
      signal: controller.signal,
    });
    await clock.advance(1000);
    const iterator = stream[Symbol.asyncIterator]();
    await iterator.next();
    assert.equal((await iterator.next()).value.choices[0].delta.content, "one");
    controller.abort();
    await drain(iterator);
    assert.equal(await provider.requests[0].wasCancelled, true);
  });
});

describe("the process", () => {
  const app = (body) =>
    scratchApp({
      "main.js": `import { policy } from "llm-recourse";\nconst down = () => Promise.reject({ status: 503 });\n${body}`,
    });

  it("exits at once after a quick failure under a long timeout, with a breaker open", async () => {
    const folder =
      app(`const llm = policy({ maxAttempts: 1, breaker: { threshold: 1, resetAfterMs: 3_600_000 } });
      await llm.track(down);
      console.log((await llm.track(down)).error.code, process.getActiveResourcesInfo().includes("Timeout"));`);
    assert.equal((await runNode(folder, "main.js")).stdout, "CIRCUIT_OPEN false\n");
  });

  it("stays alive for a pending backoff", async () => {
    const folder = app(
      'policy({ backoff: { baseMs: 200 } }).run(({ attempt }) => (attempt > 1 ? "done" : down())).then(console.log);',
    );
    assert.equal((await runNode(folder, "main.js")).stdout, "done\n");
  });
});
