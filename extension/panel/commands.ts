import * as vscode from "vscode";
import { toCsv, toJsonLines } from "../../report/index.js";
import type { LogStore } from "../log/store.js";
import type { AttemptsView } from "./attempts-view.js";

/** The time of the last "Clear Attempts", kept so that cleared runs stay away after a restart. */
export const CLEARED_AT = "clearedAt";

export function registerPanelCommands(
  context: vscode.ExtensionContext,
  store: LogStore,
  view: AttemptsView,
): vscode.Disposable {
  const inFolder = (name: string): vscode.Uri | undefined => {
    const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
    return folder && vscode.Uri.joinPath(folder, name);
  };

  async function exportAs(extension: string, write: () => string): Promise<void> {
    const file = await vscode.window.showSaveDialog({
      title: "Export the runs that match the filter",
      defaultUri: inFolder(`llm-attempts.${extension}`),
    });
    if (file) await vscode.workspace.fs.writeFile(file, Buffer.from(write()));
  }

  return vscode.Disposable.from(
    vscode.commands.registerCommand("llmRecourse.clearAttempts", () => {
      const now = Date.now();
      store.clear(now);
      return context.workspaceState.update(CLEARED_AT, now);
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
    vscode.commands.registerCommand("llmRecourse.exportJsonl", () =>
      exportAs("jsonl", () => toJsonLines(view.matchingRuns(), store.shown.breakers.values())),
    ),
    vscode.commands.registerCommand("llmRecourse.exportCsv", () =>
      exportAs("csv", () => toCsv(view.matchingRuns())),
    ),
  );
}
