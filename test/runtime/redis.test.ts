import KeyvRedis from "@keyv/redis";
import Keyv from "keyv";
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { redisHealth } from "../../runtime/adapters/redis.js";
import { simulate } from "../../runtime/adapters/testing.js";
import { policy, protectedFetch } from "../../runtime/index.js";
import { openaiAt } from "../support/clients.js";
import { example } from "../support/docs.js";
import { scratchApp } from "../support/files.js";
import { httpError, many, onFakeClock, scripted } from "../support/policies.js";
import { runTypeScript } from "../support/processes.js";
import {
  CONNECT,
  CONNECT_TO_CLUSTER,
  freePorts,
  needRedis,
  RedisCluster,
  RedisServer,
} from "../support/redis.js";
import { until } from "../support/until.js";

const KEY = "llm-recourse:health:v1:fleet";
const LIMITS_KEY = "llm-recourse:limits:v1:fleet";
const BACKUP = { fallbacks: [{ call: () => "backup" }] };
const networkError = Object.assign(new Error("reset"), { code: "ECONNRESET" });
const skewed = (ms) => ({
  now: () => Date.now() + ms,
  setTimeout: (callback, wait) => setTimeout(callback, wait),
  clearTimeout: (timer) => clearTimeout(timer),
});

const SETUPS = ["ioredis", "node-redis"].flatMap((library) => [
  [library, RedisServer, CONNECT[library], CONNECT.ioredis],
  [`${library} on a cluster`, RedisCluster, CONNECT_TO_CLUSTER[library], CONNECT_TO_CLUSTER.ioredis],
]);

