// The prompt and the command that add the runtime to a package.
import path from "node:path";
import * as vscode from "vscode";
import { importsRuntime } from "../../eslint-plugin/standalone/index.js";
import type { WorkerClient } from "../lint/worker-client.js";
import { isTrustedTo } from "../practice/trust.js";
import { workspaceFiles, workspaceRoots } from "../workspace/files.js";
import { addRuntime } from "./add-runtime.js";
import { listedMessage, type Message, offerText, outsideMessage, resultMessage } from "./messages.js";
import { findRuntime } from "./presence.js";
import { packagesOf, type Target, targetOf } from "./target.js";
import { runAsTask } from "./task.js";

const ADD = "Add to project";
const ACTION = "add llm-recourse to it";

/** Installs take turns, because packages may share a lock file and the editor runs one of our tasks at a time. */
let lastInstall: Promise<void> = Promise.resolve();

function targetInWorkspace(file: string): Target {
  return targetOf(file, workspaceRoots());
}

function show({ severity, text }: Message): void {
  if (severity === "error") void vscode.window.showErrorMessage(text);
  else if (severity === "warning") void vscode.window.showWarningMessage(text);
  else void vscode.window.showInformationMessage(text);
}

function showError(error: unknown): void {
  show({ severity: "error", text: `LLM Recourse: ${(error as Error).message}` });
}

/** The editor saves every file as a task starts, which would clash with a change made on disk just before. */
async function saveManifest({ root }: Target): Promise<void> {
  const file = path.join(root, "package.json");
  await vscode.workspace.textDocuments.find(({ uri, isDirty }) => isDirty && uri.fsPath === file)?.save();
}

async function install(context: vscode.ExtensionContext, file: string): Promise<Message> {
  await saveManifest(targetInWorkspace(file));
  // Only now, since a prompt may have waited for long, and an earlier install may have done the work.
  const target = targetInWorkspace(file);
  if (target.isListed) return listedMessage(target, await findRuntime(target));
  if (target.isOutside) return outsideMessage(target);
  const tarball = context.asAbsolutePath(`dist/llm-recourse-${context.extension.packageJSON.version}.tgz`);
  return resultMessage(target, await addRuntime(target, tarball, runAsTask));
}

async function installInTurn(context: vscode.ExtensionContext, files: string[]): Promise<void> {
  for (const file of files)
    lastInstall = lastInstall.then(() => install(context, file)).then(show, showError);
  await lastInstall;
}

/**
 * Nothing keeps track of open prompts, because one that is hidden never answers. If the same prompt is still
 * there, the editor puts this one in its place.
 */
async function prompt(context: vscode.ExtensionContext, files: string[]): Promise<void> {
  // An install that is under way may be for one of these very packages.
  await lastInstall;
  const lacking = new Map<string, Target>();
  for (const file of packagesOf(files, workspaceRoots()).values()) {
    try {
      const target = targetInWorkspace(file);
      if (target.isListed) continue;
      if (target.isOutside) show(outsideMessage(target));
      else lacking.set(file, target);
    } catch (error) {
      showError(error);
    }
  }
  if (!lacking.size) return;
  const choice = await vscode.window.showInformationMessage(offerText([...lacking.values()]), ADD);
  if (choice === ADD && isTrustedTo(ACTION)) await installInTurn(context, [...lacking.keys()]);
}

/**
 * After an edit: offers, in one prompt, to add the runtime to each package that imports it and lacks it.
 * It does not wait for the answer.
 */
export function offerRuntime(
  context: vscode.ExtensionContext,
  edited: { uri: vscode.Uri; text: string }[],
): void {
  const importing = edited.filter(({ uri, text }) => uri.scheme === "file" && importsRuntime(text));
  const files = importing.map(({ uri }) => uri.fsPath);
  prompt(context, files).catch(showError);
}

/** A file of the package that the user means. Absent if cancelled. */
async function choosePackage(worker: WorkerClient): Promise<string | undefined> {
  const active = vscode.window.activeTextEditor?.document.uri;
  if (active?.scheme === "file") return active.fsPath;
  const roots = workspaceRoots();
  if (!roots.length) throw new Error("Open a project first.");
  const sources = (await workspaceFiles(worker)).map(({ fsPath }) => fsPath);
  const files = sources.length ? sources : roots.map((root) => path.join(root, "package.json"));
  const packages = packagesOf(files, roots);
  const labels = [...packages.keys()].sort();
  const title = "Which package gets llm-recourse?";
  const label = labels.length > 1 ? await vscode.window.showQuickPick(labels, { title }) : labels[0];
  return label && packages.get(label);
}

export function registerInstallCommand(
  context: vscode.ExtensionContext,
  worker: WorkerClient,
): vscode.Disposable {
  return vscode.commands.registerCommand("llmRecourse.installRuntime", async () => {
    const file = isTrustedTo(ACTION) && (await choosePackage(worker).catch(showError));
    if (file) await installInTurn(context, [file]);
  });
}
