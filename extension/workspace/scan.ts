import fs from "node:fs/promises";
import * as vscode from "vscode";
import type { Fallback, LintResult } from "../../eslint-plugin/standalone/index.js";
import { plural } from "../../report/index.js";
import { openDocumentAt, requestFor } from "../lint/requests.js";
import { BadSettings, type WorkerClient } from "../lint/worker-client.js";

export interface Scanned extends LintResult {
  uri: vscode.Uri;
  /** What was linted, if it has findings. */
  text?: string;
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

/** As the editor has the file, or else as the disk does. It throws only for settings that cannot be used. */
export async function lintFile(worker: WorkerClient, uri: vscode.Uri, fallback?: Fallback): Promise<Scanned> {
  const open = openDocumentAt(uri);
  try {
    const text = open?.getText() ?? new TextDecoder().decode(await fs.readFile(uri.fsPath));
    const result = await worker.ask("lint", () => ({ ...requestFor(uri, text, open?.languageId), fallback }));
    return { problems: [], ...result, spots: [], uri, text: result?.problems.length ? text : undefined };
  } catch (error) {
    if (error instanceof BadSettings) throw error;
    return { problems: [], spots: [], skipped: (error as Error).message, uri };
  }
}

/** Lints one file at a time, so that a lint for typing can come between. Absent if cancelled. */
export async function scan(
  worker: WorkerClient,
  files: vscode.Uri[],
  { progress, token }: Job,
  fallback?: Fallback,
): Promise<Scanned[] | undefined> {
  const scanned: Scanned[] = [];
  for (const [index, uri] of files.entries()) {
    if (token.isCancellationRequested) return undefined;
    progress.report({
      message: `${index + 1} of ${plural(files.length, "file")}`,
      increment: 100 / files.length,
    });
    scanned.push(await lintFile(worker, uri, fallback));
  }
  return token.isCancellationRequested ? undefined : scanned;
}

/** A sentence that says where the settings have turned a rule off, if they have. */
export function ruleOffInWords(files: Scanned[], rule: string): string | undefined {
  const linted = files.filter(({ skipped }) => !skipped);
  const off = linted.filter(({ rulesOff }) => rulesOff?.includes(rule)).length;
  if (!off) return undefined;
  return `The rule ${rule} is turned off${off < linted.length ? ` for ${plural(off, "file")}` : ""}.`;
}
