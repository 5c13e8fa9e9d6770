// What a policy costs when nothing goes wrong: time, heap and bundle size.
import { buildSync } from "esbuild";
import CircuitBreaker from "opossum";
import pRetry from "p-retry";
import * as cockatiel from "cockatiel";
import { gzipSync } from "node:zlib";
import { policy } from "../../dist/esm/node.js";
import { scratchApp } from "../support/files.js";
import { check, heapUsed, interleave } from "./report.js";

const backup = async () => "backup";

/** Each protects `call` with three attempts, a breaker, a timeout and a fallback. */
const CONTENDERS = {
  "opossum + p-retry"(call) {
    const breaker = new CircuitBreaker(call, { timeout: 600_000 }).fallback(backup);
    return () => pRetry(() => breaker.fire(), { retries: 2 });
  },
  cockatiel(call) {
    const { circuitBreaker, ConsecutiveBreaker, fallback, handleAll, retry, timeout, wrap } = cockatiel;
    const breaker = circuitBreaker(handleAll, { halfOpenAfter: 1000, breaker: new ConsecutiveBreaker(5) });
    const all = wrap(
      fallback(handleAll, backup),
      retry(handleAll, { maxAttempts: 2 }),
      breaker,
      timeout(600_000, "aggressive"),
    );
    return () => all.execute(call);
  },
  "llm-recourse"(call) {
    const llm = policy();
    return () => llm.run(call, { fallbacks: [{ call: backup }] });
  },
  "llm-recourse, reading the signal": (call) => CONTENDERS["llm-recourse"](({ signal }) => call(signal)),
};
const [PEER, OURS] = ["opossum + p-retry", "llm-recourse"];

const CALLS = 30_000;
const loops = Object.entries(CONTENDERS).map(([name, protect]) => {
  const run = protect(async () => "answer");
  return [
    name,
    async () => {
      for (let count = 0; count < CALLS; count++) await run();
    },
  ];
});
const times = await interleave(Object.fromEntries(loops), 9);
for (const [name, ms] of Object.entries(times))
  console.log(
    `${name}: ${((ms * 1000) / CALLS).toFixed(1)} µs a call, ${(ms / times[PEER]).toFixed(2)} times ${PEER}`,
  );
check(`a success costs at most 0.75 times ${PEER}`, times[OURS] <= 0.75 * times[PEER]);

async function pending(protect, count) {
  let answer;
  const held = new Promise((resolve) => (answer = resolve));
  const run = protect(() => held);
  const before = heapUsed();
  const startedAt = performance.now();
  const calls = Array.from({ length: count }, run);
  await new Promise(setImmediate);
  const startMs = performance.now() - startedAt;
  const bytes = (heapUsed() - before) / count;
  const answeredAt = performance.now();
  answer("answer");
  await Promise.all(calls);
  return { bytes, microseconds: ((startMs + performance.now() - answeredAt) * 1000) / count };
}

// cockatiel is left out: its 100,000 pending calls take minutes.
for (const [name, protect] of Object.entries(CONTENDERS).filter(([name]) => name !== "cockatiel")) {
  const [few, many] = [await pending(protect, 10_000), await pending(protect, 100_000)];
  const both = (key) => `${Math.round(few[key])} and ${Math.round(many[key])}`;
  console.log(
    `${name}, 10,000 and 100,000 calls pending: ${both("bytes")} bytes, ${both("microseconds")} µs a call`,
  );
  if (name === OURS)
    check(
      "at most 2 kB a pending call, in linear time",
      Math.max(few.bytes, many.bytes) <= 2000 && many.microseconds < 2 * few.microseconds,
    );
}

function gzippedBytes(contents) {
  const { outputFiles } = buildSync({
    stdin: { contents, resolveDir: scratchApp() },
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
  });
  return gzipSync(outputFiles[0].contents, { level: 9 }).length;
}
const size = gzippedBytes('export { policy } from "llm-recourse";');
console.log(
  `Minified and gzipped: policy ${size} bytes, cockatiel ${gzippedBytes('export * from "cockatiel";')}`,
);
check("`import { policy }` is at most 10 kB", size <= 10_000);
process.exit();
