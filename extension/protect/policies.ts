import * as vscode from "vscode";
import {
  sharedPoliciesFor,
  type SharedPolicy,
  wouldDeclarePolicy,
} from "../../eslint-plugin/standalone/index.js";
import { requestOf } from "../lint/requests.js";
import type { WorkerClient } from "../lint/worker-client.js";
import type { Scanned } from "../workspace/scan.js";

/** Asks whether to create shared policies, where the edits would declare one in each file. Absent if cancelled. */
export async function choosePolicies(
  files: Scanned[],
  documents: vscode.TextDocument[],
): Promise<SharedPolicy[] | undefined> {
  const declaring = new Set(
    files.filter(({ problems }) => wouldDeclarePolicy(problems)).map(({ uri }) => uri.fsPath),
  );
  const policies = sharedPoliciesFor(
    documents
      .filter(({ uri }) => declaring.has(uri.fsPath) && vscode.workspace.getWorkspaceFolder(uri))
      .map(requestOf),
  );
  if (!policies.length) return [];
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
  return choice && (choice === choices[0] ? policies : []);
}

export async function formatted(worker: WorkerClient, policies: SharedPolicy[]): Promise<SharedPolicy[]> {
  if (!vscode.workspace.isTrusted) return policies;
  return Promise.all(
    policies.map(async (policy) => ({
      ...policy,
      text: (await worker.ask("format", () => policy))?.text ?? policy.text,
    })),
  );
}
