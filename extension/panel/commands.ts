import * as vscode from "vscode";
import { type Cleared, toCsv, toJsonLines } from "../../report/index.js";
import type { VerdictLens } from "../editor/verdict-lens.js";
import type { LogStore } from "../log/store.js";
import type { AttemptsView } from "./attempts-view.js";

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

  /** `text` is made before the dialog opens, while the panel still shows what the user has seen. */
  async function exportAs(extension: string, text: string): Promise<void> {
    const file = await vscode.window.showSaveDialog({
      title: "Export the runs that are shown",
      defaultUri: inFolder(`llm-attempts.${extension}`),
    });
    if (file) await vscode.workspace.fs.writeFile(file, Buffer.from(text));
  }

  return vscode.Disposable.from(
    vscode.commands.registerCommand("llmRecourse.clearAttempts", async () => {
      view.clear();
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
      await vscode.window.withProgress(
        { location: vscode.ProgressLocation.Window, title: "Reading the log" },
        () => store.open(file.fsPath),
      );
      await view.show({});
    }),
    vscode.commands.registerCommand("llmRecourse.exportJsonl", () => {
      const { runs, breakers } = view.shown();
      return exportAs("jsonl", toJsonLines(runs, breakers));
    }),
    vscode.commands.registerCommand("llmRecourse.exportCsv", () => exportAs("csv", toCsv(view.shown().runs))),
  );
}
