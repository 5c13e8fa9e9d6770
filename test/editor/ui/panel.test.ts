import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { answer, startProvider } from "../../support/fake-provider.js";
import { ROOT, scratch } from "../../support/files.js";
import { failedAttempt, runRecords, toLines } from "../../support/logs.js";
import { LOOPBACK_ONLY } from "../../support/loopback-only.mjs";
import { until } from "../../support/until.js";
import { useWorkbench } from "./workbench.js";

const APP = `import { llm, openai, helpPages } from "./setup.js";

export function answer(messages) {
  return llm.run(
    ({ signal, model }) => openai.chat.completions.create({ model, messages }, { signal, maxRetries: 0 }),
    { models: ["gpt-4o", "gpt-4o-mini"], degrade: helpPages },
  );
}
`;
/** Answers with the status that its provider gave. It outlives its terminal, as under a process manager. */
const SERVER = `import fs from "node:fs";
import http from "node:http";
process.on("SIGHUP", () => {});
const server = http.createServer(async (request, response) => {
  const { status } = await fetch(process.argv[2], { method: "POST", body: '{"model":"m","messages":[]}' });
  response.end(String(status));
});
server.listen(0, "127.0.0.1", () =>
  fs.writeFileSync("../server.json", JSON.stringify({ pid: process.pid, port: server.address().port })),
);
`;
const DEBUGGED = `require(${JSON.stringify(path.join(ROOT, "dist/cjs/node.js"))}).policy().run(() => 1, { name: "debugged" });\n`;
const LAUNCH = { type: "node", request: "launch", name: "Debug", program: "${workspaceFolder}/debugged.cjs" };
const MARKUP = '<img src=x onerror="document.title=1">';
const overloaded = (more) => failedAttempt("overloaded", 503, { tier: "gpt-4o", ...more });
const exhausted = { reason: "exhausted", delayMs: 0 };
const answered = (tier, durationMs) => ({
  tier,
  durationMs,
  inputTokens: 412,
  outputTokens: 96,
  requestId: "req_7f3a",
});

/** Twenty first-try answers, and one run each that recovers, falls back, is degraded and fails. */
function aDay(file) {
  const script = createHash("sha256").update(APP).digest("hex").slice(0, 12);
  const stamp = (index) => ({
    at: Date.now() - 100_000 + index * 4000,
    site: { file, line: 4, column: 14, script },
  });
  const trouble = {
    19: {
      attempts: [
        failedAttempt("rate_limit", 429, {
          tier: "gpt-4o",
          delayMs: 2200,
          delaySource: "retry_after",
          retryAfterMs: 2000,
        }),
        answered("gpt-4o", 900),
      ],
    },
    20: {
      status: "degraded",
      attempts: [
        overloaded(),
        overloaded(exhausted),
        failedAttempt("timeout", undefined, { tier: "gpt-4o-mini", durationMs: 3000, ...exhausted }),
      ],
      end: { kind: "overloaded" },
    },
    21: {
      status: "fallback",
      attempts: [
        overloaded(),
        overloaded({ delayMs: 1500 }),
        overloaded(exhausted),
        answered("gpt-4o-mini", 600),
      ],
    },
    22: {
      status: "failed",
      policy: "billing",
      site: { file: "/srv/jobs/invoice.js", line: 31, column: 1 },
      attempts: [failedAttempt("auth", 401, { reason: "not_retryable", delayMs: 0 })],
      end: { kind: "auth" },
    },
  };
  return Array.from({ length: 24 }, (_, index) =>
    runRecords(`run-${index}`, {
      ...stamp(index),
      attempts: [answered("gpt-4o", 600 + ((index * 137) % 700))],
      ...trouble[index],
    }),
  ).flat();
}

