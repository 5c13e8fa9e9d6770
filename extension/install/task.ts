import * as vscode from "vscode";
import type { Command } from "./add-runtime.js";
import { lineForShell } from "./shell-line.js";

const TASK_TYPE = "llm-recourse";

/**
 * Runs a command as a task, so that it has the user's own shell and its output can be read. The editor takes all
 * tasks of one type for the same task and drops a second one, so wait for each before starting the next.
 */
export async function runAsTask({ line, cwd }: Command): Promise<number | undefined> {
  const execution = new vscode.ShellExecution(lineForShell(line, vscode.env.shell, process.platform), {
    cwd,
  });
  const task = new vscode.Task({ type: TASK_TYPE }, vscode.TaskScope.Workspace, line, TASK_TYPE, execution);
  // In view, because a manager may stop to ask something, as Corepack does before a download.
  task.presentationOptions = { reveal: vscode.TaskRevealKind.Always, focus: false, close: false };

  const isOurs = (event: vscode.TaskEndEvent): boolean => event.execution.task.definition.type === TASK_TYPE;
  const listeners: vscode.Disposable[] = [];
  let exitCode: number | undefined;
  // The task ends after its process, and also if its shell could not start.
  const ended = new Promise<void>((resolve) => {
    listeners.push(
      vscode.tasks.onDidEndTaskProcess((event) => {
        if (isOurs(event)) exitCode = event.exitCode;
      }),
      vscode.tasks.onDidEndTask((event) => {
        if (isOurs(event)) resolve();
      }),
    );
  });
  try {
    await vscode.tasks.executeTask(task);
    await ended;
    return exitCode;
  } finally {
    for (const listener of listeners) listener.dispose();
  }
}
