// The first vendor fails for 20 minutes, and an AI SDK model stands in. The SDKs are real, and the time is simulated.
import assert from "node:assert/strict";
import { createAnthropic } from "@ai-sdk/anthropic";
import { generateText } from "ai";
import OpenAI from "openai";
import { policy, protectedFetch } from "../../dist/esm/node.js";
import { answerBody } from "../support/dialects.js";
import { FakeClock, seeded } from "../support/fake-clock.js";
import { failure } from "../support/fake-provider.js";
import { steady } from "../support/traffic/arrivals.js";
import { withGlobals } from "../support/traffic/simulate.js";
import { check, median } from "./report.js";

const MINUTE = 60_000;
/** The vendor is healthy before and after. */
const [FAULT_FROM, FAULT_UNTIL, TRAFFIC_UNTIL] = [5 * MINUTE, 25 * MINUTE, 27 * MINUTE];
const FAILURE_MS = 100;
/** So many of the fault's calls are left out of the median, and out of nothing else. */
const FIRST_FEW = 5;
const GOAL_MS = 200;
/** A call is slow if it takes this much longer than the fallback takes to answer it. */
const SLOW_MS = 1000;
const SEEDS = [1, 2, 3];

const HANG = {};
const FAULTS = {
  outage: failure(503),
  hang: HANG,
  "dead key": failure(401, { code: "invalid_api_key" }),
  "retired model": failure(404, {
    code: "model_not_found",
    message: "The model `gpt-4o` does not exist or you do not have access to it.",
  }),
};

// Nothing connects to these: each client is given a `fetch` that answers for its vendor.
const FIRST = { baseURL: "http://127.0.0.1:1/v1", apiKey: "fake-openai-key" };
const SECOND = { baseURL: "http://127.0.0.1:9/v1", apiKey: "fake-anthropic-key" };

/** The prompt says how long its answer takes, so that a call takes the same time at either vendor, by any client. */
const promptFor = (answerMs) => `Take ${answerMs} ms.`;
const answerMsIn = (body) => Number(/Take (\d+) ms/.exec(body)[1]);

function vendor(clock, faultNow = () => undefined) {
  return async (url, { body, signal }) => {
    signal?.throwIfAborted();
    const fault = faultNow();
    await new Promise((resolve, reject) => {
      if (fault !== HANG) clock.setTimeout(resolve, fault ? FAILURE_MS : answerMsIn(body));
      signal?.addEventListener("abort", () => reject(signal.reason));
    });
    return Response.json(fault?.body ?? answerBody({ path: String(url) }, "ok"), { status: fault?.status });
  };
}

const claudeOn = (clock) => createAnthropic({ ...SECOND, fetch: vendor(clock) })("claude-sonnet-4-5");

function chatThrough(fetch) {
  const client = new OpenAI({ ...FIRST, fetch });
  return async (content) => {
    const messages = [{ role: "user", content }];
    const { choices } = await client.chat.completions.create({ model: "gpt-4o", messages });
    return choices[0].message.content;
  };
}

const fallbackAlone = ({ clock }) => {
  const model = claudeOn(clock);
  return async (prompt) => (await generateText({ model, prompt })).text;
};
const bareSdk = ({ fetch }) => chatThrough(fetch);
const protectedSdk = ({ clock, random, fetch }) => {
  const llm = policy({ fallbackModels: [claudeOn(clock)], hedgeAfterMs: 60_000, clock, random });
  return chatThrough(protectedFetch(llm, { fetch }));
};

