// Four processes, each with more work than the limit allows, share one limit through Redis, in real time.
import { fork } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { answer, failure, startProvider } from "../support/fake-provider.js";
import { RedisServer } from "../support/redis.js";
import { limitedProvider } from "../support/traffic/limited-provider.js";
import { check } from "./report.js";

const LIMIT = 600;
/** Three minutes' allowance can be sent in this time, and a fourth cannot. */
const LENGTH_MS = 180_000;
const TROUBLE_AT_MS = 50_000;

async function play(trouble) {
  const redis = await new RedisServer().start();
  const reply = limitedProvider({ requests: LIMIT }, { counts: "a sliding minute" });
  const replies = [];
  const provider = await startProvider(({ at }) => {
    const { status, headers } = reply(0, at);
    replies.push({ at, status });
    return status === 200 ? answer("hello", { delayMs: 200 }) : failure(429, { headers });
  });
  const script = path.join(import.meta.dirname, "fleet-limit-instance.mjs");
  const fleet = Array.from({ length: 4 }, () =>
    fork(script, [provider.url, redis.socket, String(LIMIT)], { execArgv: [] }),
  );
  await Promise.all(fleet.map((instance) => once(instance, "message")));

  const startedAt = replies[0]?.at ?? Date.now();
  await sleep(TROUBLE_AT_MS);
  await trouble?.({ fleet, redis });
  await sleep(startedAt + LENGTH_MS - Date.now());
  const reports = await Promise.all(
    fleet.map((instance) => instance.send("stop") && once(instance, "message")),
  );
  await Promise.all([provider.close(), redis.kill()]);

  const counted = replies.filter(({ at }) => at < startedAt + LENGTH_MS);
  const accepted = counted.filter(({ status }) => status === 200);
  const percent = (part, whole) => Number(((100 * part) / whole).toFixed(1));
  return {
    "% of the limit": percent(accepted.length, 3 * LIMIT),
    "% after the first minute": percent(
      accepted.filter(({ at }) => at > startedAt + 60_000).length,
      2 * LIMIT,
    ),
    "% refused": percent(counted.length - accepted.length, counted.length),
    "calls failed": reports.reduce((sum, [{ outcomes }]) => sum + outcomes.failed, 0),
    "answers by instance": reports.map(([{ runs }]) => runs).join(" "),
  };
}

// They mostly wait, so they can share the machine.
const [whole, oneKilled, redisKilled] = await Promise.all([
  play(),
  play(({ fleet }) => fleet.pop().kill("SIGKILL")),
  play(({ redis }) => redis.kill()),
]);
console.table({
  "all four": whole,
  "one killed after 50 s": oneKilled,
  "Redis killed after 50 s": redisKilled,
});
check(
  "they reach 85% of the limit with under 2% refused, also after one is killed",
  [whole, oneKilled].every((row) => row["% after the first minute"] >= 85 && row["% refused"] < 2),
);
check(
  "no call fails, with Redis or without",
  [whole, oneKilled, redisKilled].every((row) => !row["calls failed"]),
);
