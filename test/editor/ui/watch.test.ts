// A real app runs beside the editor, and its runs must stay on their own calls whatever is done to its source.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { buildSync } from "esbuild";
import { answer, failure, startProvider } from "../../support/fake-provider.js";
import { ROOT, scratch, writeFiles } from "../../support/files.js";
import { failedAttempt, runRecords, toLines } from "../../support/logs.js";
import { LOOPBACK_ONLY } from "../../support/loopback-only.mjs";
import { until } from "../../support/until.js";
import { useWorkbench } from "./workbench.js";

/** The calls are three lines apart and in one column, so three new lines put one where the other was. */
const CALLS = `import { llm, answers, refuses } from "./setup.js";
export function good() {
  return llm.run(answers);
}
export function bad() {
  return llm.run(refuses);
}
`;
const SETUP = `import { policy } from "llm-recourse";
export const llm = policy({ backoff: { baseMs: 1 }, breaker: { threshold: 5, resetAfterMs: 60_000 } });
export const answers = () => "ok";
export const refuses = () => Promise.reject(Object.assign(new Error(), { status: 400 }));
`;
/** Does what each line of its input says, and then prints that line. */
const MAIN = `import { createInterface } from "node:readline";
import OpenAI from "openai";
import { policy, protectedFetch } from "llm-recourse";
import { bad, good } from "./calls.js";
import { llm } from "./setup.js";
const down = () => Promise.reject(Object.assign(new Error(), { status: 503 }));
const tasks = {
  good,
  bad,
  hang: () => void llm.run(() => new Promise(() => {}), { name: "hangs", target: "slow" }),
  outage: () => Promise.allSettled([1, 2, 3].map(() => llm.run(down, { target: "down" }))),
  ask: async () => (await import("./ask.js")).askOften(),
  async fetch() {
    const fetch = protectedFetch(policy({ backoff: { baseMs: 1 }, breaker: { threshold: 5 } }));
    const client = new OpenAI({ baseURL: process.env.PROVIDER, apiKey: "fake", maxRetries: 0, fetch });
    const statuses = [];
    for (let count = 0; count < 20; count++)
      await client.embeddings.create({ model: "m", input: "" }).catch((error) => statuses.push(error.status));
    return [...new Set(statuses)].map(String).join();
  },
};
for await (const line of createInterface(process.stdin)) console.log(await Promise.resolve(tasks[line]()).catch(() => ""));
`;
const ASK = `import OpenAI from "openai";
import { policy } from "llm-recourse";
const llm = policy({ maxAttempts: 1, breaker: false });
const client = new OpenAI({ baseURL: process.env.PROVIDER, apiKey: "fake" });
function ask(messages) {
  return llm.run(
    ({ signal }) => client.chat.completions.create({ model: "large", messages }, { signal, maxRetries: 0 }),
    { name: "ask" },
  );
}
export async function askOften() {
  for (let count = 0; count < 24; count++) await ask([]).catch(() => {});
}
`;
/** It has no policy. Its last line says where its drill keeps its files. */
const bareFor = (url) => `import fs from "node:fs";
import OpenAI from "openai";
const client = new OpenAI({ baseURL: "${url}/v1", apiKey: "fake" });
async function title() {
  return client.chat.completions.create({ model: "small", messages: [] });
}
await title().catch(() => {});
fs.writeFileSync("../trace-folder.txt", JSON.parse(process.env.RECOURSE_TRACE).folder);
`;
const BARE = 'return client.chat.completions.create({ model: "small", messages: [] });';
const GOOD = "return llm.run(answers);";
const BAD = "return llm.run(refuses);";

