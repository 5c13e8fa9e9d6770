import * as vscode from "vscode";
import { AdviceOnLines } from "./editor/advice.js";
import { Calls } from "./editor/calls.js";
import { registerCodeLens } from "./editor/code-lens.js";
import { showOpenBreakers } from "./editor/status-bar.js";
import { VerdictLens } from "./editor/verdict-lens.js";
import { registerInstallCommand } from "./install/install.js";
import { registerApplyCommand } from "./lint/apply.js";
import { registerCodeActions } from "./lint/code-actions.js";
import { Diagnostics } from "./lint/diagnostics.js";
import { registerHover } from "./lint/hover.js";
import { WorkerClient } from "./lint/worker-client.js";
import { captureAttempts, logFolderOf } from "./log/capture.js";
import { LogStore } from "./log/store.js";
import { AttemptsView, VIEW_ID } from "./panel/attempts-view.js";
import { clearedIn, registerPanelCommands } from "./panel/commands.js";
import { Drills } from "./practice/drills.js";
import { registerSampleCommands } from "./practice/sample.js";
import { registerProtectCommands } from "./protect/command.js";
import { DiskChanges } from "./workspace/disk-changes.js";
import { WorkspaceProblems } from "./workspace/problems.js";

let drills: Drills | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const output = vscode.window.createOutputChannel("LLM Recourse", { log: true });
  const worker = new WorkerClient(context.asAbsolutePath("dist/lint/worker/worker.cjs"));
  const disk = new DiskChanges();
  const docs = vscode.Uri.joinPath(context.extensionUri, "dist", "docs");
  const diagnostics = new Diagnostics(worker, docs, output, disk);
  const store = new LogStore(logFolderOf(context), clearedIn(context.workspaceState));
  const calls = new Calls(context.workspaceState, store, worker, disk, output);
  const advice = new AdviceOnLines(calls, diagnostics);
  const view = new AttemptsView(context.extensionUri, calls, advice);
  const verdicts = new VerdictLens(diagnostics);
  drills = new Drills(context, calls, verdicts);
  context.subscriptions.push(
    output,
    worker,
    disk,
    diagnostics,
    store,
    calls,
    advice,
    new WorkspaceProblems(diagnostics, disk),
    registerApplyCommand(context),
    registerCodeActions(diagnostics),
    registerHover(diagnostics),
    registerProtectCommands(context, diagnostics),
    registerInstallCommand(context, worker),
    captureAttempts(context),
    registerPanelCommands(context, store, view, verdicts),
    registerCodeLens(calls, view),
    showOpenBreakers(store),
    verdicts,
    drills,
    registerSampleCommands(context, view),
    vscode.window.registerWebviewViewProvider(VIEW_ID, view),
  );
}

/** The editor waits for this, and not for a subscription. */
export async function deactivate(): Promise<void> {
  await drills?.endAll();
}
