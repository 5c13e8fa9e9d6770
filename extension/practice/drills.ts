import * as vscode from "vscode";
import { parseFaults } from "../../runtime/faults.js";
import { logFolderOf } from "../log/capture.js";
import { isTrustedTo } from "./trust.js";

const SCENARIOS = [
  { label: "A bad day", description: "rate_limit:0.2,overloaded:0.2,timeout:0.1" },
  { label: "Rate limits", description: "rate_limit:0.5" },
  { label: "An outage", description: "overloaded:1" },
  { label: "A used-up quota", description: "quota:1" },
  { label: "Other...", description: "" },
];

async function chooseFaults(): Promise<string | undefined> {
  const scenario = await vscode.window.showQuickPick(SCENARIOS, {
    title: "Which attempts should fail before they are sent?",
  });
  if (!scenario || scenario.description) return scenario?.description;
  return vscode.window.showInputBox({
    title: "RECOURSE_FAULTS",
    value: "network:0.3,format:0.1",
    validateInput: (text) =>
      parseFaults(text)
        ? undefined
        : "Write kind:share or kind:share@tier, with commas between, and 1 at most in all.",
  });
}

async function simulateFailures(context: vscode.ExtensionContext): Promise<void> {
  const faults = isTrustedTo("start a terminal") && (await chooseFaults());
  if (!faults) return;
  const env = { RECOURSE_FAULTS: faults, RECOURSE_LOG_DIR: logFolderOf(context) };
  const message = `Protected calls in this terminal fail on purpose (${faults}). Run your app here.`;
  // Transient, so that a restored window does not bring back a terminal that fails calls.
  vscode.window
    .createTerminal({
      name: "Simulated failures",
      env,
      message,
      isTransient: true,
      iconPath: new vscode.ThemeIcon("beaker"),
    })
    .show();
}

export function registerDrillCommands(context: vscode.ExtensionContext): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.commands.registerCommand("llmRecourse.simulateFailures", () => simulateFailures(context)),
  );
}
