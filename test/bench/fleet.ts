// Four processes meet an outage of their first model, and its recovery, with and without shared health.
import { fork } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { answer, failure, startProvider } from "../support/fake-provider.js";
import { RedisServer } from "../support/redis.js";
import { check } from "./report.js";

const [HEALTHY_MS, OUTAGE_MS, RECOVERED_MS] = [2000, 20_000, 25_000];

async function play({ shares, killsRedis }) {
  const redis = shares && (await new RedisServer().start());
  let isDown = false;
  const provider = await startProvider(({ json }) =>
    isDown && json.model === "first" ? failure(503) : answer("hello", { delayMs: 50 }),
  );
  const fleet = Array.from({ length: 4 }, () =>
    fork(
      path.join(import.meta.dirname, "fleet-instance.mjs"),
      [provider.url, ...(redis ? [redis.socket] : [])],
      { execArgv: [] },
    ),
  );
  await Promise.all(fleet.map((instance) => once(instance, "message")));

  await sleep(HEALTHY_MS);
  const downAt = Date.now();
  isDown = true;
  await sleep(OUTAGE_MS / 4);
  if (killsRedis) await redis.kill();
  await sleep((OUTAGE_MS * 3) / 4);
  const upAt = Date.now();
  isDown = false;
  await sleep(RECOVERED_MS);

  const reports = (
    await Promise.all(fleet.map((instance) => instance.send("stop") && once(instance, "message")))
  ).map(([report]) => report);
  await Promise.all([provider.close(), redis && redis.kill()]);
  const total = (key) => reports.reduce((sum, report) => sum + report[key], 0);
  const times = (model) => provider.requests.filter(({ json }) => json.model === model).map(({ at }) => at);
  const wasted = times("first").filter((at) => at >= downAt && at < upAt);
  return {
    calls: total("calls"),
    failed: total("failed"),
    "sent into the outage": wasted.length,
    "of those, after 2 s": wasted.filter((at) => at > downAt + 2000).length,
    "all back after (s)": Math.round((times("second").at(-1) - upAt) / 100) / 10,
    warnings: total("warnings"),
  };
}

const results = {
  alone: await play({}),
  shared: await play({ shares: true }),
  "Redis killed after 5 s": await play({ shares: true, killsRedis: true }),
};
console.table(results);
check(
  "shared health sends fewer requests into an outage",
  results.shared["sent into the outage"] < results.alone["sent into the outage"],
);
check(
  "no call fails, with Redis or without",
  Object.values(results).every(({ failed }) => !failed),
);
