import { seeded } from "../fake-clock.js";
import { VirtualClock } from "./virtual-clock.js";

/** The SDKs give up on a request after ten minutes. */
const SDK_TIMEOUT_MS = 600_000;
const TIMED_OUT = { name: "APIConnectionTimeoutError", headers: {} };

/** For libraries that take no clock and no source of randomness. */
export async function withGlobals(clock, random, task) {
  const install = (parts) =>
    ([globalThis.setTimeout, globalThis.clearTimeout, Date.now, Math.random] = parts);
  const real = [setTimeout, clearTimeout, Date.now, Math.random];
  install([clock.setTimeout, clock.clearTimeout, clock.now, random]);
  try {
    await task();
  } finally {
    install(real);
  }
}

/**
 * Plays one scenario through one client, and gives the number of calls, the requests sent, and the sorted
 * milliseconds that each answered call took. Poison calls, which no client can answer, are not counted as calls.
 */
export async function simulate(scenario, makeClient, seed = 1) {
  const { traffic, provider, fallback, poisonShare = 0, failureMs = 100, answerMs = 2000 } = scenario;
  const clock = new VirtualClock();
  // Separate sources, so that every client meets the same arrivals.
  const [arrivalRandom, providerRandom, clientRandom] = [0, 1, 2].map((source) =>
    seeded(seed * 1_000_003 + source * 7717),
  );
  const providers = { first: provider(providerRandom), second: fallback?.(providerRandom) };
  const result = { calls: 0, requests: 0, answerTimes: [], isClosedLoop: traffic.isClosedLoop };
  let unfinished = 0;

  async function send(model, request, context) {
    result.requests++;
    const reply = providers[model](request, clock.now());
    if (reply?.hangs) {
      await new Promise((resolve) => {
        clock.setTimeout(resolve, SDK_TIMEOUT_MS);
        context?.signal.addEventListener("abort", resolve);
      });
      throw TIMED_OUT;
    }
    await clock.sleep((reply ? failureMs : answerMs) * (0.5 + providerRandom()));
    if (reply) throw reply;
    return "answer";
  }

  const models = fallback ? ["first", "second"] : ["first"];
  const client = makeClient({ clock, random: clientRandom, send, models });
  async function call() {
    const startedAt = clock.now();
    // One request in ten is nineteen times as large as the others, and the mean size is 1.
    const request = { size: (arrivalRandom() < 0.1 ? 19 : 1) / 2.8, isPoison: arrivalRandom() < poisonShare };
    if (!request.isPoison) result.calls++;
    unfinished++;
    await client(request).then(
      () => request.isPoison || result.answerTimes.push(clock.now() - startedAt),
      () => {},
    );
    unfinished--;
  }

  traffic({ clock, random: arrivalRandom, call });
  await (makeClient.needsGlobals ? withGlobals(clock, clientRandom, () => clock.runOut()) : clock.runOut());
  if (unfinished) throw new Error(`${unfinished} calls never ended`);
  result.answerTimes.sort((a, b) => a - b);
  return result;
}
