import path from "node:path";
import * as vscode from "vscode";
import type { Problem, SharedPolicy } from "../../eslint-plugin/standalone/index.js";
import { offerRuntime } from "../install/install.js";
import { rangeOfEdit } from "../lint/apply.js";
import type { Diagnostics } from "../lint/diagnostics.js";
import { isLintable } from "../lint/requests.js";
import type { WorkerClient } from "../lint/worker-client.js";
import type { DiskChanges } from "../workspace/disk-changes.js";
import { workspaceFiles } from "../workspace/files.js";
import { type Job, lintFile, scan, type Scanned, withCancellableProgress } from "../workspace/scan.js";
import { chooseCalls } from "./choose-calls.js";
import { bareCallsIn, planFor, type Planned, type Target } from "./plan.js";
import { choosePolicies, formatted } from "./policies.js";
import { reportResult } from "./result.js";
import { saveOnUndo } from "./undo.js";

const TITLE = "Protecting LLM calls";

async function targetOf(worker: WorkerClient, file: Scanned): Promise<Target> {
  const document = await vscode.workspace.openTextDocument(file.uri);
  const text = document.getText();
  return { document, text, calls: bareCallsIn(text === file.text ? file : await lintFile(worker, file.uri)) };
}

/** Absent if cancelled. */
async function planAll(
  worker: WorkerClient,
  targets: Target[],
  policies: SharedPolicy[],
  unticked: ReadonlySet<Problem>,
  { progress, token }: Job,
): Promise<Planned[] | undefined> {
  const planned: Planned[] = [];
  for (const target of targets) {
    progress.report({ message: path.basename(target.document.uri.fsPath), increment: 100 / targets.length });
    planned.push(await planFor(worker, target, policies, unticked));
    if (token.isCancellationRequested) return undefined;
  }
  return planned;
}

/** The new files and the edits are one change, which one Undo takes back. */
async function applyTogether(changed: Planned[], newFiles: SharedPolicy[]): Promise<void> {
  const edit = new vscode.WorkspaceEdit();
  for (const { file, text } of newFiles)
    edit.createFile(vscode.Uri.file(file), { contents: Buffer.from(text) });
  for (const { document: planned, text, edits } of changed) {
    // The editor lets go of a document that has no tab after a while.
    const document = await vscode.workspace.openTextDocument(planned.uri);
    if (document.getText() !== text)
      throw new Error("A file changed while the edits were being made. Run the command again.");
    for (const part of edits) edit.replace(document.uri, rangeOfEdit(document, part), part.text);
  }
  if (!(await vscode.workspace.applyEdit(edit, { isRefactoring: true })))
    throw new Error("The editor refused the edits. Check that the files can be written to.");
}

async function activeFile(): Promise<vscode.Uri[]> {
  const document = vscode.window.activeTextEditor?.document;
  if (!document || !isLintable(document)) throw new Error("Open a JavaScript or TypeScript file first.");
  return [document.uri];
}

export function registerProtectCommands(
  context: vscode.ExtensionContext,
  diagnostics: Diagnostics,
  disk: DiskChanges,
): vscode.Disposable {
  const { worker } = diagnostics;

  async function protectAll(listFiles: () => Promise<vscode.Uri[]>): Promise<void> {
    const files = await withCancellableProgress(TITLE, async (job) => scan(worker, await listFiles(), job));
    if (!files) return;
    const targets = await Promise.all(
      files.filter((file) => bareCallsIn(file).length).map((file) => targetOf(worker, file)),
    );
    const policies = await choosePolicies(
      files,
      targets.map(({ document }) => document),
    );
    const unticked = policies && (await chooseCalls(worker, targets, policies));
    if (!unticked) return;
    const planned = await withCancellableProgress(TITLE, (job) =>
      planAll(worker, targets, policies, unticked, job),
    );
    if (!planned) return;

    const changed = planned.filter(({ edits }) => edits.length);
    const isImported = ({ file, users }: SharedPolicy): boolean =>
      changed.some(
        ({ document, edits }) =>
          users.includes(document.uri.fsPath) &&
          edits.some(({ text }) => text.includes(path.parse(file).name)),
      );
    const newFiles = await formatted(worker, policies.filter(isImported));
    if (changed.length) await applyTogether(changed, newFiles);
    if (newFiles.length) context.subscriptions.push(saveOnUndo(disk, newFiles, changed));
    await reportResult(diagnostics, files, planned, unticked);
    const uris = [
      ...newFiles.map(({ file }) => vscode.Uri.file(file)),
      ...changed.map(({ document }) => document.uri),
    ];
    for (const uri of uris) void offerRuntime(context, await vscode.workspace.openTextDocument(uri));
  }

  return vscode.Disposable.from(
    vscode.commands.registerCommand("llmRecourse.protectFile", () => protectAll(activeFile)),
    vscode.commands.registerCommand("llmRecourse.protectWorkspace", () =>
      protectAll(() => workspaceFiles(worker)),
    ),
  );
}
