// The time that `protectedFetch` adds to a request, beside the time that Portkey's gateway adds, over loopback.
import assert from "node:assert/strict";
import { createAnthropic } from "@ai-sdk/anthropic";
import { policy, protectedFetch } from "../../dist/esm/node.js";
import { anthropicAt, apiKey, openaiAt } from "../support/clients.js";
import { seeded } from "../support/fake-clock.js";
import { answer, failure, startProvider } from "../support/fake-provider.js";
import { startPortkey } from "./gateway-portkey.js";
import { ANSWER, bytesOf, REQUESTS } from "./gateway-requests.js";
import { check, median } from "./report.js";

const [DIRECT, PEER, OURS] = ["direct", "Portkey", "llm-recourse"];
const ROUNDS = { small: 1500, conversation: 300, image: 200 };
const STREAMED_ROUNDS = 200;
const CLAUDE = "claude-sonnet-4-5";

const portkey = await startPortkey();
const first = await startProvider([answer(ANSWER)]);
const second = await startProvider([answer(ANSWER)]);
// A dead key is not retried, so the rare probe of it makes nothing wait.
const dead = await startProvider([failure(401)]);

function protectedAt({ url }) {
  const fallbackModels = [createAnthropic({ baseURL: `${second.url}/v1`, apiKey })(CLAUDE)];
  return openaiAt(url, { fetch: protectedFetch(policy({ fallbackModels, hedgeAfterMs: 60_000 })) });
}

function throughPortkey(...targets) {
  const config = { strategy: { mode: "fallback" }, retry: { attempts: 2 }, targets };
  return openaiAt(portkey.url, { defaultHeaders: { "x-portkey-config": JSON.stringify(config) } });
}
const targetAt = ({ url }, provider, more = {}) => ({
  provider,
  api_key: apiKey,
  custom_host: `${url}/v1`,
  ...more,
});
const openaiTarget = targetAt(first, "openai");
const claudeTarget = targetAt(second, "anthropic", { override_params: { model: CLAUDE } });

async function joined(stream, textOf) {
  let text = "";
  for await (const chunk of stream) text += textOf(chunk) ?? "";
  return text;
}

const chatWith = (client, request) => async () => {
  const reply = await client.chat.completions.create(request);
  return request.stream
    ? joined(reply, (chunk) => chunk.choices[0]?.delta.content)
    : reply.choices[0].message.content;
};

const messageWith = (client, request) => async () => {
  const reply = await client.messages.create(request);
  return request.stream ? joined(reply, (event) => event.delta?.text) : reply.content[0].text;
};

/**
 * The median milliseconds of each route, which must be answered by one request to `provider`. The order changes in
 * each round, so that the work that one route leaves behind falls on the others alike. A third as many rounds
 * come first, to warm up.
 */
async function timeEach(routes, provider, rounds) {
  const random = seeded(1);
  const times = Object.fromEntries(Object.keys(routes).map((name) => [name, []]));
  for (let round = -Math.ceil(rounds / 3); round < rounds; round++) {
    const waiting = Object.keys(routes);
    while (waiting.length) {
      const [name] = waiting.splice(Math.floor(random() * waiting.length), 1);
      provider.requests.length = 0;
      const startedAt = performance.now();
      const text = await routes[name]();
      if (round >= 0) times[name].push(performance.now() - startedAt);
      assert.equal(text, ANSWER, `${name} gave another answer`);
      assert.equal(provider.requests.length, 1, `${name} did not send one request`);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, values]) => [name, median(values)]));
}

const added = (times, name) => times[name] - times[DIRECT];
const rounded = (value) => (Number.isNaN(value) ? "fails" : Number(value.toFixed(2)));
const rowOf = (request, times) => ({
  kB: Number((bytesOf(request) / 1000).toFixed(1)),
  "direct (ms)": rounded(times[DIRECT]),
  [`${PEER} adds`]: rounded(added(times, PEER)),
  [`${OURS} adds`]: rounded(added(times, OURS)),
  [`share of ${PEER}'s`]: rounded(added(times, OURS) / added(times, PEER)),
});

async function timeSuccesses() {
  const clients = {
    [DIRECT]: openaiAt(first.url),
    [PEER]: throughPortkey(openaiTarget, claudeTarget),
    [OURS]: protectedAt(first),
  };
  const [rows, results] = [{}, {}];
  for (const [size, request] of Object.entries(REQUESTS)) {
    const routes = Object.entries(clients).map(([name, client]) => [name, chatWith(client, request)]);
    results[size] = await timeEach(Object.fromEntries(routes), first, ROUNDS[size]);
    rows[size] = rowOf(request, results[size]);
  }
  console.log("The first vendor answers:");
  console.table(rows);
  // A small request has no goal, as nobody feels its fractions of a millisecond.
  check(
    `a success adds at most a quarter of what ${PEER} adds to a conversation`,
    added(results.conversation, OURS) <= added(results.conversation, PEER) / 4,
  );
}

async function timeTranslations() {
  // The gateway has no failing vendor to try first, as the policy soon puts that one last.
  const [gateway, ours, anthropic] = [
    throughPortkey(claudeTarget),
    protectedAt(dead),
    anthropicAt(second.url),
  ];
  const rows = {};
  for (const size of ["small", "conversation"]) {
    for (const stream of [false, true]) {
      const request = { ...REQUESTS[size], stream };
      // The direct request is the one that the fallback sends, so it needs no translating.
      await chatWith(ours, request)();
      const routes = {
        [DIRECT]: messageWith(anthropic, second.requests.at(-1).json),
        [PEER]: chatWith(gateway, request),
        [OURS]: chatWith(ours, request),
      };
      // Version 1.15.2 answers a stream with a 500, as it adds to headers that are immutable.
      await routes[PEER]().catch((error) => {
        if (!stream || error.status !== 500) throw error;
        delete routes[PEER];
      });
      const times = await timeEach(routes, second, stream ? STREAMED_ROUNDS : ROUNDS[size]);
      rows[`${size}, ${stream ? "streamed" : "whole"}`] = rowOf(request, times);
    }
  }
  console.log("\nAnthropic's API answers a Chat Completions request:");
  console.table(rows);
}

try {
  await timeSuccesses();
  await timeTranslations();
} finally {
  await Promise.all([portkey, first, second, dead].map((server) => server.close()));
}
