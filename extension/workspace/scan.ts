import fs from "node:fs/promises";
import * as vscode from "vscode";
import type { LintResult } from "../../eslint-plugin/standalone/index.js";
import type { Diagnostics } from "../lint/diagnostics.js";
import { requestFor } from "../lint/requests.js";
import type { WorkerClient } from "../lint/worker-client.js";
import { plural } from "../../report/index.js";

export interface Scanned extends LintResult {
  uri: vscode.Uri;
}

export interface Job {
  progress: vscode.Progress<{ message?: string; increment?: number }>;
  token: vscode.CancellationToken;
}

export function withCancellableProgress<T>(title: string, work: (job: Job) => Promise<T>): Thenable<T> {
  return vscode.window.withProgress(
    { title, location: vscode.ProgressLocation.Notification, cancellable: true },
    (progress, token) => work({ progress, token }),
  );
}

/** The source files of all folders, less those that ignore files or the editor's exclude settings leave out. */
export async function workspaceFiles(worker: WorkerClient): Promise<vscode.Uri[]> {
  const files = new Set<string>();
  for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
    const excluded = ["files", "search"].flatMap((section) =>
      Object.entries(vscode.workspace.getConfiguration(section, uri).get("exclude", {})),
    );
    const exclude = excluded.filter(([, isOn]) => isOn === true).map(([glob]) => glob);
    for (const file of (await worker.ask("sourceFiles", () => ({ folder: uri.fsPath, exclude }))) ?? [])
      files.add(file);
  }
  return [...files].map((file) => vscode.Uri.file(file));
}

async function lintFile(worker: WorkerClient, uri: vscode.Uri): Promise<LintResult | undefined> {
  const open = vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
  const text = open?.getText() ?? new TextDecoder().decode(await fs.readFile(uri.fsPath));
  return worker.ask("lint", () => requestFor(uri, text, open?.languageId));
}

/** Lints one file at a time, so that a lint for typing can come between. Absent if cancelled. */
export async function scan(
  worker: WorkerClient,
  files: vscode.Uri[],
  { progress, token }: Job,
): Promise<Scanned[] | undefined> {
  const scanned: Scanned[] = [];
  for (const [index, uri] of files.entries()) {
    if (token.isCancellationRequested) return undefined;
    progress.report({
      message: `${index + 1} of ${plural(files.length, "file")}`,
      increment: 100 / files.length,
    });
    const result = await lintFile(worker, uri).catch((error: Error) => ({
      problems: [],
      spots: [],
      skipped: error.message,
    }));
    if (result?.problems.length || result?.skipped) scanned.push({ ...result, uri });
  }
  return token.isCancellationRequested ? undefined : scanned;
}

export function registerScanCommand(diagnostics: Diagnostics): vscode.Disposable {
  const { worker, output } = diagnostics;
  return vscode.commands.registerCommand("llmRecourse.scanWorkspace", async () => {
    const scanned = await withCancellableProgress("Scanning for fragile LLM calls", async (job) =>
      scan(worker, await workspaceFiles(worker), job),
    );
    if (!scanned) return;
    diagnostics.showScan(scanned);
    const skipped = scanned.filter((file) => file.skipped);
    for (const file of skipped) output.warn(`${file.uri.fsPath} was not linted: ${file.skipped}`);
    const findings = scanned.flatMap(({ problems }) => problems).length;
    const found = findings
      ? `Found ${plural(findings, "problem")} in ${plural(scanned.length - skipped.length, "file")}.`
      : "Found no fragile LLM calls or retries.";
    void vscode.window.showInformationMessage(
      skipped.length
        ? `${found} ${plural(skipped.length, "file")} could not be linted: see the LLM Recourse output.`
        : found,
    );
    if (findings) await vscode.commands.executeCommand("workbench.actions.view.problems");
  });
}
