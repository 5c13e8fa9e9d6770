// One instance of the fleet: it asks a question ten times a second until told to stop.
import OpenAI from "openai";
import { Redis } from "ioredis";
import { setTimeout as sleep } from "node:timers/promises";
import { policy } from "../../dist/esm/node.js";
import { redisHealth } from "../../dist/esm/redis.js";

const [url, socket] = process.argv.slice(2);
const openai = new OpenAI({ baseURL: `${url}/v1`, apiKey: "fake", maxRetries: 0 });
let warnings = 0;
const health =
  socket &&
  redisHealth(
    new Redis(socket).on("error", () => {}),
    { onError: () => warnings++ },
  );
const llm = policy({ name: "fleet", health });
const ask = ({ model, signal }) => openai.chat.completions.create({ model, messages: [] }, { signal });

let isRunning = true;
process.on("message", () => (isRunning = false)).send("ready");
const runs = [];
while (isRunning) {
  runs.push(llm.track(ask, { models: ["first", "second"] }));
  await sleep(200 * Math.random());
}
const failed = (await Promise.all(runs)).filter(({ status }) => status === "failed").length;
process.send({ calls: runs.length, failed, warnings }, () => process.exit());
