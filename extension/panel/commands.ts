import * as vscode from "vscode";
import { type Cleared, toCsv, toJsonLines } from "../../report/index.js";
import type { VerdictLens } from "../editor/verdict-lens.js";
import type { LogStore } from "../log/store.js";
import type { AttemptsView } from "./attempts-view.js";
import { warn } from "./warn.js";

// What has been cleared is stored, so that it stays away after a restart.
const CLEARED_AT = "clearedAt";
const CLEARED_RUNS = "clearedRuns";

export function clearedIn(state: vscode.Memento): Cleared {
  return { before: state.get(CLEARED_AT, 0), runIds: state.get(CLEARED_RUNS, []) };
}

export function registerPanelCommands(
  context: vscode.ExtensionContext,
  store: LogStore,
  view: AttemptsView,
  verdicts: VerdictLens,
): vscode.Disposable {
  const inFolder = (name: string): vscode.Uri | undefined => {
    const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
    return folder && vscode.Uri.joinPath(folder, name);
  };

  async function exportAs(extension: string, format: typeof toJsonLines): Promise<void> {
    const { runs, breakers } = await view.shown();
    if (!runs.length) return void vscode.window.showInformationMessage("There are no runs to export.");
    // Before the dialog opens, while the panel still shows what the user has seen.
    const text = format(runs, breakers);
    const file = await vscode.window.showSaveDialog({
      title: "Export the runs that are shown",
      defaultUri: inFolder(`llm-attempts.${extension}`),
    });
    if (file) await vscode.workspace.fs.writeFile(file, Buffer.from(text));
  }

  return vscode.Disposable.from(
    vscode.commands.registerCommand("llmRecourse.clearAttempts", async () => {
      await view.clear();
      verdicts.clear();
      await context.workspaceState.update(CLEARED_AT, store.cleared.before);
      await context.workspaceState.update(CLEARED_RUNS, store.cleared.runIds);
    }),
    vscode.commands.registerCommand("llmRecourse.openLog", async (given: unknown) => {
      const [file] =
        given instanceof vscode.Uri
          ? [given]
          : ((await vscode.window.showOpenDialog({ title: "Open an attempt log" })) ?? []);
      if (!file) return;
      try {
        await vscode.window.withProgress(
          { location: vscode.ProgressLocation.Window, title: "Reading the log" },
          () => view.showFile(file.fsPath),
        );
      } catch (error) {
        warn((error as Error).message);
      }
    }),
    vscode.commands.registerCommand("llmRecourse.exportJsonl", () => exportAs("jsonl", toJsonLines)),
    vscode.commands.registerCommand("llmRecourse.exportCsv", () => exportAs("csv", toCsv)),
  );
}
