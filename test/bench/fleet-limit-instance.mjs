// One instance of a fleet under one limit: twenty workers that never run out of work.
import OpenAI from "openai";
import { Redis } from "ioredis";
import { policy } from "../../dist/esm/node.js";
import { redisHealth } from "../../dist/esm/redis.js";

const [url, socket, limit] = process.argv.slice(2);
const openai = new OpenAI({ baseURL: `${url}/v1`, apiKey: "fake", maxRetries: 0 });
const health = redisHealth(
  new Redis(socket).on("error", () => {}),
  { onError: () => {} },
);
const llm = policy({ name: "fleet", health, rateLimit: { requestsPerMinute: Number(limit) } });

async function work() {
  for (;;)
    await llm.track(({ signal }) => openai.chat.completions.create({ model: "m", messages: [] }, { signal }));
}

process.on("message", () => process.send(llm.stats(), () => process.exit())).send("ready");
for (let worker = 0; worker < 20; worker++) void work();
