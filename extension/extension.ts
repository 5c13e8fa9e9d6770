import * as vscode from "vscode";
import { registerCodeLens } from "./editor/code-lens.js";
import { Places } from "./editor/places.js";
import { showOpenBreakers } from "./editor/status-bar.js";
import { registerInstallCommand } from "./install/install.js";
import { registerCodeActions } from "./lint/code-actions.js";
import { Diagnostics } from "./lint/diagnostics.js";
import { WorkerClient } from "./lint/worker-client.js";
import { captureAttempts, logFolderOf } from "./log/capture.js";
import { LogStore } from "./log/store.js";
import { AttemptsView, VIEW_ID } from "./panel/attempts-view.js";
import { CLEARED_AT, registerPanelCommands } from "./panel/commands.js";
import { registerDrillCommands } from "./practice/drills.js";
import { registerSampleCommands } from "./practice/sample.js";
import { registerProtectCommands } from "./workspace/protect-all.js";
import { registerScanCommand } from "./workspace/scan.js";

export function activate(context: vscode.ExtensionContext): void {
  const output = vscode.window.createOutputChannel("LLM Recourse", { log: true });
  const worker = new WorkerClient(context.asAbsolutePath("dist/lint/worker/worker.cjs"));
  const diagnostics = new Diagnostics(
    worker,
    vscode.Uri.joinPath(context.extensionUri, "dist", "docs"),
    output,
  );
  const store = new LogStore(logFolderOf(context), context.workspaceState.get(CLEARED_AT, 0));
  const places = new Places();
  const view = new AttemptsView(context.extensionUri, store, places);
  context.subscriptions.push(
    output,
    worker,
    diagnostics,
    store,
    places,
    registerCodeActions(context, diagnostics),
    registerScanCommand(diagnostics),
    registerProtectCommands(context, diagnostics),
    registerInstallCommand(context),
    captureAttempts(context),
    registerPanelCommands(context, store, view),
    registerCodeLens(store, places, view),
    showOpenBreakers(store),
    registerDrillCommands(context, view),
    registerSampleCommands(context),
    vscode.window.registerWebviewViewProvider(VIEW_ID, view),
  );
}
