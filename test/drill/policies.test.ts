import assert from "node:assert/strict";
import { answer, failure, startProvider } from "../support/fake-provider.js";
import { readRecords, scratch, scratchApp } from "../support/files.js";
import { CONNECT, needRedis, RedisServer } from "../support/redis.js";
import { markedLines, NODE, reportOf, start, underDrill, underWatch } from "./support/command.js";

const APP = `import { createAnthropic } from "@ai-sdk/anthropic";
import OpenAI from "openai";
import { memoryCache, policy, protectedFetch } from "llm-recourse";

const { URL } = process.env;
const messages = [{ role: "user", content: "A secret question" }];
const quick = { backoff: { baseMs: 1, maxMs: 1 }, maxAttempts: 2 };
const client = (options) => new OpenAI({ baseURL: URL + "/v1", apiKey: "fake", maxRetries: 0, ...options });
const under = (options, own) => client({ fetch: protectedFetch(policy({ ...quick, ...options }), own) });
const claude = (model, apiKey = "fake") => createAnthropic({ baseURL: URL + "/v1", apiKey })(model);
const [openai, retrying] = [client(), client({ maxRetries: 1 })];
const llm = policy(quick);
const covered = under({ fallbackModels: [claude("healthy")] });

const features = [
  async () => {
    for (let count = 0; count < 8; count++)
      await covered.chat.completions.create({ model: "down", messages }); // line: many
    await covered.chat.completions.create({ model: "down", messages }); // line: diverted
  },
  async () => {
    const guarded = under({ breaker: { threshold: 1, resetAfterMs: 60_000 }, timeout: { waitMs: 0 } });
    await guarded.chat.completions.create({ model: "down", messages }).catch(() => {});
    await guarded.chat.completions.create({ model: "down", messages }); // line: refused
  },
  () => under({ fallbackModels: [claude("unpaid")] }).chat.completions.create({ model: "down", messages }), // line: badKey
  () => under({ fallbackModels: [createAnthropic({ baseURL: URL })("keyless")] }).chat.completions.create({ model: "down", messages }), // line: noKey
  () => under({ fallbackModels: [claude("healthy")] }).chat.completions.create({ model: "down", messages, logprobs: true }), // line: passedOver
  () => under({ fallbackModels: [claude("down", "other")] }).chat.completions.create({ model: "down", messages }), // line: bothHit
  () => llm.run(() => retrying.chat.completions.create({ model: "down", messages })), // line: stacked
  () => policy(quick).run(() => openai.chat.completions.create({ model: "down", messages }), { name: "local", fallbacks: [{ name: "rules", call: () => "by rule" }] }), // line: local
  async () => {
    const [own, cache] = [policy(quick), { store: memoryCache(), key: "question" }];
    for (const model of ["healthy", "down"])
      await own.run(() => openai.chat.completions.create({ model, messages }), { cache }); // line: cached
  },
  () => llm.run(async () => {
    await openai.chat.completions.create({ model: "healthy", messages });
    await openai.embeddings.create({ model: "down", input: "tool" }).catch(() => {}); // line: swallowed
  }),
  () => policy(quick).run(({ model }) => openai.chat.completions.create({ model, messages }), { models: ["down", "healthy"], validate: () => false }), // line: invalid
  async () => {
    const hedged = under({ fallbackModels: [claude("healthy")], hedgeAfterMs: 0, maxAttempts: 1 });
    const first = await hedged.chat.completions.create({ model: "silent", messages }); // line: hedged
    if (first.choices) await hedged.chat.completions.create({ model: "silent", messages }); // line: afterHedged
  },
  () => policy(quick).run(() => openai.chat.completions.create({ model: "healthy", messages }), { target: "search" }), // line: named
];
await Promise.allSettled(features.map((feature) => feature()));
`;

