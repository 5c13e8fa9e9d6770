// `npm run bench` runs every benchmark, and `npm run bench -- load` only those named.
import os from "node:os";
import { ensurePackages, run } from "./tools.js";

const BENCHMARKS = [
  "traffic",
  "load",
  "limits",
  "fleet",
  "fleet-limit",
  "fallback",
  "gateway",
  "size",
  "log",
  "soak",
  "lint",
  "fuzz",
  "fixes",
  "check",
  "watch",
  "report-logs",
  "panel",
  "bulk",
];

const chosen = process.argv.length > 2 ? process.argv.slice(2) : BENCHMARKS;
const unknown = chosen.find((name) => !BENCHMARKS.includes(name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Choose from ${BENCHMARKS.join(", ")}.`);
  process.exit(2);
}

ensurePackages("test");
run(process.execPath, ["--import=tsx", "scripts/package.ts"]);
console.log(`Node ${process.version}, ${os.availableParallelism()} cores, ${os.cpus()[0]?.model}`);
for (const name of chosen) {
  console.log(`\n== ${name}`);
  try {
    // A process each, so that none inherits another's heap or compiled code.
    run(process.execPath, [
      "--expose-gc",
      "--import=tsx",
      "--import=./test/support/setup.ts",
      `test/bench/${name}.ts`,
    ]);
  } catch {
    process.exitCode = 1;
  }
}
