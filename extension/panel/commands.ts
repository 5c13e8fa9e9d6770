import * as vscode from "vscode";
import type { LogStore } from "../log/store.js";
import type { AttemptsView } from "./attempts-view.js";

/** The time of the last "Clear Attempts", kept so that cleared runs stay away after a restart. */
export const CLEARED_AT = "clearedAt";

export function registerPanelCommands(
  context: vscode.ExtensionContext,
  store: LogStore,
  view: AttemptsView,
): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.commands.registerCommand("llmRecourse.clearAttempts", () => {
      const now = Date.now();
      store.clear(now);
      return context.workspaceState.update(CLEARED_AT, now);
    }),
    vscode.commands.registerCommand("llmRecourse.openLog", async () => {
      const [file] = (await vscode.window.showOpenDialog({ title: "Open an attempt log" })) ?? [];
      if (!file) return;
      await store.open(file.fsPath);
      await view.show({});
    }),
  );
}
