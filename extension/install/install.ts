// The prompt and the command that add the runtime to a package.
import path from "node:path";
import * as vscode from "vscode";
import { importsRuntime } from "../../eslint-plugin/standalone/index.js";
import { isTrustedTo } from "../practice/trust.js";
import { addRuntime } from "./add-runtime.js";
import { listedMessage, type Message, offerText, outsideMessage, resultMessage } from "./messages.js";
import { findRuntime } from "./presence.js";
import { type Target, targetOf } from "./target.js";
import { runAsTask } from "./task.js";

const ADD = "Add to project";
/** Offers for one package that come closer together than this, as those of Protect All do, make one prompt. */
const OFFER_DELAY_MS = 200;

/** By the package's folder. */
const offerTimers = new Map<string, NodeJS.Timeout>();
/** Installs take turns, because packages may share a lock file and the editor runs one of our tasks at a time. */
let lastInstall: Promise<void> = Promise.resolve();

function targetInWorkspace(file: string): Target {
  const openFolders = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath);
  return targetOf(file, openFolders);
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

async function installInTurn(context: vscode.ExtensionContext, file: string): Promise<void> {
  if (!isTrustedTo("add llm-recourse to it")) return;
  lastInstall = lastInstall.then(() => install(context, file)).then(show, showError);
  await lastInstall;
}

/**
 * Nothing keeps track of open prompts, because one that is hidden never answers. If the same prompt is still
 * there, the editor puts this one in its place.
 */
async function prompt(context: vscode.ExtensionContext, file: string): Promise<void> {
  // An install that is under way may be for this very package.
  await lastInstall;
  const target = targetInWorkspace(file);
  if (target.isListed) return;
  if (target.isOutside) return show(outsideMessage(target));
  const choice = await vscode.window.showInformationMessage(offerText(target), ADD);
  if (choice === ADD) await installInTurn(context, file);
}

/**
 * After an edit: offers to add the runtime, if the document imports it and its package lacks it.
 * It does not wait for the answer.
 */
export async function offerRuntime(
  context: vscode.ExtensionContext,
  document: vscode.TextDocument,
): Promise<void> {
  if (document.uri.scheme !== "file" || !importsRuntime(document.getText())) return;
  const file = document.uri.fsPath;
  try {
    const { root } = targetInWorkspace(file);
    clearTimeout(offerTimers.get(root));
    const timer = setTimeout(() => prompt(context, file).catch(showError), OFFER_DELAY_MS);
    offerTimers.set(root, timer);
  } catch (error) {
    showError(error);
  }
}

export function registerInstallCommand(context: vscode.ExtensionContext): vscode.Disposable {
  return vscode.commands.registerCommand("llmRecourse.installRuntime", async () => {
    const active = vscode.window.activeTextEditor?.document.uri;
    const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
    const uri = active?.scheme === "file" ? active : folder && vscode.Uri.joinPath(folder, "package.json");
    if (uri) await installInTurn(context, uri.fsPath);
    else showError(new Error("Open a project first."));
  });
}
