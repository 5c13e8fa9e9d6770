import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import * as vscode from "vscode";
import { until } from "../../support/until.js";
import { open, withSetting, write } from "./workspace.js";

let probes = 0;

/** Starts a script in the given way, and gives the RECOURSE_LOG_DIR that it saw. */
async function variableSeenBy(start) {
  const script = write(
    `probe-${++probes}.cjs`,
    'require("fs").writeFileSync(__filename + ".json", JSON.stringify({ seen: process.env.RECOURSE_LOG_DIR }));',
  ).fsPath;
  await start(script);
  return (
    await until("the script to run", () => JSON.parse(fs.readFileSync(`${script}.json`, "utf8")), 50_000)
  ).seen;
}

const inTerminal = (script) => vscode.window.createTerminal().sendText(`node "${script}"`);
const inDebugger = (env) => (program) =>
  vscode.debug.startDebugging(vscode.workspace.workspaceFolders[0], {
    type: "node",
    request: "launch",
    name: "probe",
    program,
    env,
  });

describe("RECOURSE_LOG_DIR", () => {
  before(() => vscode.extensions.getExtension("llm-recourse.llm-recourse-vscode").activate());

  it("reaches terminals and debug runs, and lies outside the workspace", async () => {
    const folder = await variableSeenBy(inTerminal);
    assert.match(folder, /llm-recourse-vscode.attempts$/);
    assert.equal(vscode.workspace.getWorkspaceFolder(vscode.Uri.file(folder)), undefined);
    assert.equal(await variableSeenBy(inDebugger()), folder);
  });

  it("leads to a lens in the workspace folder that ran, and not in its twin", async () => {
    const runtime = JSON.stringify(path.join(process.env.PROJECT_ROOT, "dist/cjs/node.js"));
    const text = `require(${runtime}).policy().run(() => 1, { name: "ask" });\n`;
    const [first, second] = [await open("twin.cjs", text, 0), await open("twin.cjs", text, 1)];
    const lensesIn = async ({ uri }) =>
      (await vscode.commands.executeCommand("vscode.executeCodeLensProvider", uri)).map(
        ({ command }) => command.title,
      );
    inTerminal(second.uri.fsPath);
    await until("the lens", async () => (await lensesIn(second)).join() === "1 run", 50_000);
    assert.deepEqual(await lensesIn(first), []);
  });

  it("gives way to a launch configuration's own value", async () => {
    assert.equal(await variableSeenBy(inDebugger({ RECOURSE_LOG_DIR: "mine" })), "mine");
  });

  it("is not set when the setting is off", () =>
    withSetting("captureAttempts", false, async () => {
      assert.equal(await variableSeenBy(inDebugger()), undefined);
      assert.equal(await variableSeenBy(inTerminal), undefined);
    }));
});
