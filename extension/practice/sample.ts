import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { PACKAGE } from "../../eslint-plugin/standalone/index.js";
import { logFolderOf } from "../log/capture.js";
import type { AttemptsView } from "../panel/attempts-view.js";
import { isTrustedTo } from "./trust.js";

/** The walkthrough's app is kept in the extension's own storage, with the runtime in place. */
function prepareSample(context: vscode.ExtensionContext): vscode.Uri {
  const folder = path.join(context.globalStorageUri.fsPath, "sample");
  // Only missing files are written, because the user may have worked on the others.
  fs.cpSync(context.asAbsolutePath("media/sample"), folder, { recursive: true, force: false });
  const manifest = path.join(folder, "package.json");
  if (!fs.existsSync(manifest))
    fs.writeFileSync(manifest, JSON.stringify({ private: true, dependencies: { [PACKAGE]: "*" } }));
  // The runtime has to match the edits that this release of the extension makes.
  fs.cpSync(context.asAbsolutePath("dist/runtime"), path.join(folder, "node_modules", PACKAGE), {
    recursive: true,
  });
  return vscode.Uri.file(path.join(folder, "app.mjs"));
}

async function runSample(context: vscode.ExtensionContext): Promise<void> {
  if (!isTrustedTo("run the sample")) return;
  const app = prepareSample(context);
  await (await vscode.workspace.openTextDocument(app)).save();
  const terminal = vscode.window.createTerminal({
    name: "LLM Recourse sample",
    cwd: path.dirname(app.fsPath),
    env: { RECOURSE_LOG_DIR: logFolderOf(context) },
  });
  terminal.show();
  terminal.sendText("node app.mjs");
}

/** Fills the panel from a bundled script, on the editor's own Node. */
async function showSampleRuns(context: vscode.ExtensionContext, view: AttemptsView): Promise<void> {
  if (!isTrustedTo("make sample runs")) return;
  await view.showLive();
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: "1", RECOURSE_LOG_DIR: logFolderOf(context) };
  await promisify(execFile)(process.execPath, [context.asAbsolutePath("media/sample-runs.cjs")], { env });
}

export function registerSampleCommands(
  context: vscode.ExtensionContext,
  view: AttemptsView,
): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.commands.registerCommand("llmRecourse.openSample", () =>
      vscode.window.showTextDocument(prepareSample(context), { viewColumn: vscode.ViewColumn.Beside }),
    ),
    vscode.commands.registerCommand("llmRecourse.runSample", () => runSample(context)),
    vscode.commands.registerCommand("llmRecourse.runDrill", () => showSampleRuns(context, view)),
  );
}