describe("the panel", () => {
  let folder, logs, workbench, panel;
  const session = useWorkbench(async () => {
    folder = path.join(
      scratch({
        "support-desk/answer.js": APP,
        "support-desk/server.mjs": SERVER,
        "support-desk/debugged.cjs": DEBUGGED,
        "support-desk/package.json": {},
        "support-desk/.vscode/launch.json": { configurations: [LAUNCH] },
      }),
      "support-desk",
    );
    return { folder, builtIn: ["ms-vscode.js-debug"] };
  });
  const append = (text, name = "a.jsonl") => fs.appendFileSync(path.join(logs, name), text);
  const count = (text) => panel.locator("#count").getByText(text, { exact: true }).waitFor();

  before(async () => {
    ({ workbench } = session);
    ({ panel } = workbench);
    await workbench.openFile("answer.js");
    await workbench.showPanel();
    logs = await workbench.logFolder(folder);
  });

  it("starts empty, and fills from a folder that appears later, as files really arrive", async () => {
    await workbench.showPanel();
    await panel.getByText("No LLM runs yet").waitFor();
    const lines = toLines(aDay(path.join(folder, "answer.js"))).replaceAll("\n", "\r\n\r\n");
    const [half, cut] = [lines.indexOf("\n", lines.length / 2) + 1, lines.length - 30];
    fs.mkdirSync(logs, { recursive: true });
    append(`\uFEFF${lines.slice(0, half)}`);
    append(lines.slice(half, cut), "b.jsonl");
    await workbench.rows.filter({ hasText: "in flight" }).waitFor();
    append(lines.slice(cut), "b.jsonl");
    await workbench.rows.filter({ hasText: "in flight" }).waitFor({ state: "detached" });
    await count("24 runs");
    assert.match(
      await panel.locator("#summary").innerText(),
      /Success rate\s+91\.6%\s+Recovered\s+8\.3%[^]*overloaded 5/,
    );
  });

  it("counts a call's runs in a CodeLens, which follows edits and filters the panel", async () => {
    const lens = workbench.editor("answer.js").locator(".codelens-decoration a");
    await until(
      "the lens",
      async () =>
        (await lens.innerText()).replace(/\s/g, " ") === "23 runs · 1 recovered · 1 fallback · 1 degraded",
    );
    await workbench.editor("answer.js").locator(".view-line").first().click();
    await workbench.page.keyboard.type("\n");
    await workbench.editor("answer.js").locator(".view-line").nth(9).waitFor();
    await until("the filter", async () => {
      // The editor refreshes its lenses only while it has the focus.
      await workbench.editor("answer.js").locator(".view-line").first().click();
      await workbench.page.waitForTimeout(500);
      await lens.click();
      return panel.getByRole("button", { name: "answer.js:5: show all calls" }).isVisible();
    });
    await count("23 of 24 runs");
    await panel.locator("#call").click();
    await workbench.command("File: Revert File");
  });

  it("filters by text, outcome, kind and policy", async () => {
    for (const [id, value, expected] of [
      ["outcome", "fallback", 1],
      ["kind", "overloaded", 2],
      ["policy", "support", 23],
    ]) {
      await panel.locator(`#${id}`).selectOption(value);
      await count(`${expected} of 24 runs`);
      await panel.locator(`#${id}`).selectOption("");
    }
    await panel.locator("#text").fill("MINI 503");
    await count("2 of 24 runs");
    await panel.locator("#text").fill("");
  });

  it("finds a run by the text that is copied from its row or its details", async () => {
    const copy = (part) =>
      part.evaluate((node) => {
        getSelection().selectAllChildren(node);
        return getSelection().toString();
      });
    for (const outcome of ["recovered", "fallback", "degraded", "failed"]) {
      const row = workbench.rows.filter({ hasText: outcome });
      await count("24 runs");
      await row.locator(".time").click();
      await panel.locator(`#detail .badge.${outcome}`).waitFor();
      for (const text of [await copy(row), await copy(panel.locator("#detail"))]) {
        await panel.locator("#text").fill(text);
        await count("1 of 24 runs");
        await panel.locator("#text").fill("");
        await count("24 runs");
      }
    }
    await panel.locator("#close").click();
    await panel.locator("#detail").waitFor({ state: "hidden" });
  });

  it("works by keyboard, and says when a site is not here", async () => {
    await count("24 runs");
    await panel.getByRole("grid").focus();
    for (const expected of ["Served a live answer", "The caller got the error (auth error)"]) {
      await workbench.page.keyboard.press("ArrowDown");
      await panel.locator("#detail").getByText(expected).waitFor();
    }
    await workbench.page.keyboard.press("Enter");
    await workbench.notification("source file was not found").waitFor();
    await workbench.page.keyboard.press("ArrowDown");
    await panel
      .locator("#detail")
      .getByText("Stopped: its attempts were used up. Fell back to gpt-4o-mini.")
      .waitFor();
    assert.equal(
      await panel.getByRole("row", { selected: true }).getAttribute("id"),
      await panel.getByRole("grid").getAttribute("aria-activedescendant"),
    );
    await workbench.dismissNotifications();
  });

  it("shows an open breaker there and in the status bar, until it closes", async () => {
    const breaker = (state) =>
      toLines([
        {
          v: 1,
          type: "breaker",
          time: Date.now(),
          policy: "support",
          target: "default",
          tier: "gpt-4o",
          state,
          openForMs: 60_000,
        },
      ]);
    const item = workbench.page.locator(".statusbar").getByText("1 LLM breaker open");
    append(breaker("open"));
    await item.waitFor();
    await panel.getByText("gpt-4o ✕ open").waitFor();

    await workbench.resizePanel(330);
    for (const [theme, name] of [
      ["Light Modern", "light"],
      ["Dark High Contrast", "high-contrast"],
      ["Dark Modern", "dark"],
    ]) {
      await workbench.setTheme(theme);
      await panel.locator(`body.vscode-${name}`).waitFor();
      await workbench.screenshot(`panel-${name}`);
    }
    append(breaker("closed"));
    await item.waitFor({ state: "hidden" });
  });

  it("fits a narrow window", async () => {
    await workbench.page.setViewportSize({ width: 660, height: 860 });
    await panel.locator("#head .policy").waitFor({ state: "hidden" });
    assert.ok(await panel.locator("html").evaluate((page) => page.scrollWidth <= page.clientWidth));
    await workbench.screenshot("panel-narrow");
    await workbench.page.setViewportSize({ width: 1360, height: 860 });
  });

  it("pauses, counts bad lines, and keeps log text as text", async () => {
    await panel.getByRole("button", { name: "Pause" }).click();
    await panel.getByRole("button", { name: "Resume" }).waitFor();
    append(`npm warn\n${toLines(runRecords("late", { at: Date.now(), policy: MARKUP }))}`);
    await workbench.page.waitForTimeout(1500);
    assert.equal(await panel.locator("#count").innerText(), "24 runs");
    await panel.getByRole("button", { name: "Resume" }).click();
    await workbench.rows.filter({ hasText: MARKUP }).waitFor();
    await panel.getByText("Skipped 1 line that is not a record").waitFor();
    assert.equal(await panel.locator("img").count(), 0);
  });

  it("exports and clears what matches the filter, and opens the export", async () => {
    await panel.locator("#kind").selectOption("overloaded");
    await count("2 of 25 runs");
    for (const format of ["CSV", "JSONL"]) {
      const file = path.join(folder, `export.${format.toLowerCase()}`);
      await workbench.command(`Export Attempts as ${format}`);
      await workbench.choosePath(file);
      await until(
        `the ${format} file`,
        () => fs.readFileSync(file, "utf8").trim().split("\n").length === (format === "CSV" ? 8 : 12),
      );
    }
    await workbench.page.getByRole("button", { name: "Clear Attempts" }).click();
    await count("0 of 23 runs");
    await panel.locator("#kind").selectOption("");
    await count("23 runs");
    await workbench.page.getByRole("button", { name: "Clear Attempts" }).click();
    await panel.getByText("No LLM runs yet").waitFor();
    await panel.getByRole("button", { name: "Open a log file" }).click();
    await workbench.choosePath(path.join(folder, "export.jsonl"));
    await count("2 runs");
    await panel.getByRole("button", { name: /back to the live log/ }).click();
  });

  it("says plainly that there is nothing to export, and that a file has no record", async () => {
    await workbench.showPanel();
    await panel.getByText("No LLM runs yet").waitFor();
    await workbench.command("Export Attempts as JSONL");
    await workbench.notification("There are no runs to export.").waitFor();
    await workbench.command("LLM Recourse: Open a Log File");
    await workbench.choosePath(path.join(folder, "package.json"));
    await workbench.notification("package.json holds no record").waitFor();
    assert.equal(await workbench.page.getByText("resulted in an error").count(), 0);
    await workbench.dismissNotifications();
  });

  it("shows sample runs as a log of their own, whose failures are marked", async () => {
    await panel.getByRole("button", { name: "Show sample runs" }).click();
    await count("24 runs");
    for (const outcome of ["cached", "degraded", "failed"])
      await workbench.rows.filter({ hasText: outcome }).first().waitFor();
    await workbench.rows.filter({ hasText: "cached" }).filter({ hasText: "simulated" }).waitFor();
    await workbench.screenshot("sample-runs");
    await panel.getByRole("button", { name: "Sample runs: back to the live log" }).click();
    await panel.getByText("No LLM runs yet").waitFor();
  });

  it("drops a file's filter with the file", async () => {
    const at = Date.now();
    append(toLines(["kept", "unwanted"].flatMap((name) => runRecords(name, { at, name }))));
    await workbench.command("LLM Recourse: Open a Log File");
    await workbench.choosePath(path.join(folder, "export.jsonl"));
    const back = panel.getByRole("button", { name: /back to the live log/ });
    await back.waitFor();
    await panel.locator("#text").fill("degraded");
    await count("1 of 2 runs");
    await back.click();
    await workbench.rows.filter({ hasText: "kept" }).waitFor();
    assert.equal(await panel.locator("#text").inputValue(), "");
  });

  it("gets a run that was started under the debugger", async () => {
    await workbench.command("Debug: Start Debugging");
    await workbench.page.locator(".repl").waitFor();
    await workbench.showPanel();
    await workbench.rows
      .filter({ hasText: "success" })
      .getByRole("button", { name: "debugged debugged.cjs:1", exact: true })
      .waitFor();
  });

  it("draws only the rows in sight of 100,000 records, also after being hidden", async () => {
    const at = Date.now();
    append(
      toLines(Array.from({ length: 33_334 }, (_, index) => runRecords(`bulk-${index}`, { at })).flat()),
      "c.jsonl",
    );
    await count("33,337 runs");
    await workbench.command("Problems: Focus on Problems View");
    await workbench.showPanel();
    await count("33,337 runs");
    await panel.getByRole("grid").press("End");
    await workbench.rows.filter({ hasText: "kept" }).first().waitFor();
    assert.ok((await workbench.rows.count()) < 60);
  });

  describe("after a reload of the window", () => {
    let provider, server;
    const status = async () => (await fetch(`http://127.0.0.1:${server.port}`)).text();

    before(async () => {
      provider = await startProvider([answer()]);
      await panel.locator("#text").fill("unwanted");
      await panel
        .locator("#count")
        .getByText(/^1 of /)
        .waitFor();
      await workbench.command("LLM Recourse: Simulate Failures");
      await workbench.pick("A dead key");
      await workbench.pick("Every vendor");
      await workbench.typeInTerminal(
        `node ${LOOPBACK_ONLY} server.mjs ${provider.url}/v1/chat/completions`,
        /fail\son\spurpose/,
      );
      server = await until("the server", () =>
        JSON.parse(fs.readFileSync(path.join(folder, "../server.json"), "utf8")),
      );
      assert.equal(await status(), "401");
      // The panel stays out of sight, so its page is not loaded again.
      await workbench.command("Problems: Focus on Problems View");
      await workbench.reloadBy("Developer: Reload Window");
    });
    after(async () => {
      if (server) process.kill(server.pid, "SIGKILL");
      await provider.close();
    });

    it("has ended the drill, also for a server that has outlived its terminal", () =>
      until("a real answer", async () => (await status()) === "200"));

    it("exports and clears from the palette only what matches the filter", async () => {
      const file = path.join(folder, "reloaded.jsonl");
      await workbench.command("Export Attempts as JSONL");
      await workbench.choosePath(file);
      const text = await until("the export", () => fs.readFileSync(file, "utf8"));
      assert.deepEqual([...new Set(text.match(/(?<="runId":")[^"]+/g))], ["unwanted"]);

      await workbench.command("Problems: Focus on Problems View");
      await workbench.reloadBy("Developer: Reload Window");
      await workbench.command("LLM Recourse: Clear Attempts");
      await panel
        .locator("#count")
        .getByText(/^0 of [1-9]/)
        .waitFor();
    });
  });
});
