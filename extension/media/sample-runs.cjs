// Sample runs: real policies round a stand-in for a model. The failures are simulated, and nothing is sent.
const { setTimeout: sleep } = require("node:timers/promises");
const { memoryCache, policy } = require("../dist/runtime/index.cjs");

const backoff = { baseMs: 300 };

async function model() {
  await sleep(200 + 500 * Math.random());
  return { usage: { input_tokens: 120, output_tokens: 35 } };
}

async function onABadDay() {
  process.env.RECOURSE_FAULTS = "rate_limit:0.1,overloaded:0.15,network:0.1";
  const llm = policy({ name: "sample", backoff });
  const runs = [];
  for (let count = 0; count < 20; count++) {
    runs.push(llm.track(model, { models: ["large", "small"], maxAttempts: 2 }));
    await sleep(150);
  }
  await Promise.all(runs);
}

async function inAnOutage() {
  const cache = { store: memoryCache(), key: "question" };
  process.env.RECOURSE_FAULTS = "";
  await policy({ name: "sample outage" }).track(model, { target: "large", cache });

  process.env.RECOURSE_FAULTS = "overloaded:1";
  const llm = policy({ name: "sample outage", backoff, breaker: { threshold: 5, resetAfterMs: 10_000 } });
  await llm.track(model, { target: "large", cache });
  await llm.track(model, { target: "large", degrade: () => "Here are our help pages." });
  await llm.track(model, { target: "large" });
}

onABadDay().then(inAnOutage);
