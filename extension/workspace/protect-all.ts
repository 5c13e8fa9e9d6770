import fs from "node:fs";
import path from "node:path";
import * as vscode from "vscode";
import { offerRuntime } from "../install/install.js";
import { rangeOfEdit } from "../lint/apply.js";
import type { Diagnostics } from "../lint/diagnostics.js";
import { CALL_RULE, type Problem, type Protection } from "../lint/protocol.js";
import { isLintable, requestOf } from "../lint/requests.js";
import type { WorkerClient } from "../lint/worker-client.js";
import { plural } from "../log/words.js";
import { type Job, scan, type Scanned, withCancellableProgress, workspaceFiles } from "./scan.js";
import { SHARED_NAME, type SharedPolicy, sharedPolicyFor } from "./shared-policy.js";

const TITLE = "Protecting LLM calls";

interface Planned extends Protection {
  document: vscode.TextDocument;
  version: number;
}

/** A policy file to create, and the setting that makes edits import it. */
interface NewPolicy extends SharedPolicy {
  folder: vscode.WorkspaceFolder;
  setting: { name: string; from: string };
}

const callsIn = ({ problems }: Scanned): Problem[] => problems.filter(({ rule }) => rule === CALL_RULE);

/** Asks whether to create a shared policy, where the edits would each declare one. `null` means cancelled. */
async function choosePolicy(
  files: Scanned[],
  documents: vscode.TextDocument[],
): Promise<NewPolicy | undefined | null> {
  const declares = files
    .flatMap(callsIn)
    .some(({ offers }) => offers[0]?.edits.some(({ text }) => / = \w*[pP]olicy\(\)/.test(text)));
  const [folder, other] = new Set(documents.map(({ uri }) => vscode.workspace.getWorkspaceFolder(uri)));
  const users = documents.map((document) => ({ file: document.uri.fsPath, text: document.getText() }));
  const shared = declares && folder && !other && sharedPolicyFor(users, folder.uri.fsPath);
  if (!shared) return undefined;
  const name = path.relative(folder.uri.fsPath, shared.file).split(path.sep).join("/");
  const choices = [
    {
      label: `Create ${name} and share its policy`,
      detail: "One place for settings, and all calls learn of an outage together.",
    },
    { label: "Declare a policy in each file" },
  ];
  const choice = await vscode.window.showQuickPick(choices, { title: "Where should the retry policy live?" });
  if (!choice) return null;
  return choice === choices[0]
    ? { ...shared, folder, setting: { name: SHARED_NAME, from: `./${name}` } }
    : undefined;
}

async function plan(
  worker: WorkerClient,
  documents: vscode.TextDocument[],
  policy: NewPolicy | undefined,
  { progress, token }: Job,
): Promise<Planned[] | undefined> {
  const planned: Planned[] = [];
  for (const document of documents) {
    progress.report({ message: path.basename(document.uri.fsPath), increment: 100 / documents.length });
    const { version } = document;
    const request = requestOf(document);
    const protection = await worker.ask("protect", () => ({
      ...request,
      settings: { ...request.settings, ...(policy && { policy: policy.setting }) },
    }));
    if (!protection || token.isCancellationRequested) return undefined;
    planned.push({ ...protection, document, version });
  }
  return planned;
}

function preview(changed: Planned[], policy: NewPolicy | undefined): Thenable<boolean> {
  const edit = new vscode.WorkspaceEdit();
  const metadata = { label: "Protect LLM calls", needsConfirmation: false };
  if (policy) edit.createFile(vscode.Uri.file(policy.file), { contents: Buffer.from(policy.text) }, metadata);
  for (const { document, edits } of changed)
    for (const part of edits) edit.replace(document.uri, rangeOfEdit(document, part), part.text, metadata);
  // Only an edit that needs confirmation opens the preview, and it starts unticked. So that one is empty.
  const { document } = changed[0]!;
  edit.insert(document.uri, document.positionAt(Infinity), "", {
    label: "Nothing changes until you apply",
    needsConfirmation: true,
  });
  return vscode.workspace.applyEdit(edit, { isRefactoring: true });
}

function whyLeft({ refusal, offers }: Problem): string {
  return refusal ?? `its fix needs a look, so apply it from the call: ${offers[0]?.title}`;
}

function reportResult(output: vscode.LogOutputChannel, files: Scanned[], planned: Planned[]): void {
  const left = planned.flatMap(({ document, left }) =>
    left.map(
      (problem) => `${document.uri.fsPath}:${problem.start.line + 1} was left alone: ${whyLeft(problem)}.`,
    ),
  );
  const skipped = files.flatMap(({ uri, skipped }) =>
    skipped ? `${uri.fsPath} was not linted: ${skipped}` : [],
  );
  for (const line of [...left, ...skipped]) output.warn(line);
  const count = files.flatMap(callsIn).length - left.length;
  const parts = [
    count || left.length ? `Protected ${plural(count, "LLM call")}.` : "Found no unprotected LLM call.",
    left.length && `Left ${left.length} alone.`,
    skipped.length && `Could not lint ${plural(skipped.length, "file")}.`,
  ];
  void vscode.window
    .showInformationMessage(
      parts.filter(Boolean).join(" "),
      ...(left.length || skipped.length ? ["Show why"] : []),
    )
    .then((choice) => choice && output.show());
}

async function protectAll(
  context: vscode.ExtensionContext,
  diagnostics: Diagnostics,
  listFiles: () => Promise<vscode.Uri[]>,
): Promise<void> {
  const { worker, output } = diagnostics;
  const files = await withCancellableProgress(TITLE, async (job) => scan(worker, await listFiles(), job));
  if (!files) return;
  const documents = await Promise.all(
    files.filter((file) => callsIn(file).length).map(({ uri }) => vscode.workspace.openTextDocument(uri)),
  );
  const policy = await choosePolicy(files, documents);
  const planned =
    policy !== null && (await withCancellableProgress(TITLE, (job) => plan(worker, documents, policy, job)));
  if (!planned) return;

  const changed = planned.filter(({ edits }) => edits.length);
  if (changed.some(({ document, version }) => document.version !== version))
    throw new Error("A file changed while the edits were being made. Run the command again.");
  if (changed.length && !(await preview(changed, policy))) return;
  if (policy && fs.existsSync(policy.file))
    await vscode.workspace
      .getConfiguration("llmRecourse", policy.folder)
      .update("policy", policy.setting, vscode.ConfigurationTarget.WorkspaceFolder);
  reportResult(output, files, planned);
  if (policy && fs.existsSync(policy.file))
    void offerRuntime(context, await vscode.workspace.openTextDocument(policy.file));
  for (const { document } of changed) void offerRuntime(context, document);
}

export function registerProtectCommands(
  context: vscode.ExtensionContext,
  diagnostics: Diagnostics,
): vscode.Disposable {
  const activeFile = async (): Promise<vscode.Uri[]> => {
    const document = vscode.window.activeTextEditor?.document;
    if (!document || !isLintable(document)) throw new Error("Open a JavaScript or TypeScript file first.");
    return [document.uri];
  };
  return vscode.Disposable.from(
    vscode.commands.registerCommand("llmRecourse.protectFile", () =>
      protectAll(context, diagnostics, activeFile),
    ),
    vscode.commands.registerCommand("llmRecourse.protectWorkspace", () =>
      protectAll(context, diagnostics, () => workspaceFiles(diagnostics.worker)),
    ),
  );
}
