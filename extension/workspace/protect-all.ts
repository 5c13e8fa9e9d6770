import fs from "node:fs";
import path from "node:path";
import * as vscode from "vscode";
import {
  CALL_RULE,
  type Problem,
  type Protection,
  sharedPoliciesFor,
  type SharedPolicy,
  whyLeft,
  withSharedPolicy,
  wouldDeclarePolicy,
} from "../../eslint-plugin/standalone/index.js";
import { offerRuntime } from "../install/install.js";
import { rangeOfEdit } from "../lint/apply.js";
import type { Diagnostics } from "../lint/diagnostics.js";
import { isLintable, requestOf } from "../lint/requests.js";
import type { WorkerClient } from "../lint/worker-client.js";
import { plural } from "../../report/index.js";
import { type Job, scan, type Scanned, withCancellableProgress, workspaceFiles } from "./scan.js";

const TITLE = "Protecting LLM calls";

interface Planned extends Protection {
  document: vscode.TextDocument;
  version: number;
}

const callsIn = ({ problems }: Scanned): Problem[] => problems.filter(({ rule }) => rule === CALL_RULE);

/** Asks whether to create shared policies, where the edits would declare one in each file. Absent if cancelled. */
async function choosePolicies(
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

async function formatted(worker: WorkerClient, policies: SharedPolicy[]): Promise<SharedPolicy[]> {
  if (!vscode.workspace.isTrusted) return policies;
  return Promise.all(
    policies.map(async (policy) => ({
      ...policy,
      text: (await worker.ask("format", () => policy))?.text ?? policy.text,
    })),
  );
}

async function plan(
  worker: WorkerClient,
  documents: vscode.TextDocument[],
  policies: SharedPolicy[],
  { progress, token }: Job,
): Promise<Planned[] | undefined> {
  const planned: Planned[] = [];
  for (const document of documents) {
    progress.report({ message: path.basename(document.uri.fsPath), increment: 100 / documents.length });
    const { version } = document;
    const request = requestOf(document);
    const { isTrusted } = vscode.workspace;
    const protection = await worker.ask("protect", () => ({
      ...withSharedPolicy(request, policies),
      isTrusted,
    }));
    if (!protection || token.isCancellationRequested) return undefined;
    planned.push({ ...protection, document, version });
  }
  return planned;
}

function preview(changed: Planned[], policies: SharedPolicy[]): Thenable<boolean> {
  const edit = new vscode.WorkspaceEdit();
  const metadata = { label: "Protect LLM calls", needsConfirmation: false };
  for (const { file, text } of policies)
    edit.createFile(vscode.Uri.file(file), { contents: Buffer.from(text) }, metadata);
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

function reportResult(output: vscode.LogOutputChannel, files: Scanned[], planned: Planned[]): void {
  const left = planned.flatMap(({ document, left }) =>
    left.map(
      (problem) => `${document.uri.fsPath}:${problem.start.line + 1} was left alone: ${whyLeft(problem)}.`,
    ),
  );
  const skipped = files.flatMap(({ uri, skipped }) =>
    skipped ? `${uri.fsPath} was not linted: ${skipped}` : [],
  );
  const unformatted = planned.flatMap(({ document, formatError }) =>
    formatError ? `${document.uri.fsPath} was not formatted: ${formatError}` : [],
  );
  const warnings = [...left, ...skipped, ...unformatted];
  for (const line of warnings) output.warn(line);
  const count = files.flatMap(callsIn).length - left.length;
  const parts = [
    count || left.length ? `Protected ${plural(count, "LLM call")}.` : "Found no unprotected LLM call.",
    left.length && `Left ${left.length} alone.`,
    skipped.length && `Could not lint ${plural(skipped.length, "file")}.`,
    unformatted.length && `Prettier failed on ${plural(unformatted.length, "file")}.`,
  ];
  void vscode.window
    .showInformationMessage(parts.filter(Boolean).join(" "), ...(warnings.length ? ["Show why"] : []))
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
  const policies = await choosePolicies(files, documents);
  const planned =
    policies && (await withCancellableProgress(TITLE, (job) => plan(worker, documents, policies, job)));
  if (!planned) return;

  const newFiles = await formatted(worker, policies);
  const changed = planned.filter(({ edits }) => edits.length);
  if (changed.some(({ document, version }) => document.version !== version))
    throw new Error("A file changed while the edits were being made. Run the command again.");
  if (changed.length && !(await preview(changed, newFiles))) return;
  reportResult(output, files, planned);
  for (const { file } of newFiles.filter((policy) => fs.existsSync(policy.file)))
    void offerRuntime(context, await vscode.workspace.openTextDocument(file));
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
