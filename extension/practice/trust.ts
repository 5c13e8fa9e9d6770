import * as vscode from "vscode";

/** Says so, if the workspace is not trusted. `action` completes "Trust this workspace to ...". */
export function isTrustedTo(action: string): boolean {
  if (!vscode.workspace.isTrusted)
    void vscode.window.showWarningMessage(
      `Nothing is run or installed in Restricted Mode. Trust this workspace to ${action}.`,
    );
  return vscode.workspace.isTrusted;
}
