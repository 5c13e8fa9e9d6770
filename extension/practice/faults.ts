import * as vscode from "vscode";
import { faultProblem } from "../../drill/index.js";

const TITLE = "Simulate Failures";
const SCENARIOS = [
  { label: "An outage", description: "overloaded" },
  { label: "A hang", description: "timeout" },
  { label: "A dead key", description: "auth" },
  { label: "A used-up quota", description: "quota" },
  { label: "Rate limits on half the requests", description: "rate_limit:0.5" },
  { label: "Answers that break off", description: "incomplete_output" },
  { label: "Other...", description: "" },
];
const VENDORS = [
  { label: "OpenAI", description: "@openai" },
  { label: "Anthropic", description: "@anthropic" },
  { label: "Google", description: "@google" },
  { label: "Every vendor", description: "", detail: "Fallbacks fail too" },
  { label: "Other...", description: undefined, detail: "Another vendor, a host or a model" },
];

function typeFault(value: string): Thenable<string | undefined> {
  return vscode.window.showInputBox({
    title: TITLE,
    prompt: "Write kind[:share][@vendor, host or model], with commas between",
    value,
    valueSelection: [value.indexOf("@") + 1, value.length],
    validateInput: faultProblem,
  });
}

/** A fault as the `drill` command takes it. Absent if cancelled. */
export async function chooseFault(): Promise<string | undefined> {
  const scenario = await vscode.window.showQuickPick(SCENARIOS, {
    title: TITLE,
    placeHolder: "What goes wrong?",
  });
  if (!scenario?.description) return scenario && typeFault("network:0.3,server:0.1");
  const vendor = await vscode.window.showQuickPick(VENDORS, {
    title: TITLE,
    placeHolder: "At which vendor?",
  });
  if (vendor?.description === undefined) return vendor && typeFault(`${scenario.description}@groq`);
  return scenario.description + vendor.description;
}
