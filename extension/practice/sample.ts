import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { PACKAGE } from "../../eslint-plugin/standalone/index.js";
import { logFolderOf } from "../log/capture.js";
import type { LogStore } from "../log/store.js";
import type { AttemptsView } from "../panel/attempts-view.js";
import { isTrustedTo } from "./trust.js";

/** The walkthrough's app is kept in the extension's own storage, with the runtime in place. */
async function prepareSample(context: vscode.ExtensionContext): Promise<vscode.Uri> {
  const folder = path.join(context.globalStorageUri.fsPath, "sample");
  // Only missing files are written, because the user may have worked on the others.
  await fs.promises.cp(context.asAbsolutePath("media/sample"), folder, { recursive: true, force: false });
  const manifest = path.join(folder, "package.json");
  if (!fs.existsSync(manifest))
    fs.writeFileSync(manifest, JSON.stringify({ private: true, dependencies: { [PACKAGE]: "*" } }));
  // The runtime has to match the edits that this release of the extension makes.
  await fs.promises.cp(context.asAbsolutePath("dist/runtime"), path.join(folder, "node_modules", PACKAGE), {
    recursive: true,
  });
  return vscode.Uri.file(path.join(folder, "app.mjs"));
}

async function runSample(context: vscode.ExtensionContext, store: LogStore): Promise<void> {
  if (!isTrustedTo("run the sample")) return;
  const app = await prepareSample(context);
  await (await vscode.workspace.openTextDocument(app)).save();
  store.closeFile();
  const terminal = vscode.window.createTerminal({
    name: "LLM Recourse sample",
    cwd: path.dirname(app.fsPath),
    env: { RECOURSE_LOG_DIR: logFolderOf(context) },
  });
  terminal.show();
  terminal.sendText("node app.mjs");
}

/** Runs a bundled script on the editor's own Node. Its log is shown as a file, to stay out of the user's figures. */
async function showSampleRuns(context: vscode.ExtensionContext, view: AttemptsView): Promise<void> {
  if (!isTrustedTo("make sample runs")) return;
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "llm-recourse-sample-"));
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: "1", RECOURSE_LOG_DIR: folder };
  try {
    await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title: "Making sample runs" },
      () => promisify(execFile)(process.execPath, [context.asAbsolutePath("media/sample-runs.cjs")], { env }),
    );
    const log = path.join(folder, "Sample runs");
    const parts = fs.readdirSync(folder).map((name) => fs.readFileSync(path.join(folder, name)));
    fs.writeFileSync(log, Buffer.concat(parts));
    await view.showFile(log);
  } finally {
    await fs.promises.rm(folder, { recursive: true, force: true });
  }
}

export function registerSampleCommands(
  context: vscode.ExtensionContext,
  view: AttemptsView,
): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.commands.registerCommand("llmRecourse.openSample", async () =>
      vscode.window.showTextDocument(await prepareSample(context), { viewColumn: vscode.ViewColumn.Beside }),
    ),
    vscode.commands.registerCommand("llmRecourse.runSample", () => runSample(context, view.calls.store)),
    vscode.commands.registerCommand("llmRecourse.runDrill", () => showSampleRuns(context, view)),
  );
}
