import * as vscode from "vscode";
import type { Site } from "../../runtime/log/records.js";
import { Sites } from "../log/sites.js";

export function workspaceSites(): Sites {
  return new Sites(vscode.workspace.workspaceFolders?.map(({ uri }) => uri.fsPath) ?? []);
}

/** Opens a run's source line. A path from a log is only ever opened as a text file, never as a link. */
export async function revealSite(logged: Site | undefined): Promise<void> {
  const site = logged && workspaceSites().resolve(logged);
  if (!site) {
    // The path is left out: a notification would turn Markdown links in it into real ones.
    void vscode.window.showInformationMessage(
      "This run's source file was not found in the workspace. For bundled code, run Node with --enable-source-maps.",
    );
    return;
  }
  const position = new vscode.Position(site.line - 1, site.column - 1);
  const document = await vscode.workspace.openTextDocument(vscode.Uri.file(site.file));
  await vscode.window.showTextDocument(document, { selection: new vscode.Range(position, position) });
}
