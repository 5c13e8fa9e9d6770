import { generateText, wrapLanguageModel } from "ai";
import fc from "fast-check";
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { LogModel } from "../../report/index.js";
import { policyMiddleware } from "../../runtime/adapters/ai-sdk.js";
import { redisHealth } from "../../runtime/adapters/redis.js";
import * as current from "../../runtime/index.js";
import { aiModelAt, openaiAt, request } from "../support/clients.js";
import { answer, failure } from "../support/fake-provider.js";
import { drain, httpError, many, scripted, useProviders } from "../support/policies.js";
import { CONNECT, needRedis, RedisServer } from "../support/redis.js";
import { RELEASES, useRelease } from "../support/releases.js";
import { until } from "../support/until.js";

const denied = () => Promise.reject(httpError(401));

const today = { ...current, redisHealth, policyMiddleware };

/** Each sends one request to `url` through a release's policy. The routes used to name their targets differently. */
const ROUTES = {
  run: (_release, llm, url) => {
    const client = openaiAt(url);
    return llm.run(({ signal }) => client.chat.completions.create(request, { signal }), {
      target: [client, "m"],
    });
  },
  protectedFetch: ({ protectedFetch }, llm, url) =>
    openaiAt(url, { fetch: protectedFetch(llm) }).chat.completions.create(request),
  middleware: ({ policyMiddleware }, llm, url) => {
    const model = wrapLanguageModel({ model: aiModelAt(url), middleware: policyMiddleware(llm) });
    return generateText({ model, prompt: "hi", maxRetries: 0 });
  },
};

