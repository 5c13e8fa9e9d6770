import * as vscode from "vscode";
import { partOf } from "../../report/index.js";

/**
 * The editor shows three new toasts in 800 ms and hides any more. Those of quick phases would so hide a command's
 * result, and the prompt after it.
 */
const DELAY_MS = 900;
const REPORT_MS = 100;

export interface Job {
  signal: AbortSignal;
  say(message: string): void;
  count(done: number, files: number): void;
}

/** Shows the progress of `work` if it takes long. */
export async function withProgress<T>(
  { title, cancellable }: { title: string; cancellable: boolean },
  work: (job: Job) => Promise<T>,
): Promise<T> {
  const cancel = new AbortController();
  const now = { message: "", percent: 0 };
  const result = work({
    signal: cancel.signal,
    say: (message) => void (now.message = message),
    count: (done, files) =>
      void Object.assign(now, { message: partOf(done, files, "file"), percent: (100 * done) / files }),
  });

  async function follow(
    progress: vscode.Progress<{ message?: string; increment?: number }>,
    token: vscode.CancellationToken,
  ): Promise<void> {
    token.onCancellationRequested(() => cancel.abort());
    let shownPercent = 0;
    const reports = setInterval(() => {
      progress.report({ message: now.message, increment: now.percent - shownPercent || undefined });
      shownPercent = now.percent;
    }, REPORT_MS);
    await Promise.allSettled([result]);
    clearInterval(reports);
  }

  const options = { title, cancellable, location: vscode.ProgressLocation.Notification };
  const delay = setTimeout(() => void vscode.window.withProgress(options, follow), DELAY_MS);
  return result.finally(() => clearTimeout(delay));
}
