import type * as vscode from "vscode";
import type { BatchResult, Fallback, FileToLint } from "../../eslint-plugin/standalone/index.js";
import { plural } from "../../report/index.js";
import { lintInBatches } from "../lint/batches.js";
import { openDocumentAt, requestFor, requestOf } from "../lint/requests.js";
import type { WorkerClient } from "../lint/worker-client.js";
import type { Job } from "./progress.js";

export interface Scanned extends BatchResult {
  uri: vscode.Uri;
  request: FileToLint;
}

/** Each file as the editor has it, or else as the disk does. */
export function lintFiles(
  worker: WorkerClient,
  uris: vscode.Uri[],
  fallback?: Fallback,
): AsyncGenerator<Scanned[]> {
  return lintInBatches(worker, uris, (uri) => {
    const open = openDocumentAt(uri);
    const request = open ? requestOf(open) : { ...requestFor(uri, ""), text: undefined };
    return { uri, request: { ...request, fallback } };
  });
}

/** Absent if cancelled. It throws for settings that cannot be used. */
export async function scan(
  worker: WorkerClient,
  files: vscode.Uri[],
  { count, signal }: Job,
  fallback?: Fallback,
): Promise<Scanned[] | undefined> {
  const scanned: Scanned[] = [];
  for await (const batch of lintFiles(worker, files, fallback)) {
    if (signal.aborted) break;
    const unusable = batch.find(({ hasBadSettings }) => hasBadSettings);
    if (unusable) throw new Error(unusable.skipped);
    scanned.push(...batch);
    count(scanned.length, files.length);
  }
  return signal.aborted ? undefined : scanned;
}

/** A sentence that says where the settings have turned a rule off, if they have. */
export function ruleOffInWords(files: Scanned[], rule: string): string | undefined {
  const linted = files.filter(({ skipped }) => !skipped);
  const off = linted.filter(({ rulesOff }) => rulesOff?.includes(rule)).length;
  if (!off) return undefined;
  return `The rule ${rule} is turned off${off < linted.length ? ` for ${plural(off, "file")}` : ""}.`;
}