for (const [version, commit] of Object.entries(RELEASES)) {
  describe(`what release ${version} stored`, () => {
    const first = useRelease(commit);

    it("is found under the same cache key, whatever plain data that holds", async () => {
      class Tenant {
        constructor(fields) {
          Object.assign(this, fields);
        }
        greet() {
          return "hello";
        }
      }
      const data = fc.anything({
        withBigInt: true,
        withDate: true,
        withMap: true,
        withSet: true,
        withTypedArray: true,
        withNullPrototype: true,
      });
      const others = [
        new URL("http://127.0.0.1/a"),
        Buffer.from("image"),
        new Headers({ a: "b" }),
        new Tenant({ id: 1 }),
      ];
      let found = 0;
      await fc.assert(
        fc.asyncProperty(data, fc.constantFrom(...others), async (part, other) => {
          const cache = { store: new Map(), key: [part, other] };
          await first.policy().run(() => "stored", { cache });
          const { value } = await current.policy().track(denied, { cache });
          assert.equal(value, cache.store.size ? "stored" : undefined);
          found += cache.store.size;
        }),
        { seed: 5, numRuns: 400 },
      );
      assert.ok(found > 250);
    });

    it("is served as a stream if a stream stored it, and as an array if a run did", async () => {
      const store = new Map();
      const call = async function* () {
        yield* ["a", "b"];
      };
      await drain(first.policy().stream(call, { cache: { store, key: "stream" } }));
      await first.policy().run(() => [1, 2], { cache: { store, key: "run" } });
      const llm = current.policy();
      assert.deepEqual(await drain(llm.stream(denied, { cache: { store, key: "stream" } })), {
        chunks: ["a", "b"],
      });
      assert.deepEqual(await llm.run(denied, { cache: { store, key: "run" } }), [1, 2]);
    });

    it("is read by the panel, beside today's records of the same run", async () => {
      const model = new LogModel();
      const shapes = [];
      for (const { policy } of [first, current]) {
        const records = [];
        const onEvent = (record) => records.push(JSON.stringify(record));
        const llm = policy({ onEvent, breaker: { threshold: 2 }, backoff: { baseMs: 2 } });
        await llm.track(scripted(httpError(503)), { target: "t", fallbacks: [{ call: () => "backup" }] });
        for (const line of records) model.line(line);
        shapes.push(records.map((line) => Object.keys(JSON.parse(line)).sort()));
      }
      // A breaker's record, the one with a state, has gained a field. Nothing else differs.
      const grown = (keys) => (keys.includes("state") ? [...keys, "policyNumber"].sort() : keys);
      assert.deepEqual(shapes[1], shapes[0].map(grown));
      assert.deepEqual(
        [model.losses.badLines, model.runs.map(({ end }) => end.status)],
        [0, ["fallback", "fallback"]],
      );
    });

    it("comes with every export that it had", () => {
      assert.deepEqual(
        Object.keys(first).filter((name) => !(name in today)),
        [],
      );
    });
  });

  describe(`an instance of release ${version} and one of today, on one Redis`, function () {
    this.timeout(60_000);
    const first = useRelease(commit);
    const provide = useProviders();
    needRedis();
    let server, closers;

    beforeEach(async () => {
      server = await new RedisServer().start();
      closers = [];
    });
    afterEach(async () => {
      for (const close of closers) close();
      await server.kill();
    });

    async function instance(age, options) {
      const release = age === "old" ? first : today;
      const [client, close] = await CONNECT.ioredis(server.socket);
      closers.push(close);
      const states = [];
      const onEvent = ({ state }) => state && states.push(state);
      const health = release.redisHealth(client, { onError: (error) => states.push(error.message) });
      const llm = release.policy({ name: "fleet", maxAttempts: 1, health, onEvent, ...options });
      const ask = (options) =>
        llm.run(() => "primary", { fallbacks: [{ call: () => "backup" }], ...options });
      return {
        llm,
        states,
        ask,
        send: (route, url) =>
          ROUTES[route](release, llm, url).then(
            () => true,
            () => false,
          ),
      };
    }

    for (const [teller, hearer] of [
      ["old", "new"],
      ["new", "old"],
    ]) {
      it(`open and close a breaker together, when the ${teller} one meets the outage`, async () => {
        const [from, to] = [await instance(teller), await instance(hearer)];
        await to.ask();
        for (let count = 0; count < 5; count++) await from.llm.track(scripted(httpError(503)));
        await until("it to open", () => to.states.includes("open"));
        await until("a probe to get through", async () => (await from.ask()) === "primary");
        await until("it to close", () => to.states.at(-1) === "closed");
        assert.deepEqual(to.states, ["open", "closed"]);
      });

      for (const [title, hint] of [
        ["a pause", "40"],
        ["a hint that is too long", "9999"],
      ]) {
        it(`share ${title}, when the ${teller} one meets it`, async () => {
          const [from, to] = [await instance(teller), await instance(hearer)];
          await Promise.all(
            many(20, () => from.llm.track(scripted(httpError(429, { "retry-after": hint })))),
          );
          await until("it to arrive", async () => (await to.ask({ timeout: { waitMs: 5 } })) === "backup");
        });
      }

      // Release 0.1 knew a client only by its identity, and so did not share it.
      for (const route of Object.keys(ROUTES).filter((name) => name !== "run" || version !== "0.1")) {
        it(`share a breaker through ${route}, when the ${teller} one meets the outage`, async () => {
          const options = { breaker: { threshold: 2, resetAfterMs: 50_000 } };
          const [from, to] = [await instance(teller, options), await instance(hearer, options)];
          const { url } = await provide([answer(), failure(503)]);
          assert.ok(await to.send(route, url));
          for (let count = 0; count < 2; count++) await from.send(route, url);
          await until("it to open", () => to.states.includes("open"));
        });

        if (version === "0.1") continue;
        it(`share a rateLimit through ${route}, when the ${teller} one has used it`, async () => {
          const options = { rateLimit: { requestsPerMinute: 3 }, timeout: { waitMs: 1500 } };
          const [from, to] = [await instance(teller, options), await instance(hearer, options)];
          const { url } = await provide([answer()]);
          for (let count = 0; count < 3; count++) await until("a request to go", () => from.send(route, url));
          await sleep(1200);
          assert.equal(await to.send(route, url), false);
        });
      }

      if (version === "0.1") continue;
      it(`share a switch, when the ${teller} one sets it`, async () => {
        const [from, to] = [await instance(teller), await instance(hearer)];
        from.llm.disable("primary");
        await until("it to be off", async () => (await to.ask()) === "backup");
        from.llm.enable("primary");
        await until("it to be on", async () => (await to.ask()) === "primary");
      });
    }
  });
}