/** Gives every call, in the order in which they began. One that was lost has no `tookMs`. */
async function play(makeClient, { everySeconds, seed, fault }) {
  // Unlike `VirtualClock`, this one lets the event loop turn between timers, so that real SDKs can keep up.
  const clock = new FakeClock();
  const startedAt = clock.now();
  const isFaulty = () => clock.now() - startedAt >= FAULT_FROM && clock.now() - startedAt < FAULT_UNTIL;
  const [arrivalRandom, clientRandom] = [seeded(seed), seeded(seed + 7717)];
  const fetch = vendor(clock, () => (isFaulty() ? fault : undefined));
  const ask = makeClient({ clock, random: clientRandom, fetch });

  const calls = [];
  async function call() {
    const calledAt = clock.now();
    const answerMs = Math.round(1000 + 2000 * arrivalRandom());
    const record = { answerMs, isInFault: isFaulty(), tookMs: undefined };
    calls.push(record);
    const text = await ask(promptFor(answerMs)).catch(() => undefined);
    if (text === "ok") record.tookMs = Math.round(clock.now() - calledAt);
  }
  async function oneAfterAnother() {
    while (clock.now() - startedAt < TRAFFIC_UNTIL) await call();
  }
  if (everySeconds) steady(1 / everySeconds, TRAFFIC_UNTIL / 1000)({ clock, random: arrivalRandom, call });
  else clock.setTimeout(oneAfterAnother, 0);

  // The SDK's own timeout and waits use the global timers.
  const globals = {
    now: () => clock.now(),
    setTimeout: (callback, ms = 0) => clock.setTimeout(callback, ms),
    clearTimeout: (timer) => clock.clearTimeout(timer),
  };
  await withGlobals(globals, clientRandom, () => clock.advance(TRAFFIC_UNTIL + 60 * MINUTE));
  return calls;
}

const isLost = ({ tookMs }) => tookMs === undefined;
const inFault = (calls) => calls.filter(({ isInFault }) => isInFault);
const timesOf = (calls) => calls.map(({ tookMs }) => tookMs ?? Infinity);
const settledMedian = (calls) => median(timesOf(inFault(calls).slice(FIRST_FEW)));
const p99 = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length * 0.99)];
const seconds = (ms) => Number((ms / 1000).toFixed(2));

function measure({ ours, alone, bare }) {
  const slow = inFault(ours).filter((call) => isLost(call) || call.tookMs > call.answerMs + SLOW_MS);
  return {
    lost: ours.filter(isLost).length,
    "median over the fallback's (s)": (settledMedian(ours) - settledMedian(alone)) / 1000,
    "p99 (s)": seconds(p99(timesOf(inFault(ours)))),
    slow: slow.length,
    "bare SDK: lost": bare.filter(isLost).length,
    "bare SDK: median (s)": seconds(settledMedian(bare)),
  };
}

const worstOf = (rows) =>
  Object.fromEntries(Object.keys(rows[0]).map((key) => [key, Math.max(...rows.map((row) => row[key]))]));

console.log(`Each figure is the worst of ${SEEDS.length} seeds.`);
console.log(`The median leaves out the fault's first ${FIRST_FEW} calls.`);
console.log(`A slow call takes over ${SLOW_MS / 1000} s longer than the fallback does.`);
for (const everySeconds of [2, 0, 30]) {
  const controls = [];
  for (const seed of SEEDS) {
    const alone = await play(fallbackAlone, { everySeconds, seed });
    assert(
      alone.every(({ tookMs, answerMs }) => tookMs === answerMs),
      "The simulated time ran ahead of the SDK",
    );
    controls.push({ seed, alone });
  }
  const rows = {};
  for (const [name, fault] of Object.entries(FAULTS)) {
    const results = [];
    for (const { seed, alone } of controls) {
      const ours = await play(protectedSdk, { everySeconds, seed, fault });
      const bare = await play(bareSdk, { everySeconds, seed, fault });
      results.push(measure({ ours, alone, bare }));
    }
    rows[name] = worstOf(results);
  }

  const traffic = everySeconds ? `a call every ${everySeconds} s` : "one call after another";
  const ofEachSeed = (figure) => controls.map(({ alone }) => figure(alone)).join(", ");
  console.log(`\nWith ${traffic}, the fault meets ${ofEachSeed((calls) => inFault(calls).length)} calls.`);
  console.log(`The fallback's own median is ${ofEachSeed((calls) => seconds(settledMedian(calls)))} s.`);
  console.table(rows);
  for (const [name, row] of Object.entries(rows)) {
    check(`${name}, ${traffic}: no call is lost`, row.lost === 0);
    check(
      `${name}, ${traffic}: the median is within ${GOAL_MS / 1000} s of the fallback's own`,
      row["median over the fallback's (s)"] <= GOAL_MS / 1000,
    );
  }
}
