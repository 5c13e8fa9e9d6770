// How providers behave under load. The tests play these on a fake clock, and the benchmark over HTTP.
import { answer, failure } from "./fake-provider.js";

/** A token bucket. */
export function limited({ perSecond, burst = perSecond, hint = "1", answerMs = 100 }) {
  let tokens = burst;
  let last = 0;
  return (elapsedMs) => {
    tokens = Math.min(burst, tokens + ((elapsedMs - last) / 1000) * perSecond);
    last = elapsedMs;
    if (tokens < 1) return failure(429, { headers: hint ? { "retry-after": hint } : {} });
    tokens--;
    return answer("ok", { delayMs: answerMs });
  };
}

function everyFifth(reply, answerMs) {
  let count = 0;
  return () => (count++ % 5 ? answer("ok", { delayMs: answerMs }) : reply);
}

/** `provider()` makes a function from the time and the model to a reply. Callers start over `spreadMs`. */
export const SHAPES = {
  limit: { title: "20 requests/s, Retry-After: 1", provider: () => limited({ perSecond: 20 }) },
  outage: {
    title: "All 503, callers spread over 10 s",
    spreadMs: 10_000,
    provider: () => () => failure(503),
  },
  blip: {
    title: "503 for one second",
    provider: () => (elapsedMs) => (elapsedMs < 1000 ? failure(503) : answer("ok", { delayMs: 100 })),
  },
  flaky: { title: "One in five fails, the rest take 2 s", provider: () => everyFifth(failure(503), 2000) },
  failover: {
    title: "First model down, second healthy",
    models: ["first", "second"],
    provider: () => (_elapsedMs, model) =>
      model === "first" ? failure(503) : answer("ok", { delayMs: 100 }),
  },
  noHint: { title: "20 requests/s, no Retry-After", provider: () => limited({ perSecond: 20, hint: "" }) },
  slowLimit: { title: "2 requests/s, Retry-After: 1", provider: () => limited({ perSecond: 2 }) },
  slowAnswers: {
    title: "20 requests/s, 30 s answers",
    provider: () => limited({ perSecond: 20, answerMs: 30_000 }),
  },
  shedding: {
    title: "One in five gets a 429 at any rate",
    spreadMs: 10_000,
    provider: () => everyFifth(failure(429), 500),
  },
};

/** Starts the callers, and gives how many succeeded and the 99th percentile of their times. */
export async function playCallers({ spreadMs = 0 }, callers, { now, sleep }, call) {
  const results = await Promise.all(
    Array.from({ length: callers }, async (_, index) => {
      if (spreadMs) await sleep((index * spreadMs) / callers);
      const startedAt = now();
      const succeeded = await call().then(
        () => true,
        () => false,
      );
      return { succeeded, ms: now() - startedAt };
    }),
  );
  const times = results.map(({ ms }) => ms).sort((a, b) => a - b);
  return {
    succeeded: results.filter(({ succeeded }) => succeeded).length,
    p99Ms: Math.round(times[Math.ceil(callers * 0.99) - 1]),
  };
}
