import * as vscode from "vscode";
import { declaringFiles, isFixable, sharedPoliciesFor } from "../../eslint-plugin/standalone/index.js";
import type { Choices, Target } from "./plan.js";

/** Asks whether to create shared policies, where the edits would declare one in each file. Absent if cancelled. */
export async function choosePolicies(targets: Target[]): Promise<Choices | undefined> {
  const policies = sharedPoliciesFor(
    targets
      .filter(({ uri }) => vscode.workspace.getWorkspaceFolder(uri))
      .flatMap(({ request, calls }) =>
        calls.filter(isFixable).flatMap(({ offers: [offer] }) => declaringFiles(request, offer!)),
      ),
  );
  if (!policies.length) return { declaresPolicies: true };
  const names = policies.map(({ file }) => vscode.workspace.asRelativePath(file));
  const choices = [
    {
      label:
        names.length > 1
          ? `Create a shared policy in each of ${names.length} packages`
          : `Create ${names[0]} and share its policy`,
      description: names.length > 1 ? names.join(", ") : undefined,
      detail: "One place for settings, and all calls learn of an outage together.",
    },
    { label: "Declare a policy in each file" },
  ];
  const choice = await vscode.window.showQuickPick(choices, { title: "Where should the retry policy live?" });
  return choice && (choice === choices[0] ? { policies } : { declaresPolicies: true });
}
