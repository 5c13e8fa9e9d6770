import * as vscode from "vscode";
import type { WorkerClient } from "../lint/worker-client.js";

export function workspaceRoots(): string[] {
  return vscode.workspace.workspaceFolders?.map(({ uri }) => uri.fsPath) ?? [];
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
