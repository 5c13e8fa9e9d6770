import * as vscode from "vscode";
import type { Position } from "../../eslint-plugin/standalone/index.js";
import { findFile } from "../calls/find-file.js";
import { workspaceRoots } from "../workspace/files.js";
import type { Calls } from "./calls.js";

function inform(message: string): false {
  void vscode.window.showInformationMessage(message);
  return false;
}

export async function goTo(file: string, { line, character }: Position): Promise<true> {
  await vscode.window.showTextDocument(vscode.Uri.file(file), {
    selection: new vscode.Range(line, character, line, character),
  });
  return true;
}

/**
 * Puts the cursor on a call, and says whether it could. A path from a log is only ever opened as a text file, and
 * is left out of the messages, where a Markdown link in it would become a real one.
 */
async function revealCall(calls: Calls, id: string): Promise<boolean> {
  const { place, logged } = calls.index.withId(id) ?? {};
  if (place) return goTo(place.file, place);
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
  await calls.update();
  const { caller, callerPlace } = calls.index.withId(id) ?? {};
  if (callerPlace) return goTo(callerPlace.file, callerPlace);
  const found = caller && findFile(caller.file, workspaceRoots());
  if (!found || found.by === "name") return revealCall(calls, id);
  return goTo(found.file, { line: caller.line - 1, character: 0 });
}
