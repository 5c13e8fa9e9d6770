// `llm-recourse report` on a million records, beside a process that only reads and parses them.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { cli } from "../support/cli.js";
import { seeded } from "../support/fake-clock.js";
import { scratch } from "../support/files.js";
import { failedAttempt, runRecords, toLines } from "../support/logs.js";
import { check, interleave } from "./report.js";

const RECORDS = 1_000_000;
const HEAP_MIB = 64;
const PARSE = `const lines = require("readline").createInterface({ input: require("fs").createReadStream("a.jsonl") });
lines.on("line", JSON.parse);`;

const cwd = scratch();
const random = seeded(1);
const written = { records: 0, runs: 0, attempts: 0 };

/** Fifty calls, whose runs overlap. One run in five is retried. */
function writeUpTo(count) {
  while (written.records < count) {
    const runs = Array.from({ length: 100 }, () => {
      const id = written.runs++;
      const answer = {
        durationMs: Math.floor(300 + random() ** 3 * 20_000),
        inputTokens: 400,
        outputTokens: 90,
        requestId: `req_${id}`,
      };
      const attempts = id % 5 ? [answer] : [failedAttempt("rate_limit", 429), answer];
      written.attempts += attempts.length;
      const site = { file: `/srv/app/src/job-${id % 50}.ts`, line: 40, column: 9 };
      return runRecords(`a1b2c3d4-${id}`, {
        at: 1_800_000_000_000 + id * 100,
        target: "openai",
        site,
        attempts,
      });
    });
    const records = runs.flat().sort((a, b) => a.time - b.time);
    written.records += records.length;
    fs.appendFileSync(path.join(cwd, "a.jsonl"), toLines(records));
  }
}

const report = (format, env) => cli(cwd, ["report", "a.jsonl", `--format=${format}`], { env });
function countsEveryRecord({ status, stdout }) {
  const found = status === 0 ? JSON.parse(stdout) : {};
  return Object.entries(written).every(([name, count]) => found[name] === count) && found.badLines === 0;
}

writeUpTo(RECORDS);
const times = await interleave(
  {
    parse: () => spawnSync(process.execPath, ["--eval", PARSE], { cwd }),
    json: () => report("json"),
    html: () => report("html"),
  },
  5,
);
const [json, html] = [times.json / times.parse, times.html / times.parse];
console.log(
  `${written.records} records: ${(times.json / 1000).toFixed(1)} s, ${json.toFixed(2)} times as long as parsing them (as HTML: ${html.toFixed(2)})`,
);
check("within twice the time of parsing", Math.max(json, html) <= 2);

const smallHeap = { NODE_OPTIONS: `--max-old-space-size=${HEAP_MIB}` };
for (const count of [RECORDS, 3 * RECORDS]) {
  writeUpTo(count);
  check(
    `every one of ${written.records} records is counted, in a heap of ${HEAP_MIB} MiB`,
    countsEveryRecord(report("json", smallHeap)),
  );
}