describe("watching a real app", () => {
  let folder, logs, workbench, page, panel, provider, bareProvider, app;
  const session = useWorkbench(async () => {
    provider = await startProvider(
      Array.from({ length: 24 }, (_, index) => (index % 3 ? answer() : failure(503))),
    );
    bareProvider = await startProvider([failure(503), answer()]);
    const parent = scratch({
      "shop/bare.js": bareFor(bareProvider.url),
      "shop/package.json": { type: "module", dependencies: { "llm-recourse": "*" } },
      ...{ "shop/calls.js": CALLS, "shop/setup.js": SETUP, "shop/index.js": MAIN, "shop/ask.js": ASK },
    });
    fs.mkdirSync(path.join(parent, "node_modules"));
    for (const [name, target] of [
      ["llm-recourse", ROOT],
      ["openai", path.join(ROOT, "node_modules/openai")],
    ])
      fs.symlinkSync(target, path.join(parent, "node_modules", name), "junction");
    folder = path.join(parent, "shop");
    return { folder };
  });

  async function stop() {
    if (app?.child.kill("SIGINT")) await once(app.child, "exit");
  }
  async function start(script = "index.js", env = {}) {
    await stop();
    const child = spawn(process.execPath, [LOOPBACK_ONLY, script], {
      cwd: folder,
      env: { ...process.env, RECOURSE_LOG_DIR: logs, PROVIDER: `${provider.url}/v1`, ...env },
      stdio: ["pipe", "pipe", "ignore"],
    });
    app = { child, lines: createInterface(child.stdout)[Symbol.asyncIterator]() };
  }
  async function tell(...tasks) {
    let reply;
    for (const task of tasks) {
      app.child.stdin.write(`${task}\n`);
      reply = (await app.lines.next()).value;
    }
    return reply;
  }
  const lenses = (expected) =>
    until("the lenses", async () => assert.deepEqual(await workbench.lensesIn("calls.js"), expected) ?? true);
  const both = (good, bad) => lenses({ [GOOD]: `${good} runs`, [BAD]: `${bad} runs · ${bad} failed` });
  const lineCount = (count) =>
    until(
      `${count} lines`,
      async () => (await workbench.editor("calls.js").locator(".view-line").count()) === count,
    );
  const count = (text) => panel.locator("#count").getByText(text, { exact: true }).waitFor();
  const offered = (titles) =>
    until(
      "the edits",
      async () =>
        assert.deepEqual(await page.locator(".quick-input-list .label-name").allInnerTexts(), titles) ?? true,
    );
  const clear = () => page.getByRole("button", { name: "Clear Attempts" }).click();
  async function openLog(name, text) {
    writeFiles(path.dirname(folder), { [name]: text });
    await workbench.command("LLM Recourse: Open a Log File");
    await workbench.choosePath(path.join(folder, "..", name));
  }
  const closeLog = () => panel.getByRole("button", { name: /back to the live log/ }).click();

  before(async () => {
    ({ workbench } = session);
    ({ page, panel } = workbench);
    await workbench.openFile("calls.js");
    await workbench.showPanel();
    logs = await workbench.logFolder(folder);
    await workbench.showPanel();
    await start();
    await tell("good", "good", "bad", "bad", "bad");
  });
  after(async () => {
    await stop();
    await provider.close();
    await bareProvider.close();
  });

  it("keeps each lens and link on its call when the open file changes on disk", async () => {
    await both(2, 3);
    writeFiles(folder, { "calls.js": `\n\n\n${CALLS}` });
    await lineCount(11);
    await workbench.rows
      .filter({ hasText: "success" })
      .getByRole("button", { name: "calls.js:6", exact: true })
      .first()
      .click();
    await until("the cursor", async () => (await workbench.cursorLine()) === 6);
    await both(2, 3);
  });

  it("and for runs of the old code, after a save while the app runs", async () => {
    await workbench.goToLine("calls.js", 1);
    for (let line = 0; line < 3; line++) await page.keyboard.press("Delete");
    await page.keyboard.press("ControlOrMeta+s");
    await until("the save", () => fs.readFileSync(path.join(folder, "calls.js"), "utf8") === CALLS);
    await start();
    await tell("good");
    await page.keyboard.type("\n\n\n");
    await page.keyboard.press("ControlOrMeta+s");
    await until("the save", () => fs.readFileSync(path.join(folder, "calls.js"), "utf8") !== CALLS);
    await tell("good", "bad", "bad");
    await both(4, 5);
  });

  it("through a delete and an undo, a cut and a paste, and a revert", async () => {
    await workbench.goToLine("calls.js", 6);
    await page.keyboard.press("ControlOrMeta+Shift+k");
    await lenses({ [BAD]: "5 runs · 5 failed" });
    await page.keyboard.press("ControlOrMeta+z");
    await both(4, 5);

    await workbench.goToLine("calls.js", 5);
    for (let line = 0; line < 3; line++) await page.keyboard.press("Shift+ArrowDown");
    await page.keyboard.press("ControlOrMeta+x");
    await lenses({ [BAD]: "5 runs · 5 failed" });
    await page.keyboard.press("ControlOrMeta+End");
    await page.keyboard.press("ControlOrMeta+v");
    await both(4, 5);
    await workbench.rows.filter({ hasText: "success" }).filter({ hasText: "calls.js:9" }).first().waitFor();
    await workbench.command("File: Revert File");
    await workbench.rows.filter({ hasText: "success" }).filter({ hasText: "calls.js:6" }).first().waitFor();
    await both(4, 5);
  });

  it("while a line is half typed, and when the file is renamed and back", async () => {
    await workbench.goToLine("calls.js", 2);
    await page.keyboard.type("const half = \n\n");
    await lineCount(13);
    await workbench.rows.filter({ hasText: "success" }).filter({ hasText: "calls.js:8" }).first().waitFor();
    await both(4, 5);
    await workbench.command("File: Revert File");

    await page.locator(".explorer-folders-view").getByRole("treeitem", { name: "calls.js" }).click();
    await page.keyboard.press("F2");
    await page.locator(".explorer-folders-view input").fill("moved.js");
    await page.keyboard.press("Enter");
    await workbench.rows.filter({ hasText: "moved.js:6" }).first().waitFor();
    await until("the lenses", async () => (await workbench.lensesIn("moved.js"))[GOOD] === "4 runs");
    await workbench.command("View: Close Editor");
    fs.renameSync(path.join(folder, "moved.js"), path.join(folder, "calls.js"));
    await workbench.openFile("calls.js");
    await both(4, 5);
  });

  it("shows a call that has no policy under Watch This App, with its SDK's retry", async () => {
    await workbench.openFile("bare.js");
    await workbench.command("LLM Recourse: Watch This App");
    await workbench.typeInTerminal(`node ${LOOPBACK_ONLY} bare.js`, /protected\sor\snot/);
    await until("the count", async () => (await workbench.lensesIn("bare.js"))[BARE]?.startsWith("1 run"));
    await workbench.showPanel();
    await workbench.rows
      .filter({ hasText: "503 → ok" })
      .getByRole("button", { name: "bare.js:5", exact: true })
      .click();
    await until("the cursor", async () => (await workbench.cursorLine()) === 5);
  });

  it("puts a drill's verdict on that call, and leads from there to its quick-fix", async () => {
    const editor = workbench.editor("bare.js");
    const verdict = editor.locator(".codelens-decoration a", {
      hasText: /Drill:\sfailed\s·\s3\srequests\sin/,
    });
    await workbench.command("LLM Recourse: Simulate Failures");
    await workbench.pick("An outage");
    await workbench.pick("OpenAI");
    await workbench.typeInTerminal(`node ${LOOPBACK_ONLY} bare.js`, /fail\son\spurpose/);
    await verdict.waitFor();
    assert.match(await verdict.getAttribute("title"), /fallback/);
    assert.equal(bareProvider.requests.length, 2);

    writeFiles(folder, { "bare.js": `\n\n${bareFor(bareProvider.url)}` });
    await workbench.notification("The code has changed under this drill").waitFor();
    await verdict.filter({ hasText: /before\sthe\sedit/ }).click();
    await page
      .locator(".action-widget .monaco-list-row", { hasText: "Wrap the call in a retry policy" })
      .waitFor();
    assert.equal(await workbench.cursorLine(), 7);
    await workbench.screenshot("verdict");
    await page.keyboard.press("Escape");
  });

  it("drops the verdict with the next drill, which says so if it hits nothing", async () => {
    await workbench.command("LLM Recourse: Simulate Failures");
    await workbench.pick("A dead key");
    await workbench.pick("Google");
    await workbench
      .editor("bare.js")
      .getByText(/Drill:/)
      .waitFor({ state: "hidden" });
    await workbench.typeInTerminal("exit", /auth@google/);
    await workbench.notification("The fault hit nothing").waitFor();
  });

  it("keeps the counts after a reload of the window, which ends the drill", async () => {
    const traceFolder = fs.readFileSync(path.join(folder, "../trace-folder.txt"), "utf8");
    assert.ok(fs.existsSync(traceFolder));
    const reloaded = page.waitForEvent("load");
    await workbench.command("Developer: Reload Window");
    await reloaded;
    await workbench.openFile("calls.js");
    await both(4, 5);
    await until("the drill to end", () => !fs.existsSync(traceFolder));
    await workbench.showPanel();
  });

  it("shows only its own runs for a lens, when the app is a minified bundle", async () => {
    await clear();
    await lenses({});
    const options = {
      bundle: true,
      minify: true,
      sourcemap: true,
      packages: "external",
      format: "esm",
      platform: "node",
    };
    buildSync({ ...options, absWorkingDir: folder, entryPoints: ["index.js"], outdir: "dist" });
    await start("dist/index.js");
    await tell("good", "good", "bad", "bad", "bad");
    await both(2, 3);
    await workbench.editor("calls.js").locator(".codelens-decoration a", { hasText: "failed" }).click();
    await count("3 of 5 runs");
    await panel.locator("#call").click();
  });

  it("shows a run as unfinished, and a breaker as gone, once the app is stopped", async () => {
    await tell("hang", "outage");
    const open = page.locator(".statusbar").getByText("1 LLM breaker open");
    await open.waitFor();
    await workbench.rows.filter({ hasText: "in flight" }).waitFor();
    await stop();
    await workbench.rows.filter({ hasText: "unfinished" }).waitFor();
    await open.waitFor({ state: "hidden" });
    await panel.locator("#summary").getByText("none open").waitFor();
  });

  it("marks every run of a simulated outage and its breaker, and the app sees a 503", async () => {
    await clear();
    await start("index.js", { RECOURSE_FAULTS: "overloaded:1" });
    assert.equal(await tell("fetch"), "503");
    await count("20 runs");
    await panel
      .getByText(/\(simulated\) ✕ open/)
      .first()
      .waitFor();
    await panel.locator("#text").fill("simulated");
    await panel.getByRole("button", { name: "By call" }).click();
    await panel.locator("#calls").getByText("20 simulated").waitFor();
    await panel.locator("#text").fill("");
  });

  it("lists the calls worst first, and follows a piece of advice from the panel to the code", async () => {
    await clear();
    await start();
    await tell("good", "ask", "bad");
    await count("26 runs");
    await panel.getByText("8 of 24 runs failed with no other model to try").waitFor();
    await until("the rows", async () => {
      const rows = await panel.locator("#calls tbody tr:first-child").allInnerTexts();
      assert.match(
        rows.join("|").replace(/\s+/g, " "),
        /^ask ask\.js :6 24 ✓16 success ?✕8 failed .*\|calls\.js :9 1 ✕1 failed.*\|calls\.js :6 1 ✓1 success/,
      );
      return true;
    });

    await panel.getByRole("button", { name: "Fix…" }).click();
    const editor = workbench.editor("ask.js");
    await offered([
      "Advised: Add a Fallback Model",
      "Advised: Add fallback models",
      "Advised: Add a degraded result",
    ]);
    await editor.locator(".squiggly-info").waitFor();
    await workbench.screenshot("advice");
    await workbench.pick("Add fallback models");
    await editor.locator(".view-line", { hasText: /models:\s\["large",\s"fallback-model"\]/ }).waitFor();
    await editor.locator(".squiggly-info").first().waitFor({ state: "detached" });
    await workbench.command("View: Revert and Close Editor");
    await panel.getByRole("button", { name: "24", exact: true }).click();
    await count("24 of 26 runs");
    await panel.locator("#call").click();
  });

  it("exports only what is shown while it is paused", async () => {
    await panel.getByRole("button", { name: "Pause" }).click();
    await panel.getByRole("button", { name: "Resume" }).waitFor();
    await tell("outage");
    await page.locator(".statusbar").getByText("1 LLM breaker open").waitFor();
    await workbench.command("Export Attempts as JSONL");
    const file = path.join(folder, "paused.jsonl");
    await workbench.choosePath(file);
    const text = await until("the export", () => fs.readFileSync(file, "utf8"));
    assert.deepEqual([text.match(/"type":"run"/g).length, text.includes('"breaker"')], [26, false]);
    await panel.getByRole("button", { name: "Resume" }).click();
    await count("29 runs");
  });

  it("reads a foreign log of three days with twenty breakers, at 1280 px with the details open", async () => {
    const site = { file: "/srv/services/billing/index.js", line: 1234, column: 5 };
    const at = (day) => new Date(2026, 2, day, 12).getTime();
    const breakers = Array.from({ length: 20 }, (_, index) => ({
      ...{ v: 1, type: "breaker", time: at(5), policy: "support", state: "open" },
      ...{ target: `tenant-${index}.example`, tier: "gpt-4o" },
    }));
    const attempts = [failedAttempt("network"), { model: "claude-x" }];
    const name = "reconcile the monthly invoices";
    const runs = [3, 4, 5].flatMap((day) =>
      runRecords(`day-${day}`, { at: at(day), site, name, ...(day === 5 && { attempts }) }),
    );
    await page.setViewportSize({ width: 1280, height: 860 });
    await openLog("prod.jsonl", toLines([...runs, ...breakers]));
    await workbench.resizePanel(400);
    await workbench.rows.filter({ hasText: "Mar 5 12:00:00" }).locator(".time").click();
    await panel.getByRole("button", { name: "20 of 20 were open" }).click();
    assert.equal(await panel.locator("#breakers .breaker:visible").count(), 20);
    await panel.locator("#detail").getByText("claude-x").waitFor();
    const isWhole = (part) =>
      part.getBoundingClientRect().right <=
        part.closest(".source, header, .row").getBoundingClientRect().right + 1 &&
      part.scrollWidth <= part.clientWidth;
    for (const part of await panel.locator(".call .line:visible, #rows .time").all())
      assert.ok(await part.evaluate(isWhole));
    for (const theme of ["Light Modern", "Dark Modern"]) {
      await workbench.setTheme(theme);
      await panel.locator(`body.vscode-${theme.split(" ")[0].toLowerCase()}`).waitFor();
      await workbench.screenshot(`breakers-${theme.split(" ")[0]}`);
    }
  });

  it("finds its runs by the words that they show, and does not take its index.js for ours", async () => {
    for (const text of ["claude-x", "network error"]) {
      await panel.locator("#text").fill(text);
      await count("1 of 3 runs");
      await panel.locator("#text").fill("");
      await count("3 runs");
    }
    await workbench.rows.first().getByRole("button").click();
    await workbench.notification("source file was not found").waitFor();
    assert.equal(await workbench.editor("index.js").count(), 0);
    await workbench.dismissNotifications();
  });

  it("clears the file that is open and not the live log, and a run in flight whole", async () => {
    await clear();
    await panel.getByText("There are no runs to show in prod.jsonl.").waitFor();
    await closeLog();
    await count("29 runs");

    const records = runRecords("slow", {
      at: Date.now() - 100,
      attempts: [failedAttempt("overloaded", 503), {}],
    });
    fs.writeFileSync(path.join(logs, "slow.jsonl"), toLines(records.slice(0, 2)));
    await count("30 runs");
    await clear();
    await panel.getByText("No LLM runs yet").waitFor();
    fs.appendFileSync(
      path.join(logs, "slow.jsonl"),
      toLines([...records.slice(2), ...runRecords("next", { at: Date.now() })]),
    );
    await workbench.rows.filter({ hasText: "success" }).waitFor();
    await count("1 run");
  });

  it("offers each piece of advice its own edit while the app is logging, and none for a dead model", async () => {
    await clear();
    const site = { file: path.join(folder, "ask.js"), line: 6, column: 14 };
    const stop = (kind, status) => ({
      status: "failed",
      end: { kind },
      attempts: [failedAttempt(kind, status, { reason: "exhausted" })],
    });
    const hung = { attempts: [failedAttempt("timeout", undefined, { durationMs: 600_000 }), {}] };
    let number = 0;
    function log(count) {
      const runs = Array.from({ length: count }, () => {
        const [id, at] = [`busy-${++number}`, Date.now() + number * 1000];
        const fate = number % 20 === 0 ? hung : number % 5 === 1 ? stop("overloaded", 503) : {};
        const dead = runRecords(`${id}-dead`, {
          at,
          name: "hangs",
          ...stop("auth", 401),
          status: "degraded",
          site: { ...site, file: path.join(folder, "index.js") },
        });
        return [...runRecords(id, { at, name: "ask", site, ...fate }), ...dead];
      });
      fs.appendFileSync(path.join(logs, "busy.jsonl"), toLines(runs.flat()));
    }
    log(100);
    const logging = setInterval(() => log(1), 50);
    try {
      await panel.getByRole("button", { name: "By call" }).click();
      const piece = (text) => panel.locator("#calls .advice > div", { hasText: text });
      await piece("hung with no answer").getByRole("button", { name: "Fix…" }).click();
      await offered(["Advised: Set timeout.attemptMs to 1000"]);
      await page.keyboard.press("Escape");
      await piece("has never answered").waitFor();
      assert.equal(await piece("has never answered").getByRole("button").count(), 0);

      const editor = workbench.editor("ask.js");
      await editor.locator(".squiggly-info").first().waitFor();
      await workbench.command("View: Focus Problems");
      const problem = page.locator(".markers-panel .monaco-list-row", { hasText: "no other model" });
      const before = await problem.innerText();
      const loggedBefore = number;
      await until("further runs", () => number > loggedBefore + 50);
      assert.equal(await problem.innerText(), before);
      await workbench.chooseAction(editor, "run", "Advised: Set timeout.attemptMs");
      await editor.locator(".view-line", { hasText: /attemptMs:\s1000/ }).waitFor();
      clearInterval(logging);
      await problem.filter({ hasText: ` of ${number} runs` }).waitFor();
    } finally {
      clearInterval(logging);
    }
    await workbench.command("View: Revert and Close Editor");
  });

  it("says that an empty log holds no record", async () => {
    await openLog("empty.jsonl", "");
    await page.getByText("empty.jsonl holds no record").first().waitFor();
  });
});
