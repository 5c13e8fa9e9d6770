// What logging 5,000 runs a second to a file does to the event loop.
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { policy } from "../../dist/esm/node.js";
import { scratch } from "../support/files.js";
import { check } from "./report.js";

const RUNS = 5000;
const call = async () => "answer";

process.env.RECOURSE_LOG_DIR = scratch();
const logging = policy();
// To warm up.
for (let count = 0; count < RUNS; count++) await logging.run(call);

const delay = monitorEventLoopDelay({ resolution: 1 });
const [startedAt, utilisation] = [performance.now(), performance.eventLoopUtilization()];
delay.enable();
for (let started = 0; started < 10 * RUNS; await sleep(1)) {
  for (; started < ((performance.now() - startedAt) * RUNS) / 1000 && started < 10 * RUNS; started++)
    void logging.run(call);
}
delay.disable();
const busy = performance.eventLoopUtilization(utilisation).utilization;
console.log(
  `At 5,000 runs a second for 10 s: the loop is ${Math.round(busy * 100)}% busy, and late by ${(delay.percentile(99) / 1e6).toFixed(1)} ms at p99 and ${(delay.max / 1e6).toFixed(0)} ms at worst`,
);
check("no stall of the event loop (50 ms)", delay.max < 50e6);
