// Runs the features all at once, and notes what each really got, with no word of a prompt or an answer.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as features from "./features.mjs";

const { PROMPT, ANSWER, APOLOGY, LIMIT_MS, RESULTS } = process.env;

function describe(thrown) {
  // The AI SDK wraps the error of its last try.
  const error = thrown.lastError ?? thrown;
  const classes = [...new Set([thrown, error])].map(({ constructor }) => constructor.name);
  return { error: classes.join(" of "), status: error.status ?? error.statusCode };
}

async function run(name, topic = name) {
  const outcome = await features[name](`${PROMPT} <${topic}>`).then(
    (text) => ({ got: { [ANSWER]: "answer", [APOLOGY]: "apology" }[text] ?? "nothing" }),
    (error) => ({ got: "nothing", ...describe(error) }),
  );
  fs.appendFileSync(path.join(RESULTS, "outcomes", "all.jsonl"), `${JSON.stringify({ name, ...outcome })}\n`);
}

const twin = run("twin");
const twinIsOver = Promise.race([twin, sleep(Number(LIMIT_MS), undefined, { ref: false })]);
await Promise.all([
  twin,
  run("twinBeside", "twin"),
  twinIsOver.then(() => run("twinAfter", "twin")),
  ...Object.keys(features)
    .filter((name) => !/^(twin|neverRun)/.test(name))
    .map((name) => run(name)),
]);

// A drill deletes its temporary files, so they are kept here for the test to search.
process.on("exit", () => fs.cpSync(os.tmpdir(), path.join(RESULTS, "kept"), { recursive: true }));
