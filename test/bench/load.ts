// 200 callers on the real openai SDK against a provider in trouble, with each library in turn.
import { generateText } from "ai";
import { createRetryableModel, error } from "ai-retry/language-model";
import { circuitBreaker, ConsecutiveBreaker, ExponentialBackoff, handleAll, retry, wrap } from "cockatiel";
import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import { policy } from "../../dist/esm/node.js";
import { aiModelAt, openaiAt, request } from "../support/clients.js";
import { answer, startProvider } from "../support/fake-provider.js";
import { playCallers, SHAPES } from "../support/load-shapes.js";
import { check } from "./report.js";

const CALLERS = 200;

function withFallback(url, [first, second], protect) {
  const client = openaiAt(url);
  const [primary, backup] = [first, second].map((model) =>
    protect(() => client.chat.completions.create({ ...request, model })),
  );
  return second ? () => primary().catch(backup) : primary;
}

/** Each peer gets three attempts, jitter where it has any, and a fallback where the shape has a second model. */
const CONTENDERS = {
  "bare SDK": (url, [model]) => {
    const client = openaiAt(url, { maxRetries: 2 });
    return () => client.chat.completions.create({ ...request, model });
  },
  "cockatiel retry + breaker": (url, models) =>
    withFallback(url, models, (call) => {
      const both = wrap(
        retry(handleAll, { maxAttempts: 2, backoff: new ExponentialBackoff() }),
        circuitBreaker(handleAll, { halfOpenAfter: 10_000, breaker: new ConsecutiveBreaker(5) }),
      );
      return () => both.execute(call);
    }),
  "p-retry": (url, models) =>
    withFallback(url, models, (call) => () => pRetry(call, { retries: 2, randomize: true })),
  "ai-retry (on the AI SDK)": (url, [first, second]) => {
    const retries = [
      error.isRetryable(true).retry({ delay: 1000, backoffFactor: 2, maxAttempts: 3 }),
      ...(second ? [aiModelAt(url, second)] : []),
    ];
    const model = createRetryableModel({ model: aiModelAt(url, first), retries });
    return () => generateText({ model, prompt: "hi", maxRetries: 0 });
  },
  "llm-recourse": (url, models) => {
    const [client, llm] = [openaiAt(url), policy()];
    return () =>
      llm.run(({ model, signal }) => client.chat.completions.create({ ...request, model }, { signal }), {
        models,
      });
  },
};

const GOALS = {
  limit: ({ succeeded, requests, p99Ms }) => succeeded === CALLERS && requests <= 750 && p99Ms <= 15_000,
  outage: ({ requests }) => requests <= 3 * CALLERS,
  blip: ({ succeeded }) => succeeded === CALLERS,
  flaky: ({ succeeded }) => succeeded >= 196,
  failover: ({ succeeded, requests, p99Ms }) => succeeded === CALLERS && requests <= 420 && p99Ms <= 2000,
};

async function measure(shape, contender, callers) {
  const behave = shape.provider();
  let startedAt;
  const provider = await startProvider(({ json, at }) => behave(at - (startedAt ??= at), json.model));
  const call = contender(provider.url, shape.models ?? ["m"]);
  const result = await playCallers(shape, callers, { now: Date.now, sleep }, call);
  await provider.close();
  return { ...result, requests: provider.requests.length };
}

// Warms the SDKs up, so that the first contender does not pay for compiling them.
for (const contender of Object.values(CONTENDERS))
  await measure({ provider: () => () => answer() }, contender, CALLERS);
for (const [key, shape] of Object.entries(SHAPES)) {
  const callers = key === "slowLimit" ? 40 : CALLERS;
  const names = Object.keys(CONTENDERS).filter((name) => GOALS[key] || /bare|recourse/.test(name));
  const rows = {};
  for (const name of names) rows[name] = await measure(shape, CONTENDERS[name], callers);
  console.log(`\n${shape.title} (${callers} callers)`);
  console.table(rows);
  const ours = rows["llm-recourse"];
  check(shape.title, GOALS[key]?.(ours) ?? ours.succeeded >= rows["bare SDK"].succeeded);
}
