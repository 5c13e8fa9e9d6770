import fs from "node:fs";
import path from "node:path";
import * as vscode from "vscode";
import { PACKAGE } from "../../eslint-plugin/standalone/index.js";
import { logFolderOf } from "../log/capture.js";
import { isTrustedTo } from "./trust.js";

/** The walkthrough's app is kept in the extension's own storage, with the runtime in place. */
function prepareSample(context: vscode.ExtensionContext, startsOver: boolean): vscode.Uri {
  const folder = path.join(context.globalStorageUri.fsPath, "sample");
  const app = path.join(folder, "app.mjs");
  if (startsOver || !fs.existsSync(app)) {
    fs.cpSync(context.asAbsolutePath("media/sample"), folder, { recursive: true });
    fs.cpSync(context.asAbsolutePath("dist/runtime"), path.join(folder, "node_modules", PACKAGE), {
      recursive: true,
    });
    fs.writeFileSync(
      path.join(folder, "package.json"),
      JSON.stringify({ private: true, dependencies: { [PACKAGE]: "*" } }),
    );
  }
  return vscode.Uri.file(app);
}

async function runSample(context: vscode.ExtensionContext): Promise<void> {
  if (!isTrustedTo("run the sample")) return;
  const app = prepareSample(context, false);
  await (await vscode.workspace.openTextDocument(app)).save();
  const terminal = vscode.window.createTerminal({
    name: "LLM Recourse sample",
    cwd: path.dirname(app.fsPath),
    env: { RECOURSE_LOG_DIR: logFolderOf(context) },
  });
  terminal.show();
  terminal.sendText("node app.mjs");
}

export function registerSampleCommands(context: vscode.ExtensionContext): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.commands.registerCommand("llmRecourse.openSample", () =>
      vscode.window.showTextDocument(prepareSample(context, true), { viewColumn: vscode.ViewColumn.Beside }),
    ),
    vscode.commands.registerCommand("llmRecourse.runSample", () => runSample(context)),
  );
}
