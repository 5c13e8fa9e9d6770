import path from "node:path";
import * as vscode from "vscode";
import { importsRuntime, type InstallPlan, planInstall } from "../../eslint-plugin/standalone/index.js";
import { isTrustedTo } from "../practice/trust.js";
import { vendorTarball } from "./vendor.js";

const ADD = "Add to project";
/** Projects with an offer on screen or an install under way. */
const pending = new Set<string>();

function planFor(uri: vscode.Uri): InstallPlan | undefined {
  return planInstall(
    uri.fsPath,
    vscode.workspace.getWorkspaceFolder(uri)?.uri.fsPath ?? path.dirname(uri.fsPath),
  );
}

/** Runs a command as a task, so that it has the user's own shell and its output can be read. */
async function succeeds(command: string, cwd: string): Promise<boolean> {
  const execution = new vscode.ShellExecution(command, { cwd });
  const task = new vscode.Task(
    { type: "llm-recourse" },
    vscode.TaskScope.Workspace,
    command,
    "llm-recourse",
    execution,
  );
  task.presentationOptions = { reveal: vscode.TaskRevealKind.Silent, close: false };
  let listener: vscode.Disposable | undefined;
  const exitCode = new Promise((resolve) => {
    listener = vscode.tasks.onDidEndTaskProcess(
      (event) => event.execution.task.name === command && resolve(event.exitCode),
    );
  });
  try {
    await vscode.tasks.executeTask(task);
    return (await exitCode) === 0;
  } finally {
    listener?.dispose();
  }
}

async function install(context: vscode.ExtensionContext, plan: InstallPlan): Promise<void> {
  if (!isTrustedTo("add llm-recourse to it")) return;
  const tarball = context.asAbsolutePath(`dist/llm-recourse-${context.extension.packageJSON.version}.tgz`);
  for (const command of vendorTarball(plan, tarball)) {
    if (await succeeds(command, plan.root)) continue;
    throw new Error(`"${command}" failed in ${plan.root}. The terminal has its output.`);
  }
  void vscode.window.showInformationMessage(
    "Added llm-recourse. Commit the .recourse folder with package.json, so that teammates and CI can install it.",
  );
}

function showError(error: unknown): void {
  void vscode.window.showErrorMessage(`LLM Recourse: ${(error as Error).message}`);
}

/** After an edit: offers to add the runtime, if the document imports it and its package lacks it. */
export async function offerRuntime(
  context: vscode.ExtensionContext,
  document: vscode.TextDocument,
): Promise<void> {
  if (document.uri.scheme !== "file" || !importsRuntime(document.getText())) return;
  try {
    const plan = planFor(document.uri);
    if (!plan || pending.has(plan.root)) return;
    pending.add(plan.root);
    const lack = plan.isDevOnly ? "has it only as a dev dependency" : "does not depend on it yet";
    const choice = await vscode.window.showInformationMessage(
      `This code needs llm-recourse at run time, and ${path.basename(plan.root)} ${lack}.`,
      ADD,
    );
    await (choice === ADD ? install(context, plan) : Promise.resolve()).finally(() =>
      pending.delete(plan.root),
    );
  } catch (error) {
    showError(error);
  }
}

export function registerInstallCommand(context: vscode.ExtensionContext): vscode.Disposable {
  return vscode.commands.registerCommand("llmRecourse.installRuntime", async () => {
    const active = vscode.window.activeTextEditor?.document.uri;
    const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
    const uri = active?.scheme === "file" ? active : folder && vscode.Uri.joinPath(folder, "package.json");
    try {
      if (!uri) throw new Error("Open a project first.");
      const plan = planFor(uri);
      if (plan) await install(context, plan);
      else void vscode.window.showInformationMessage("This project already depends on llm-recourse.");
    } catch (error) {
      showError(error);
    }
  });
}
