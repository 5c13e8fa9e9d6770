import fs from "node:fs";
import * as vscode from "vscode";
import type { SharedPolicy } from "../../eslint-plugin/standalone/index.js";
import type { DiskChanges } from "../workspace/disk-changes.js";
import type { Planned } from "./plan.js";

/**
 * Undo deletes a new policy file from the disk at once, but takes the imports of it out only in the editor. So
 * the files that it has put back as they were are saved, and none on the disk imports what is not there.
 */
export function saveOnUndo(
  disk: DiskChanges,
  policies: SharedPolicy[],
  changed: Planned[],
): vscode.Disposable {
  return disk.onChange(() => {
    const orphans = policies.filter(({ file }) => !fs.existsSync(file)).flatMap(({ users }) => users);
    for (const document of vscode.workspace.textDocuments) {
      const { fsPath } = document.uri;
      const before = changed.find((file) => file.document.uri.fsPath === fsPath)?.text;
      if (orphans.includes(fsPath) && document.isDirty && document.getText() === before) void document.save();
    }
  });
}