for (const [title, Server, connect, connectAdmin] of SETUPS) {
  describe(`shared health through ${title}`, function () {
    this.timeout(60_000);
    needRedis();
    let server, admin, closeAdmin, closers;
    // A policy that nothing refers to is collected, and stops reporting to the fleet.
    let policies;

    before(async () => {
      server = await new Server().start();
      [admin, closeAdmin] = await connectAdmin(server.address);
    });
    beforeEach(() => void ([closers, policies] = [[], []]));
    afterEach(async () => {
      for (const close of closers) close();
      await until("an empty store", () => Promise.all([KEY, LIMITS_KEY].map((key) => admin.del(key))));
    });
    after(async () => {
      closeAdmin?.();
      await server?.kill();
    });

    async function instance(options = {}) {
      const [client, close] = await connect(server.address);
      closers.push(close);
      const [states, errors] = [[], []];
      const health = redisHealth(client, { onError: (error) => errors.push(error) });
      const llm = policy({
        name: "fleet",
        maxAttempts: 1,
        health,
        onEvent: ({ state }) => state && states.push(state),
        ...options,
      });
      policies.push(llm);
      const trip = async (error, runOptions) => {
        for (let count = 0; count < 5; count++) await llm.track(scripted(error), runOptions);
      };
      return {
        llm,
        states,
        errors,
        trip,
        ask: (runOptions) => llm.run(() => "primary", { ...BACKUP, ...runOptions }),
      };
    }
    // For what does not depend on the client or the server.
    const itOnce = title === "ioredis" ? it : () => {};
    const longOpen = { breaker: { resetAfterMs: 50_000 } };

    it("opens a breaker for the same name and target alone, whatever the clocks say, in a key that expires", async () => {
      const [first, second, other] = [
        await instance({ ...longOpen, clock: skewed(-3_600_000) }),
        await instance({ clock: skewed(3_600_000) }),
        await instance({ name: "other" }),
      ];
      const target = "sk-a-tenant-key";
      await first.trip(httpError(503), { target });
      await until("the second to know", async () => (await second.ask({ target })) === "backup");
      assert.deepEqual(
        [await second.ask({ target: "another" }), await other.ask({ target })],
        ["primary", "primary"],
      );

      const late = await instance();
      await until("a newcomer to know", async () => (await late.ask({ target })) === "backup");
      assert.ok((await admin.pttl(KEY)) > 0);
      assert.doesNotMatch(JSON.stringify(await admin.hgetall(KEY)), /tenant/);
    });

    it("sends one probe between three instances, and closes them all when it succeeds", async () => {
      const fleet = [await instance({ breaker: { resetAfterMs: 3000 } }), await instance(), await instance()];
      for (const { ask } of fleet) await ask();
      await fleet[0].trip(httpError(500));
      await until("all to open", () => fleet.every(({ states }) => states.includes("open")));
      let answer;
      const held = new Promise((resolve) => (answer = resolve));
      const call = scripted(() => held);
      const traffic = setInterval(() => fleet.forEach(({ llm }) => llm.track(call, BACKUP)), 50);
      closers.push(() => clearInterval(traffic));
      await until("a probe", () => call.contexts.length);
      await sleep(2000);
      assert.equal(call.contexts.length, 1);
      answer();
      await until("all to close", () => fleet.every(({ states }) => states.at(-1) === "closed"));
    });

    it("does not leave the probe to an instance that has only a long request in flight", async () => {
      const [first, second] = [await instance(), await instance()];
      let answer;
      void first.llm.track(() => new Promise((resolve) => (answer = resolve)));
      closers.push(() => answer());
      await first.trip(httpError(503));
      await until("the first to claim the probe", async () => (await admin.hkeys(KEY)).length === 2);
      await until("the second to open", async () => (await second.ask()) === "backup");
      await until("the second to probe", async () => (await second.ask()) === "primary");
    });

    it("shares 429s, which change the order of tiers and hold nobody back", async () => {
      const [first, second] = [await instance(), await instance()];
      await first.trip(httpError(429, { "retry-after": "40" }));
      await until("it to arrive", async () => (await second.ask()) === "backup");
      assert.equal((await second.llm.track(() => "sent")).attempts[0].queuedMs, undefined);
    });

    itOnce("shares one target between instances that reach it by different routes", async () => {
      const [first, second] = [await instance(longOpen), await instance()];
      const send = protectedFetch(first.llm, { fetch: async () => new Response("", { status: 503 }) });
      const [url, headers] = ["http://127.0.0.1:9/v1/chat/completions", { authorization: "Bearer fake" }];
      for (let count = 0; count < 5; count++)
        await send(url, { method: "POST", headers, body: '{"model":"m"}' });
      await until(
        "it to arrive",
        async () => (await second.ask({ target: [url, headers, "m"] })) === "backup",
      );
    });

    itOnce("keeps apart two endpoints that earlier releases had one name for", async () => {
      const [first, second] = [await instance(longOpen), await instance(longOpen)];
      const fetch = async (url) => new Response("", { status: url.includes("east") ? 503 : 200 });
      const isAnswered = ({ llm }, path) =>
        protectedFetch(llm, { fetch })(`http://127.0.0.1:9/${path}/v1/responses`, { method: "POST" }).then(
          ({ ok }) => ok,
          () => false,
        );
      await isAnswered(second, "west");
      for (let count = 0; count < 5; count++) await isAnswered(first, "east");
      await until("it to be posted", async () => (await admin.hlen(KEY)) > 0);
      await sleep(1000);
      assert.deepEqual([await isAnswered(first, "west"), await isAnswered(second, "west")], [true, true]);
    });

    itOnce("posts few ids for a target whose client has other headers each time", async () => {
      const { llm } = await instance(longOpen);
      const targetFor = (trace) => [openaiAt("http://127.0.0.1:9", { defaultHeaders: { trace } }), "m"];
      for (let count = 0; count < 100; count++)
        await llm.track(scripted(httpError(count < 95 ? 400 : 503)), { target: targetFor(`${count}`) });
      await until("it to be posted", async () => (await admin.hlen(KEY)) > 0);
      assert.ok((await admin.hlen(KEY)) <= 20);
    });

    itOnce("counts one limit, whether or not an instance gives it with `for`", async () => {
      const limit = { requestsPerMinute: 4 };
      const fleet = [
        await instance({ rateLimit: limit }),
        await instance({ rateLimit: [{ ...limit, for: "a" }] }),
      ];
      await sleep(900);
      assert.equal(await flood(fleet, 4, "a"), 4);
    });

    it("keeps each entry of a rateLimit for the fleet", async () => {
      const rateLimit = [
        { for: "a", requestsPerMinute: 2 },
        { for: "b", requestsPerMinute: 4 },
      ];
      const fleet = await Promise.all(many(2, () => instance({ rateLimit })));
      await sleep(900);
      const sent = await Promise.all(["a", "b"].map((target, index) => flood(fleet, 2 + 2 * index, target)));
      assert.deepEqual(sent, [2, 4]);
    });

    it("keeps network errors, timeouts, drills and object targets to itself", async () => {
      const [first, second] = [await instance(longOpen), await instance()];
      await first.trip(networkError, { target: "network" });
      await first.trip(httpError(504), { target: "timeout" });
      await first.trip(httpError(503), { target: {} });
      await first.trip(Object.assign(httpError(503), { code: "SIMULATED" }), { target: "drill" });
      for (const error of [networkError, networkError, networkError, networkError, httpError(503)])
        await first.llm.track(scripted(error), { target: "mixed" });
      await first.trip(httpError(503), { target: "real" });
      await until("the real one to arrive", async () => (await second.ask({ target: "real" })) === "backup");
      const answers = await Promise.all(
        ["network", "timeout", {}, "drill", "mixed"].map((target) => second.ask({ target })),
      );
      assert.deepEqual([first.states.length, answers], [6, Array(5).fill("primary")]);
    });

    const TROUBLES = {
      killed: [() => server.kill(), () => server.start()],
      frozen: [() => server.signal("SIGSTOP"), () => server.signal("SIGCONT")],
      "holding a key of another type": [() => admin.set(KEY, "junk"), () => admin.del(KEY)],
    };
    for (const [title, [begin, end]] of Object.entries(TROUBLES)) {
      it(`carries on alone while Redis is ${title}, says so once, and shares again after`, async () => {
        const [first, second] = [await instance(longOpen), await instance()];
        await begin();
        await first.trip(httpError(503), { target: "during" });
        assert.deepEqual([await first.ask({ target: "during" }), await first.ask()], ["backup", "primary"]);
        await until("the report", () => first.errors.length);
        await sleep(900);
        assert.equal(first.errors.length, 1);
        await end();
        let round = 0;
        await until("sharing to resume", async () => {
          const target = `after ${round++}`;
          await first.trip(httpError(503), { target });
          await sleep(600);
          return (await second.ask({ target })) === "backup";
        });
      });
    }

    it("shares nothing that follows from a simulated failure", async () => {
      const [first, second] = [await instance(longOpen), await instance()];
      const stop = simulate(first.llm, { kind: "overloaded", tier: "staged" });
      simulate(first.llm, { kind: "rate_limit", tier: "throttled" });
      await first.trip(undefined, { target: "staged" });
      await Promise.all(many(20, () => first.llm.track(() => "a", { target: "throttled" })));
      await first.trip(httpError(503), { target: "real" });
      await until("the real one to arrive", async () => (await second.ask({ target: "real" })) === "backup");
      const ids = new Set((await admin.hkeys(KEY)).map((field) => field.split(" ")[1]));
      assert.deepEqual([first.states, ids.size], [["open", "open", "open"], 1]);
      stop();
      assert.equal(await first.ask({ target: "staged" }), "primary");
    });

    it("switches a tier off and on for the fleet, for newcomers too, and outlives an emptied store", async () => {
      const [first, second] = [await instance(), await instance()];
      const answers = (expected, { ask }) => until(expected, async () => (await ask()) === expected);
      first.llm.disable("primary");
      await answers("backup", second);
      await admin.del(KEY);
      const late = await instance();
      await answers("backup", late);
      assert.equal(late.llm.health()[0].state, "disabled");
      late.llm.enable("primary");
      for (const member of [first, second, late]) await answers("primary", member);
      second.llm.disable("primary");
      for (const member of [first, second, late]) await answers("backup", member);
    });

    /** Asks each instance for the whole limit, and gives how many requests went out. */
    async function flood(fleet, limit, target) {
      const controller = new AbortController();
      closers.push(() => controller.abort());
      const call = scripted("a");
      for (const { llm } of fleet)
        many(limit, () => llm.track(call, { signal: controller.signal, target, tokens: 1 }));
      await until("the limit to be used", () => call.contexts.length >= limit);
      await sleep(1000);
      return call.contexts.length;
    }

    it("keeps three instances within one rateLimit, and uses all of it", async () => {
      const fleet = await Promise.all(many(3, () => instance({ rateLimit: { tokensPerMinute: 90 } })));
      await until("all to be known", async () => (await admin.hlen(LIMITS_KEY)) === 3);
      await sleep(900);
      assert.equal(await flood(fleet, 90), 90);
      assert.ok(fleet.every(({ llm }) => llm.stats().runs >= 15));
    });

    it("lets instances that start together pass a rateLimit by no more than a twentieth each", async () => {
      const fleet = await Promise.all(many(4, () => instance({ rateLimit: { tokensPerMinute: 60 } })));
      await until("all to be known", async () => (await admin.hlen(LIMITS_KEY)) === 4);
      const sent = await flood(fleet, 60);
      assert.ok(sent <= 60 + 4 * 3, String(sent));
    });

    it("lets a request through that needs most of the fleet's tokens, and then holds the rest", async () => {
      const [first, second] = await Promise.all(
        many(2, () => instance({ rateLimit: { tokensPerMinute: 1000 } })),
      );
      await sleep(500);
      assert.equal(await first.llm.run(() => "large", { tokens: 900 }), "large");
      await sleep(1000);
      const ask = (tokens, waitMs) => second.llm.track(() => "a", { tokens, timeout: { waitMs } });
      assert.deepEqual(
        [(await ask(200, 1000)).status, (await ask(90, 20_000)).status],
        ["failed", "success"],
      );
    });

    it("frees the credit of an instance that has gone, but not what it had used", async () => {
      const options = { rateLimit: { tokensPerMinute: 1000 } };
      await (await instance(options)).llm.run(() => "a", { tokens: 100 });
      await sleep(1000);
      closers.pop()();
      const { llm } = await instance(options);
      await sleep(500);
      const ask = async (tokens, waitMs) =>
        (await llm.track(() => "a", { tokens, timeout: { waitMs } })).status;
      assert.deepEqual([await ask(850, 20_000), await ask(100, 1000)], ["success", "failed"]);
    });

    it("splits a rateLimit evenly while Redis is frozen, and says so once", async () => {
      // A name of its own, since the last report of an earlier test's instance may come after the clean-up.
      const options = { name: "frozen", rateLimit: { requestsPerMinute: 16 } };
      const [first] = await Promise.all(many(2, () => instance(options)));
      await until("both to be known", async () => (await admin.hlen("llm-recourse:limits:v1:frozen")) === 2);
      await sleep(900);
      server.signal("SIGSTOP");
      closers.push(() => server.signal("SIGCONT"));
      // This one is within its credit, and would fail if it had to wait.
      assert.equal(await first.llm.run(() => "a", { timeout: { waitMs: 0 } }), "a");
      await until("the report", () => first.errors.length);
      await Promise.all(many(30, () => first.llm.track(() => "a", { timeout: { waitMs: 1000 } })));
      assert.deepEqual([first.llm.stats().outcomes.success, first.errors.length], [8, 1]);
    });

    it("drops junk entries, and says so", async () => {
      await admin.hset(KEY, "open x", "junk", "pause y", "99999999999999999 z");
      const { errors, ask } = await instance();
      await until("the report", () => errors.length);
      assert.deepEqual([await ask(), await admin.exists(KEY)], ["primary", 0]);
    });

    it("reads the stored format, version 1", async () => {
      const [seconds] = await admin.time();
      await admin.hset(KEY, "open 13aca45342", `${seconds * 1000 + 50_000} elsewhere`);
      const { ask } = await instance();
      await until("the breaker", async () => (await ask({ target: "gpt-4o" })) === "backup");
    });
  });
}

