import { policy, protectedFetch } from "../../runtime/index.js";
import { FakeClock } from "./fake-clock.js";
import { startProvider } from "./fake-provider.js";

/** A policy on a fake clock whose random source always gives a half, with its records. */
export function onFakeClock(options = {}) {
  const clock = new FakeClock();
  const records = [];
  return {
    clock,
    records,
    llm: policy({ clock, random: () => 0.5, onEvent: (record) => records.push(record), ...options }),
  };
}

/** A policy on the real clock that hardly waits. */
export function quick(options = {}) {
  return policy({ backoff: { baseMs: 2 }, ...options });
}

/** A `fetch` whose policy makes one attempt on each tier, with what it logs. */
export function logged(options, policyOptions = {}) {
  const records = [];
  const llm = quick({ maxAttempts: 1, onEvent: (record) => records.push(record), ...policyOptions });
  const steps = () =>
    records.filter(({ type }) => type === "attempt").map(({ tier, reason }) => `${tier} ${reason}`);
  return { llm, fetch: protectedFetch(llm, options), records, steps, end: () => records.at(-1) };
}

export function httpError(status, headers = {}, fields = {}) {
  return Object.assign(new Error(`HTTP ${status}`), { status, headers }, fields);
}

/** A call that plays `steps` in turn, the last one for ever: it throws errors and returns the rest. */
export function scripted(...steps) {
  const call = async (context) => {
    call.contexts.push(context);
    const step = steps[Math.min(call.contexts.length, steps.length) - 1];
    if (step instanceof Error) throw step;
    return typeof step === "function" ? step(context) : step;
  };
  return Object.assign(call, { contexts: [] });
}

export const many = (count, start) => Array.from({ length: count }, (_, index) => start(index));

export const never = () => new Promise(() => {});

/** Gives a function that starts fake providers, which are closed after each test. */
export function useProviders() {
  const open = [];
  afterEach(() => Promise.all(open.splice(0).map((provider) => provider.close())));
  return async (script, protocol) => {
    open.push(await startProvider(script, protocol));
    return open.at(-1);
  };
}

/** Reads a stream to its end or its error. */
export async function drain(stream) {
  const chunks = [];
  try {
    for await (const chunk of stream) chunks.push(chunk);
    return { chunks };
  } catch (error) {
    return { chunks, error };
  }
}
