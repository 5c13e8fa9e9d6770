import fs from "node:fs";
import * as vscode from "vscode";
import type { Change } from "../../eslint-plugin/standalone/index.js";
import type { DiskChanges } from "../workspace/disk-changes.js";

/**
 * Undo deletes a new policy file from the disk at once, but takes the imports of it out only in the editor. So
 * the files that it has put back as they were are saved, and none on the disk imports what is not there.
 */
export function saveOnUndo(disk: DiskChanges, changes: Change[]): vscode.Disposable {
  return disk.onChange(() => {
    if (changes.every(({ file, before }) => before !== undefined || fs.existsSync(file))) return;
    for (const document of vscode.workspace.textDocuments) {
      const before = changes.find(({ file }) => file === document.uri.fsPath)?.before;
      if (document.isDirty && document.getText() === before) void document.save();
    }
  });
}
