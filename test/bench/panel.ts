// The panel on large logs: first its reader alone, then the packaged extension in a real editor.
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readLogFile } from "../../report/index.js";
import { Shown } from "../../extension/panel/shown.js";
import { findChromium, findEditor } from "../../scripts/editor-host.js";
import { callIndex, sourceOf, viewOf } from "../support/editor.js";
import { scratch } from "../support/files.js";
import { failedAttempt, runRecords, toLines } from "../support/logs.js";
import { check, heapUsed, interleave, median } from "./report.js";

const folder = scratch({ "app/package.json": {} });
let runCount = 0;

/** Whole runs of four records each. */
function records(count, policy = "support") {
  const attempts = [
    failedAttempt("overloaded", 503),
    { inputTokens: 400, outputTokens: 90, requestId: "req_0123456789" },
  ];
  const run = () =>
    runRecords(`a1b2c3d4-${++runCount}`, {
      at: Date.now(),
      policy,
      attempts,
      site: { file: `/srv/app/src/job-${runCount % 20}.ts`, line: 40, column: 9 },
    });
  return toLines(Array.from({ length: count / 4 }, run).flat());
}

function writeLog(file, count) {
  for (let written = 0; written < count; written += 20_000) fs.appendFileSync(file, records(20_000));
  return file;
}

const open = async (file) => {
  const model = await readLogFile(file);
  return [model, new Shown().content(sourceOf(model, callIndex([])), viewOf())];
};

const small = writeLog(path.join(folder, "small.jsonl"), 100_000);
const times = await interleave(
  {
    parse: async () =>
      (await fs.promises.readFile(small, "utf8"))
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line)),
    open: () => open(small),
  },
  9,
);
console.log(
  `100,000 records: ${Math.round(times.open)} ms to the first screen of rows, ${(times.open / times.parse).toFixed(2)} times reading and parsing them`,
);
check("100,000 records open within twice the time of parsing them", times.open <= 2 * times.parse);

const large = path.join(folder, "large.jsonl");
async function heapAfterAdding(count) {
  const before = heapUsed();
  const [model] = await open(writeLog(large, count));
  const mebibytes = (heapUsed() - before) / 2 ** 20;
  const { droppedRuns } = model.losses;
  console.log(
    `${(model.runs.length + droppedRuns) * 4} records: ${mebibytes.toFixed(0)} MiB, ${droppedRuns} runs dropped`,
  );
  return mebibytes;
}
const heaps = [await heapAfterAdding(200_000), await heapAfterAdding(800_000)];
check("memory is bounded", heaps[1] < heaps[0] * 1.25);

process.env.CHROMIUM_PATH = findChromium() ?? "";
Object.assign(process.env, await findEditor());
const { Workbench } = await import("../editor/ui/workbench.js");
const workbench = await Workbench.open({ folder: path.join(folder, "app") });
await workbench.showPanel();
const logs = await workbench.logFolder(path.join(folder, "app"));
await workbench.showPanel();
fs.mkdirSync(logs, { recursive: true });
const append = (text) => fs.appendFileSync(path.join(logs, "live.jsonl"), text);

/** From an append until the page has drawn it. */
async function latencies(label) {
  const found = [];
  for (let round = 0; round < 10; round++) {
    const policy = `${label}-${round}`;
    const writtenAt = Date.now();
    append(records(4, policy));
    await workbench.panel.locator("#policy").evaluate(async (select, name) => {
      while (!select.textContent.includes(name)) await new Promise(requestAnimationFrame);
    }, policy);
    found.push(Date.now() - writtenAt);
    await sleep(300);
  }
  console.log(`${label}: a new record shows in ${median(found)} ms, at worst ${Math.max(...found)} ms`);
  return Math.max(...found);
}

check("a new record shows within 500 ms", (await latencies("idle")) <= 500);
fs.renameSync(large, path.join(logs, "large.jsonl"));
await workbench.panel.getByText(/Dropped the 20\d,000 oldest runs/).waitFor();
const flood = setInterval(() => append(records(100)), 50);
const longestFrame = workbench.panel.locator("body").evaluate(async () => {
  const times = [];
  while (times.length < 2 || times.at(-1) - times[0] < 5000)
    times.push(await new Promise(requestAnimationFrame));
  return Math.max(...times.slice(1).map((time, index) => time - times[index]));
});
const worst = await latencies("after 1,000,000 records, at 2,000 a second");
console.log(`The page's longest frame meanwhile: ${Math.round(await longestFrame)} ms`);
check("the page stays responsive under load", worst <= 500 && (await longestFrame) < 200);
clearInterval(flood);
await workbench.close();