describe("a drill, on calls under a policy", () => {
  const lines = markedLines(APP);
  const logs = scratch();
  let provider, calls;
  const at = (name) => calls.find(({ line }) => line === lines[name]);

  before(async () => {
    provider = await startProvider(({ json }) => (json.model === "unpaid" ? failure(401) : answer()));
    const command = underDrill(["server@down,server@search,timeout@silent"], [NODE, "main.js"]);
    const env = { URL: provider.url, RECOURSE_LOG_DIR: logs };
    ({ calls } = reportOf(await start(scratchApp({ "main.js": APP }), command, env).ended));
  });
  after(() => provider.close());

  const EXPECTED = {
    many: ["answered", /^by healthy after .*\(8 of 8 runs\)$/],
    diverted: ["answered", /^by healthy after .*, 1 request$/],
    refused: ["failed", /^0 requests in .*: its model was passed over \(circuit open\)$/],
    badKey: ["failed", /: its fallback unpaid failed too \(auth error\)$/],
    noKey: ["failed", /: keyless failed with no request seen \(auth error\)$/],
    passedOver: ["failed", /: healthy was passed over, since it cannot take the request's logprobs$/],
    bothHit: ["failed", /: the fault hit its fallback down too$/],
    stacked: ["failed", /^4 requests in .*: the SDK's retries under the policy's$/],
    local: ["answered", /^by rules after /],
    cached: ["degraded", /^from the cache after .*\(1 of 2 runs\)$/],
    swallowed: ["failed", /^1 request in /],
    invalid: ["failed", /: its fallback healthy gave an answer that was rejected$/],
    hedged: ["answered", /^by healthy after .*, 2 requests$/],
    afterHedged: ["answered", /^by healthy after .*, 2 requests$/],
    named: ["failed", /^2 requests in /],
  };
  for (const [name, [verdict, evidence]] of Object.entries(EXPECTED))
    it(`says ${verdict} for "${name}", and why`, () => {
      assert.equal(at(name)?.verdict, verdict);
      assert.match(at(name).evidence, evidence);
    });

  it("gives a run's own name, and a step that fits the cause", () => {
    assert.equal(at("local").name, "local");
    assert.match(at("noKey").next, /key of keyless is set/);
    assert.match(at("passedOver").next, /^Leave logprobs out/);
    assert.match(at("invalid").next, /^Look at what healthy sends back/);
    assert.equal(at("many").next, null);
  });

  it("sends nothing that the fault picks", () => {
    const atVendor = provider.requests.filter(({ json }) => json.model === "down");
    assert.deepEqual(atVendor, []);
  });

  it("marks what has met the fault in the log, so that no advice rests on it", () => {
    const failed = readRecords(logs).filter(({ type, kind }) => type === "attempt" && kind === "server");
    assert.ok(failed.length > 10);
    assert.deepEqual(
      failed.filter(({ simulated }) => !simulated),
      [],
    );
  });
});

describe("a fleet's shared health", () => {
  needRedis();
  const FLEET = `import { Redis } from "ioredis";
import { policy, protectedFetch } from "llm-recourse";
import { redisHealth } from "llm-recourse/redis";
const redis = new Redis(process.env.SOCKET);
await redis.ping();
const llm = policy({ health: redisHealth(redis), maxAttempts: 1 });
const init = { method: "POST", body: JSON.stringify({ model: "m", messages: [] }) };
for (let count = 0; count < 10; count++) await protectedFetch(llm)(process.env.URL + "/v1/chat/completions", init);
await new Promise((resolve) => setTimeout(resolve, 500));
await redis.quit();
`;

  it("hears nothing of a drill, and still hears of a real outage under watch", async () => {
    const [server, provider] = [await new RedisServer().start(), await startProvider([failure(503)])];
    const [admin, close] = await CONNECT.ioredis(server.address);
    const keysAfter = async (command) => {
      const env = { URL: provider.url, SOCKET: server.address, RECOURSE_LOG_DIR: scratch() };
      await start(scratchApp({ "main.js": FLEET }), command, env).ended;
      return admin.keys("*");
    };
    try {
      assert.deepEqual(await keysAfter(underDrill(["overloaded"], [NODE, "main.js"])), []);
      assert.deepEqual(await keysAfter(underWatch([NODE, "main.js"])), ["llm-recourse:health:v1:default"]);
    } finally {
      close();
      await Promise.all([server.kill(), provider.close()]);
    }
  });
});
