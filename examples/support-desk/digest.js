import { setTimeout as sleep } from "node:timers/promises";
import { openai } from "./client.js";

const MAX_ATTEMPTS = 3;

export async function writeDigest(queues) {
  const messages = [
    { role: "user", content: `Write the daily digest for these queues: ${queues.join(", ")}` },
  ];
  for (let attempt = 1; ; attempt++) {
    try {
      const completion = await openai.chat.completions.create({ model: "gpt-4o", messages });
      return completion.choices[0].message.content;
    } catch (error) {
      if (attempt === MAX_ATTEMPTS) throw error;
      await sleep(250 * 2 ** attempt);
    }
  }
}
