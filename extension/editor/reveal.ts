import * as vscode from "vscode";
import { findFile } from "../calls/find-file.js";
import { workspaceRoots } from "../workspace/files.js";
import type { Calls } from "./calls.js";

function inform(message: string): false {
  void vscode.window.showInformationMessage(message);
  return false;
}

/**
 * Puts the cursor on a call, and says whether it could. A path from a log is only ever opened as a text file, and
 * is left out of the messages, where a Markdown link in it would become a real one.
 */
export async function revealCall(calls: Calls, id: string): Promise<boolean> {
  await calls.update();
  const { place, logged } = calls.index.withId(id) ?? {};
  if (place) {
    const position = new vscode.Position(place.line, place.character);
    await vscode.window.showTextDocument(vscode.Uri.file(place.file), {
      selection: new vscode.Range(position, position),
    });
    return true;
  }
  const notFound = "This run's source file was not found in the workspace.";
  if (!logged?.isHere) return inform(`${notFound} For bundled code, run Node with --enable-source-maps.`);
  return vscode.window.showTextDocument(vscode.Uri.file(logged.file)).then(
    () =>
      inform(
        `This run's call was on line ${logged.line} when it ran, and cannot be found for sure in the file as it is now.`,
      ),
    () => inform(notFound),
  );
}

/** Like `revealCall`, but a call through a protected client is shown at its own line, and not at the client's. */
export async function revealCaller(calls: Calls, id: string): Promise<boolean> {
  const { caller } = calls.index.withId(id) ?? {};
  const found = caller && findFile(caller.file, workspaceRoots());
  if (!found || found.by === "name") return revealCall(calls, id);
  const position = new vscode.Position(caller.line - 1, 0);
  await vscode.window.showTextDocument(vscode.Uri.file(found.file), {
    selection: new vscode.Range(position, position),
  });
  return true;
}
