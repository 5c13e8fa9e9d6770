// A million runs over 100,000 targets, with mixed faults and the log on.
import fs from "node:fs";
import path from "node:path";
import { policy } from "../../dist/esm/node.js";
import { seeded } from "../support/fake-clock.js";
import { scratch } from "../support/files.js";
import { httpError } from "../support/policies.js";
import { check, heapUsed } from "./report.js";

const [RUNS, TARGETS, CALLERS, ROUNDS, CAP_MIB] = [1_000_000, 100_000, 200, 20, 50];
const folder = (process.env.RECOURSE_LOG_DIR = scratch());
const random = seeded(1);
const llm = policy({
  backoff: { baseMs: 1, maxMs: 4 },
  timeout: { attemptMs: 200 },
  breaker: { resetAfterMs: 5 },
});
const FAULTS = [
  httpError(503),
  httpError(500),
  httpError(429, { "retry-after-ms": "2" }),
  httpError(401),
  Object.assign(new Error("reset"), { code: "ECONNRESET" }),
  new Error("a bug"),
];

async function call() {
  const draw = random();
  if (draw < 0.001) return new Promise(() => {});
  if (draw < 0.15) throw FAULTS[Math.floor(random() * FAULTS.length)];
  return "answer";
}

const count = (tally, key) => void (tally[key] = (tally[key] ?? 0) + 1);
const [returned, logged, readTo] = [{}, {}, new Map()];

/** Reads what is new in the files, before rotation deletes it, and gives their size. */
function readLog() {
  let bytes = 0;
  for (const name of fs.readdirSync(folder)) {
    const { size } = fs.statSync(path.join(folder, name));
    bytes += size;
    if (size === readTo.get(name)) continue;
    for (const [, status] of fs
      .readFileSync(path.join(folder, name))
      .toString("utf8", readTo.get(name) ?? 0)
      .matchAll(/"type":"run".*"status":"(\w+)"/g))
      count(logged, status);
    readTo.set(name, size);
  }
  return bytes / 2 ** 20;
}

let started = 0;
let largestLog = 0;
const heaps = [];
async function caller(limit) {
  while (started < limit) {
    const number = started++;
    const controller = number % 100 ? undefined : new AbortController();
    const outcome = llm.track(call, {
      target: `tenant ${number % TARGETS}`,
      models: ["a", "b"],
      degrade: number % 2 ? () => "later" : undefined,
      signal: controller?.signal,
    });
    controller?.abort();
    count(returned, (await outcome).status);
    if (number % 10_000 === 0) largestLog = Math.max(largestLog, readLog());
  }
}
for (let round = 1; round <= ROUNDS; round++) {
  await Promise.all(Array.from({ length: CALLERS }, () => caller((RUNS * round) / ROUNDS)));
  heaps.push(heapUsed() / 2 ** 20);
}
readLog();

const sorted = (tally) => JSON.stringify(Object.entries(tally).sort());
const [early, late] = [heaps.slice(2, ROUNDS / 2), heaps.slice(ROUNDS / 2)].map((part) => Math.max(...part));
console.log(
  `Returned: ${sorted(returned)}\nHeap (MiB): ${heaps.map(Math.round).join(" ")}\nThe log reached ${largestLog.toFixed(1)} MiB`,
);
check("the heap is flat", late <= early * 1.2);
check("the log stays within its cap", largestLog <= CAP_MIB);
check(
  "every run is in the log, with the outcome that its caller got",
  sorted(logged) === sorted(returned) && Object.values(logged).reduce((sum, part) => sum + part) === RUNS,
);
