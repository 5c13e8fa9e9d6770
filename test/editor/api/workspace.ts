import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { until } from "../../support/until.js";

export const BARE_CALL = `import OpenAI from "openai";

const openai = new OpenAI({ baseURL: "http://127.0.0.1:9", apiKey: "fake" });

export const ask = (messages) => openai.chat.completions.create({ model: "m", messages });
`;

export function write(name, text, folder = 0) {
  const file = path.join(vscode.workspace.workspaceFolders[folder].uri.fsPath, name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
  return vscode.Uri.file(file);
}

export async function open(name, text, folder = 0) {
  // A preview would be closed by the next file, and its findings would go with it.
  return (await vscode.window.showTextDocument(write(name, text, folder), { preview: false })).document;
}

export function diagnosticsOf({ uri }) {
  return vscode.languages.getDiagnostics(uri).filter(({ source }) => source === "llm-recourse");
}

export async function untilFindings(document, count) {
  await until(`${count} findings in ${document.uri.path}`, () => diagnosticsOf(document).length === count);
  return diagnosticsOf(document);
}

export function actionsAt({ uri }, range, kind = "quickfix") {
  return vscode.commands.executeCommand("vscode.executeCodeActionProvider", uri, range, kind);
}

/** The editor drops a request for actions if another provider registers meanwhile, as it does while it starts. */
export function firstActionAt(document, range) {
  return until("an action", async () => (await actionsAt(document, range))[0]);
}

/** The editor starts to watch the workspace some seconds after it has opened it. */
export async function untilWatching() {
  const watcher = vscode.workspace.createFileSystemWatcher("**/probe.txt");
  let isWatching = false;
  watcher.onDidChange(() => (isWatching = true));
  await until("the watcher", async () => {
    write("probe.txt", String(Date.now()));
    await sleep(300);
    return isWatching;
  });
  watcher.dispose();
}

export function apply({ command }) {
  return vscode.commands.executeCommand(command.command, ...command.arguments);
}

export async function insert(document, line, text) {
  const edit = new vscode.WorkspaceEdit();
  edit.insert(document.uri, new vscode.Position(line, 0), text);
  await vscode.workspace.applyEdit(edit);
}

export async function withSetting(name, value, body) {
  const set = (to) =>
    vscode.workspace.getConfiguration("llmRecourse").update(name, to, vscode.ConfigurationTarget.Global);
  await set(value);
  try {
    await body();
  } finally {
    await set(undefined);
  }
}
