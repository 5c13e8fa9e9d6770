// Runs the app of features.mjs through one outage, either drilled or real.
import fs from "node:fs";
import path from "node:path";
import { answer, startProvider } from "../../support/fake-provider.js";
import { readRecords, scratch, scratchApp } from "../../support/files.js";
import { until } from "../../support/until.js";
import { bundleSdks } from "./bundled-sdks.js";
import { markedLines, NODE, start, underDrill } from "./command.js";
import { realFailure } from "./real-failures.js";

/** Each has the word "private", which is in nothing else. */
const SECRETS = {
  PROMPT: "private-prompt",
  ANSWER: "private-answer in private-words",
  APOLOGY: "private-apology",
  API_KEY: "private-key",
};
const COMMAND = [NODE, "run-features.mjs"];
const PATIENCE_SECONDS = 12;

const read = (name) => fs.readFileSync(path.join(import.meta.dirname, name), "utf8");

export const LINES = markedLines(read("features.mjs"));

export async function installApp() {
  const app = scratchApp({
    "features.mjs": read("features.mjs"),
    "run-features.mjs": read("run-features.mjs"),
  });
  const imported = [...read("features.mjs").matchAll(/ from "(?!node:|llm-recourse)(.+)"/g)];
  await bundleSdks(
    app,
    imported.map(([, name]) => name),
  );
  return app;
}

async function stage(kind, reply) {
  const [main, spare] = [await startProvider(reply), await startProvider([answer(SECRETS.ANSWER)])];
  const folder = scratch({ "outcomes/all.jsonl": "" });
  fs.mkdirSync(path.join(folder, "tmp"));
  const sentTo = ({ requests }, name) => requests.filter(({ text }) => text.includes(`<${name}>`)).length;
  return {
    folder,
    host: new URL(main.url).host,
    env: {
      ...SECRETS,
      MAIN_URL: main.url,
      SPARE_URL: spare.url,
      // Short only where it is sure to run out, so that a slow machine changes no outcome.
      LIMIT_MS: kind === "timeout" ? "1000" : "600000",
      RESULTS: folder,
      TMPDIR: path.join(folder, "tmp"),
      RECOURSE_LOG_DIR: path.join(folder, "log"),
    },
    outcomes: () =>
      Object.fromEntries(readRecords(path.join(folder, "outcomes")).map(({ name, ...rest }) => [name, rest])),
    sentToMain: (name) => sentTo(main, name),
    sentToSpare: (name) => sentTo(spare, name),
    close: () => Promise.all([main.close(), spare.close()]),
  };
}

/** Both hosts are healthy, and the drill fails what `selector` picks: by default, the main host. */
export async function drilledOutage(app, kind, selector?) {
  const run = await stage(kind, [answer(SECRETS.ANSWER)]);
  const args = [`${kind}@${selector ?? run.host}`];
  if (kind === "timeout") args.push(`--patience=${PATIENCE_SECONDS}`);
  const result = await start(app, underDrill(args, COMMAND), run.env).ended;
  await run.close();
  return { ...run, result, outcomes: run.outcomes() };
}

/** The main host really fails. A hang has no end, so the app is stopped once `isOver` gives true for it. */
export async function realOutage(app, kind, isOver) {
  const run = await stage(kind, (request) => realFailure(kind, request, SECRETS.ANSWER));
  const command = start(app, COMMAND, run.env);
  try {
    if (kind === "timeout") {
      await until("the real outage", () => isOver(run), 200_000);
      command.signalAll("SIGKILL");
    }
    return { ...run, result: await command.ended, outcomes: run.outcomes() };
  } finally {
    await run.close();
  }
}
