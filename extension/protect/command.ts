import * as vscode from "vscode";
import { type Change, editsBetween, type Protection } from "../../eslint-plugin/standalone/index.js";
import { offerRuntime } from "../install/install.js";
import { rangeOfEdit } from "../lint/apply.js";
import type { Diagnostics } from "../lint/diagnostics.js";
import { isLintable, requestOf } from "../lint/requests.js";
import type { WorkerClient } from "../lint/worker-client.js";
import type { DiskChanges } from "../workspace/disk-changes.js";
import { workspaceFiles } from "../workspace/files.js";
import { lintFile, scan, type Scanned, withCancellableProgress } from "../workspace/scan.js";
import { chooseCalls } from "./choose-calls.js";
import { chooseFallback, reportFallback } from "./fallback.js";
import { bareCallsIn, type Choices, planFor, type Target } from "./plan.js";
import { choosePolicies } from "./policies.js";
import { reportResult } from "./result.js";
import { saveOnUndo } from "./undo.js";

const TITLE = "Protecting LLM calls";

async function targetOf(worker: WorkerClient, file: Scanned): Promise<Target> {
  const document = await vscode.workspace.openTextDocument(file.uri);
  const request = requestOf(document);
  const now = request.text === file.text ? file : await lintFile(worker, file.uri);
  return { document, request, calls: bareCallsIn(now) };
}

/** The new files and the edits are one change, which one Undo takes back. */
async function applyTogether(changes: Change[], uriOf: (file: string) => vscode.Uri): Promise<void> {
  const edit = new vscode.WorkspaceEdit();
  for (const { file, before, text } of changes) {
    if (before === undefined) {
      edit.createFile(uriOf(file), { contents: Buffer.from(text) });
      continue;
    }
    // The editor lets go of a document that has no tab after a while.
    const document = await vscode.workspace.openTextDocument(uriOf(file));
    if (document.getText() !== before)
      throw new Error(
        `${vscode.workspace.asRelativePath(file)} has changed. Save it, and run the command again.`,
      );
    for (const part of editsBetween(before, text))
      edit.replace(document.uri, rangeOfEdit(document, part), part.text);
  }
  if (changes.length && !(await vscode.workspace.applyEdit(edit, { isRefactoring: true })))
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
  const { worker, output } = diagnostics;

  /** Absent if cancelled. */
  async function carryOut(targets: Target[], choices: Choices): Promise<Protection | undefined> {
    const plan = await withCancellableProgress(TITLE, ({ token }) =>
      Promise.race([
        planFor(worker, targets, choices),
        new Promise<undefined>((resolve) => token.onCancellationRequested(() => resolve(undefined))),
      ]),
    );
    if (!plan) return undefined;
    // An untitled document has no file of its own.
    const uriOf = (file: string): vscode.Uri =>
      targets.find(({ request }) => request.file === file)?.document.uri ?? vscode.Uri.file(file);
    await applyTogether(plan.changes, uriOf);
    context.subscriptions.push(saveOnUndo(disk, plan.changes));
    for (const { file } of plan.changes)
      void offerRuntime(context, await vscode.workspace.openTextDocument(uriOf(file)));
    return plan;
  }

  async function protectAll(listFiles: () => Promise<vscode.Uri[]>): Promise<void> {
    const files = await withCancellableProgress(TITLE, async (job) => scan(worker, await listFiles(), job));
    if (!files) return;
    const targets = await Promise.all(
      files.filter((file) => bareCallsIn(file).length).map((file) => targetOf(worker, file)),
    );
    const choices = await choosePolicies(targets);
    const unticked = choices && (await chooseCalls(worker, targets, choices));
    const plan = unticked && (await carryOut(targets, { ...choices, unticked }));
    if (plan) reportResult(output, files, plan);
  }

  async function addFallback(): Promise<void> {
    const fallback = await chooseFallback();
    if (!fallback) return;
    const files = await withCancellableProgress(TITLE, async (job) =>
      scan(worker, await workspaceFiles(worker), job, fallback),
    );
    const targets = files?.filter(({ reach }) => reach?.length).map((file) => targetOf(worker, file));
    const plan = targets && (await carryOut(await Promise.all(targets), { fallback }));
    if (!plan) return;
    const policy = plan.changes.find(({ text }) => text.includes("fallbackModels"));
    if (policy) await vscode.window.showTextDocument(vscode.Uri.file(policy.file));
    reportFallback(output, plan, fallback);
  }

  return vscode.Disposable.from(
    vscode.commands.registerCommand("llmRecourse.addFallback", addFallback),
    vscode.commands.registerCommand("llmRecourse.protectFile", () => protectAll(activeFile)),
    vscode.commands.registerCommand("llmRecourse.protectWorkspace", () =>
      protectAll(() => workspaceFiles(worker)),
    ),
  );
}
