import path from "node:path";
import * as vscode from "vscode";

const VARIABLE = "RECOURSE_LOG_DIR";

/** In VS Code's own storage for this workspace, where git never looks. */
export function logFolderOf(context: vscode.ExtensionContext): string {
  return path.join((context.storageUri ?? context.globalStorageUri).fsPath, "attempts");
}

export function isCapturing(): boolean {
  return vscode.workspace.getConfiguration("llmRecourse").get("captureAttempts", true);
}

/** Points terminals and debug runs at the log folder. */
export function captureAttempts(context: vscode.ExtensionContext): vscode.Disposable {
  const folder = logFolderOf(context);
  const terminals = context.environmentVariableCollection;
  const update = (): void =>
    isCapturing() ? terminals.replace(VARIABLE, folder) : terminals.delete(VARIABLE);
  terminals.description = "Sends LLM attempts to the LLM Attempts panel";
  update();
  return vscode.Disposable.from(
    vscode.workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration("llmRecourse.captureAttempts") && update(),
    ),
    vscode.debug.registerDebugConfigurationProvider("*", {
      resolveDebugConfigurationWithSubstitutedVariables(_folder, config) {
        const launchesNode = config.request === "launch" && /node|bun/.test(config.type);
        return launchesNode && isCapturing()
          ? { ...config, env: { [VARIABLE]: folder, ...config.env } }
          : config;
      },
    }),
  );
}
