import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { ensurePackages } from "../../scripts/tools.js";
import { NODE, reportOf, start, stopAll, underDrill } from "../drill/support/command.js";
import { CHROMIUM, openBrowser } from "../support/browser.js";
import { readRecords, ROOT, scratch } from "../support/files.js";
import { until } from "../support/until.js";

const FOLDER = "examples/next-chat";
const cwd = path.join(ROOT, FOLDER);
const NEXT = "node_modules/next/dist/bin/next";
const OPEN = "We are open from nine to five.";
const SORRY = "I cannot answer right now. Please try again in a minute. (No model is available)";

describe("the Next.js chat example, in Chromium", function () {
  this.timeout(120_000);
  const children = [];
  const logFolder = scratch();
  let standIn, browser, page, app;

  /** Starts a server on a free port, and gives the address that it prints. */
  function serve(args, env) {
    const child = spawn(process.execPath, args, { cwd, env, stdio: ["ignore", "pipe", "ignore"] });
    children.push(child);
    let output = "";
    child.stdout.on("data", (text) => (output += text));
    return until(args[0], () => /http:\/\/127\.0\.0\.1:\d+(?=\s)/.exec(output)?.[0], 60_000);
  }

  before(async function () {
    if (!CHROMIUM && process.env.CI !== "true") this.skip();
    this.timeout(600_000);
    const env = { ...process.env, NEXT_TELEMETRY_DISABLED: "1", NO_COLOR: "1" };
    standIn = await serve(["stand-in.js"], { ...env, STAND_IN_PORT: "0" });
    Object.assign(env, {
      CHAT_OPENAI_URL: `${standIn}/v1`,
      CHAT_OPENAI_KEY: "fake",
      CHAT_ANTHROPIC_URL: `${standIn}/v1`,
      CHAT_ANTHROPIC_KEY: "fake",
      CHAT_DEADLINE_MS: "9000",
      RECOURSE_LOG_DIR: logFolder,
    });
    ensurePackages(FOLDER);
    execFileSync(process.execPath, [NEXT, "build"], { cwd, env, encoding: "utf8" });
    app = await serve([NEXT, "start", "--hostname", "127.0.0.1", "--port", "0"], env);
    ({ browser, page } = await openBrowser());
  });

  after(async () => {
    await browser?.close();
    for (const child of children) child.kill();
  });

  /** Asks in a new conversation while the providers are in these states, and gives what the page then shows. */
  async function ask(question, openai, anthropic) {
    await fetch(`${standIn}/?${new URLSearchParams({ openai, anthropic })}`);
    await page.goto(app, { waitUntil: "networkidle" });
    await page.getByLabel("Question").fill(question);
    await page.getByRole("button", { name: "Ask" }).click();
    const shown = page.locator('main[aria-busy="false"] :is([aria-label="assistant"] p, [role="alert"])');
    await shown.first().waitFor();
    return (await shown.allInnerTexts()).map((text) => text.trim());
  }

  it("answers from OpenAI, with a tool and without", async () => {
    assert.deepEqual(await ask("When are you open?", "up", "up"), [OPEN]);
    assert.deepEqual(await ask("Where is my order?", "up", "up"), [
      "Looked up the order.",
      "Order 42 has shipped.",
    ]);
  });

  it("says so when an answer breaks off", async () => {
    assert.deepEqual(await ask("Hours?", "cutting", "up"), [
      "We are open from nine",
      "The answer broke off. Please ask again.",
    ]);
  });

  it("falls back to Anthropic, tool and all", async () => {
    assert.deepEqual(await ask("Where is my order?", "down", "up"), [
      "Looked up the order.",
      "Order 42 has shipped. (Answered by claude-haiku-4-5)",
    ]);
  });

  it("serves the cache with both down, and degrades for a question that it has no whole answer to", async () => {
    assert.deepEqual(await ask("When are you open?", "down", "down"), [`${OPEN} (An earlier answer)`]);
    assert.deepEqual(await ask("Hours?", "down", "down"), [SORRY]);
  });

  it("degrades at the deadline with both hanging", async () => {
    assert.deepEqual(await ask("Anyone there?", "hanging", "hanging"), [SORRY]);
    const [attempt, run] = readRecords(logFolder)
      .filter(({ runId }) => runId)
      .slice(-2);
    assert.deepEqual([attempt.reason, run.status, run.kind], ["deadline", "degraded", "timeout"]);
  });

  it("recovers, and has logged no word of any conversation", async () => {
    assert.match((await ask("And on Sunday?", "up", "up"))[0], /^We are open/);
    assert.doesNotMatch(JSON.stringify(readRecords(logFolder)), /Sunday|nine|shipped|anyone/);
  });
});

describe("the Next.js chat example, under a drill", function () {
  this.timeout(600_000);
  const ROUTE = "app/api/chat/route.ts";
  const addressOf = (command) => command.printed(/http:\/\/127\.0\.0\.1:\d+(?=\s)/);

  after(stopAll);

  it("gives the line of streamText in next dev, once that is stopped with Ctrl+C", async () => {
    ensurePackages(FOLDER);
    const standIn = await addressOf(start(cwd, [NODE, "stand-in.js"], { STAND_IN_PORT: "0" }));
    const dev = [NODE, NEXT, "dev", "--hostname", "127.0.0.1", "--port", "0"];
    const drill = start(cwd, underDrill(["overloaded@gpt-4.1-mini"], dev), {
      NEXT_TELEMETRY_DISABLED: "1",
      CHAT_OPENAI_URL: `${standIn}/v1`,
      CHAT_ANTHROPIC_URL: `${standIn}/v1`,
    });
    const messages = [{ id: "1", role: "user", parts: [{ type: "text", text: "When are you open?" }] }];
    const response = await fetch(`${await addressOf(drill)}/api/chat`, {
      method: "POST",
      body: JSON.stringify({ messages }),
    });
    assert.match(await response.text(), /We are open/);
    drill.signalAll("SIGINT");

    const result = await drill.ended;
    const lines = fs.readFileSync(path.join(cwd, ROUTE), "utf8").split("\n");
    const expected = lines.findIndex((text) => text.includes("streamText(")) + 1;
    assert.deepEqual(
      reportOf(result).calls.map(({ file, line, verdict, lineInDoubt }) => [
        file,
        line,
        verdict,
        lineInDoubt,
      ]),
      [[ROUTE, expected, "answered", false]],
    );
    assert.equal(result.code, 0);
  });
});