describe("the docs' fleet", () => {
  needRedis();

  it("gives a later instance the first one's kill switch and cached answer", async function () {
    this.timeout(60_000);
    const [port] = await freePorts(1);
    const server = await new RedisServer(["--bind", "127.0.0.1", "--port", port]).start();
    const instance = (code) => `${example("production.md#fleets")}
      const options = { models: ["large"], cache: { store, key: "question" } };
      const until = async (test) => { while (!(await test())) await new Promise((go) => setTimeout(go, 20)); };
      ${code}
      process.exit();`;
    const app = scratchApp({
      "first.ts": instance(`await llm.run(() => "first", options);
        llm.disable("large");
        await until(async () => (await redis.dbsize()) === 2);`),
      "second.ts": instance(`const ask = () => llm.track(() => "second", { ...options, cache: undefined });
        await until(async () => (await ask()).error?.code === "DISABLED");
        console.log(await llm.run(() => "second", options));`),
    });
    try {
      const env = { REDIS_URL: `redis://127.0.0.1:${port}` };
      await runTypeScript(app, "first.ts", env);
      assert.equal((await runTypeScript(app, "second.ts", env)).stdout, "first\n");
    } finally {
      await server.kill();
    }
  });
});

describe("the cache fallback on Keyv and Redis", () => {
  needRedis();

  it("serves one instance's answer to another, logs its age, expires it, and outlives Redis", async function () {
    this.timeout(30_000);
    const server = await new RedisServer().start();
    const [client, close] = await CONNECT["node-redis"](server.socket);
    const cache = {
      store: new Keyv(new KeyvRedis(client)).on("error", () => {}),
      key: ["tenant", "question"],
      ttlMs: 60_000,
    };
    try {
      await onFakeClock().llm.run(() => ({ text: "hello" }), { cache });
      const [key] = await until("the write", async () => (await client.keys("*")).length && client.keys("*"));
      const ttl = await client.pTTL(key);
      assert.ok(ttl > 0 && ttl <= 60_000 && !key.includes("question"));

      const { llm, clock, records } = onFakeClock();
      await clock.advance(5000);
      assert.deepEqual(
        [await llm.run(scripted(httpError(401)), { cache }), records.at(-1).cacheAgeMs],
        [{ text: "hello" }, 5000],
      );
      await clock.advance(60_000);
      assert.equal((await llm.track(scripted(httpError(401)), { cache })).status, "failed");

      await server.kill();
      assert.deepEqual(
        [
          await policy().run(() => "live", { cache }),
          await policy().run(scripted(httpError(401)), { cache, degrade: () => "later" }),
        ],
        ["live", "later"],
      );
    } finally {
      close();
      await server.kill();
    }
  });
});
