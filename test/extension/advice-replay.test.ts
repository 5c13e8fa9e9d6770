// Each edit that advice offers is made on a random app, and the same traffic is played again on the built runtime.
import assert from "node:assert/strict";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { applyEdits, TAB_STOP } from "../../eslint-plugin/standalone/index.js";
import { callKeyOf } from "../../report/index.js";
import { advisedIn, modelOf } from "../support/editor.js";
import { readRecords, scratchApp } from "../support/files.js";
import { runNode } from "../support/processes.js";
import { drawApp } from "./replay/apps.js";

const FIRST_SEED = Number(process.env.SEED ?? 1);
const APPS = Number(process.env.RUNS ?? 14);
/** In these, runs with no target share a provider's limit, and a rare call has a spell of hangs. */
const ODD_SEEDS = [86, 95];
const SEEDS = [...Array.from({ length: APPS }, (_, index) => FIRST_SEED + index), ...ODD_SEEDS];
const ABOUT = 1.05;

async function playWithLog(files) {
  const folder = scratchApp(files);
  const logs = path.join(folder, "logs");
  const { stdout } = await runNode(folder, "main.js", { RECOURSE_LOG_DIR: logs });
  return { ...JSON.parse(stdout), folder, runs: modelOf(readRecords(logs)).runs };
}

/** In this process, where the runtime is already compiled and plays several times as fast. */
async function play(files) {
  return (await import(pathToFileURL(path.join(scratchApp(files), "played.js")).href)).default;
}

/** As a user would fill it in. */
const filledIn = (text) =>
  text.replaceAll(TAB_STOP, "").replace("throw failure.error", "return {}").replace(": 500", ": 50");
const answers = (times) => times.filter((ms) => ms !== null);
const sum = (times) => times.reduce((total, ms) => total + ms, 0);

/** A call through a client has no name in the log, but its line has. */
function nameOf(key, runs, files) {
  const { name, caller } = runs.find((run) => callKeyOf(run) === key);
  return name ?? /call\d+/.exec(files["app.js"].split("\n")[caller.line - 1])[0];
}

function harmTo(name, before, after, { kind, value, delayMs = 0 }, isAdvised) {
  const [were, are] = [before.times[name], after.times[name]];
  // Where an app asks more than its provider allows, any change of timing decides anew which runs are refused.
  const isLottery = kind !== "rate-limit" && before.refused.includes(name);
  const lost = answers(were).length - answers(are).length;
  if (lost > (isLottery ? Math.ceil(were.length / 20) : 0)) return `${name} loses ${lost} answers`;
  // The advised call has to gain on the whole. Only a measured rate limit says how long its single runs will take.
  if (isLottery || (isAdvised && !(kind === "rate-limit" && value))) return undefined;
  const slowerMs = Math.max(...were.map((ms, n) => (ms === null || are[n] === null ? 0 : are[n] - ms)));
  // A rate limit's delay is said only of the calls that it names.
  const allowedMs = kind === "rate-limit" && !isAdvised ? 0 : delayMs * ABOUT;
  return slowerMs > allowedMs ? `${name} is ${slowerMs} ms slower` : undefined;
}

function hasGained(names, before, after) {
  const [were, are] = [before, after].map(({ times }) => answers(names.flatMap((name) => times[name])));
  if (are.length !== were.length) return are.length > were.length;
  return sum(are) < sum(were) || after.requests < before.requests;
}

describe("advice, followed on random apps", function () {
  this.timeout(3_600_000);

  it("helps its call, and costs no other an answer or more time than it has said", async () => {
    const [faults, followed] = [[], []];
    for (const seed of SEEDS) {
      const { files, calls } = drawApp(seed);
      const before = await playWithLog(files);
      const { advised } = await advisedIn(before.folder, before.runs);
      const tried = new Set();
      for (const { advice, file, text, offers } of advised)
        for (const { title, edits } of offers) {
          const edited = filledIn(applyEdits(text, edits));
          if (tried.has(edited)) continue;
          tried.add(edited);
          const after = await play({ ...files, [path.basename(file)]: edited });
          const names = advice.calls.map((key) => nameOf(key, before.runs, files));
          const harms = calls.map(({ name }) => harmTo(name, before, after, advice, names.includes(name)));
          if (!hasGained(names, before, after)) harms.push(`${names} gains nothing`);
          faults.push(...harms.filter(Boolean).map((harm) => `seed ${seed}, ${title}: ${harm}`));
          followed.push(title.replace(/ to \d+$/, "").replace(/^Limit.*/, "Limit"));
        }
    }
    if (process.env.RUNS)
      console.log(followed.reduce((all, one) => ({ ...all, [one]: (all[one] ?? 0) + 1 }), {}));
    assert.deepEqual(faults, []);
    assert.deepEqual([...new Set(followed)].sort(), [
      "Add a degraded result",
      "Add fallback models",
      "Limit",
      "Set hedgeAfterMs",
      "Set timeout.attemptMs",
      "Show the model its mistake with repair()",
    ]);
  });
});
