// The providers and the traffic of a generated app, in virtual time. It is bundled into each app.
import fs from "node:fs";
import { limitedProvider } from "../../support/traffic/limited-provider.js";
import { VirtualClock } from "../../support/traffic/virtual-clock.js";

const { calls, limits, minutes } = JSON.parse(fs.readFileSync(new URL("plan.json", import.meta.url), "utf8"));
const providers = new Map(
  Object.entries(limits).map(([at, requests]) => [at, limitedProvider({ requests })]),
);
const sent = new Map();
const refused = new Set();

export const clock = new VirtualClock();
export const random = () => 0.5;

/** The same for one request in every replay, whatever else has been sent. */
function luckOf(request) {
  let hash = 7;
  for (const character of `${request} ${request}`)
    hash = Math.imul(hash ^ character.charCodeAt(0), 0x9e3779b1) >>> 3;
  return (hash % 1000) / 1000;
}

/** The status, headers and body of the reply. A hang never gives them. */
async function reply(host, { model, messages }) {
  const [name, n] = messages[0].content.split(" ");
  const call = calls.find((other) => other.name === name);
  const request = `${name} ${n} ${model}`;
  sent.set(request, (sent.get(request) ?? 0) + 1);
  const luck = luckOf(`${sent.get(request)} ${request}`);
  const trouble = model === call.model ? call.trouble : "none";
  const { status = 200, headers = {} } = providers.get(`${host} ${model}`)?.(1, clock.now()) ?? {};
  if (status === 429) refused.add(name);
  const isInSpell = clock.now() > 100_000 && clock.now() < 160_000;
  if (status === 200 && (trouble === "hangs" ? luck < 0.05 : trouble === "a spell of hangs" && isInSpell))
    await new Promise(() => {});
  const isDown = trouble === "outages" && n % 10 === 9;
  await clock.sleep(status === 200 && !isDown ? call.answerMs * (0.5 + luckOf(`${name} ${n}`)) : 50);
  if (status !== 200 || isDown) return { status: isDown ? 503 : status, headers, body: { error: {} } };
  const content = trouble === "bad format" && n % 8 === 7 && messages.length === 1 ? "Sure!" : "{}";
  const choices = [{ index: 0, message: { role: "assistant", content }, finish_reason: "stop" }];
  return { status, headers, body: { object: "chat.completion", model, choices } };
}

export async function send(url, init) {
  const { status, headers, body } = await reply(new URL(url).host, JSON.parse(init.body));
  return Response.json(body, { status, headers });
}

/** Stands in for the SDK, whose own timers and sockets would not keep to virtual time. */
export class OpenAI {
  constructor(options) {
    Object.assign(this, options);
  }

  chat = {
    completions: {
      create: async (request) => {
        const { status, headers, body } = await reply(new URL(this.baseURL).host, request);
        if (status !== 200) throw Object.assign(new Error(`HTTP ${status}`), { status, headers });
        return body;
      },
    },
  };
}

/** Gives how long each run of each call took to be answered, or null. */
export async function play(app) {
  const times = Object.fromEntries(calls.map(({ name }) => [name, []]));
  for (const { name, perMinute, offsetMs } of calls)
    for (let n = 0; n < perMinute * minutes; n++)
      clock.setTimeout(
        async () => {
          const startedAt = clock.now();
          const isAnswered = await app[name](`${name} ${n}`).then(
            ({ ok }) => ok !== false,
            () => false,
          );
          times[name][n] = isAnswered ? clock.now() - startedAt : null;
        },
        offsetMs + (n * 60_000) / perMinute,
      );
  await clock.runOut();
  return { times, refused: [...refused], requests: [...sent.values()].reduce((a, b) => a + b) };
}
