import * as vscode from "vscode";
import type { Protection } from "../../eslint-plugin/standalone/index.js";
import { offerRuntime } from "../install/install.js";
import type { Diagnostics } from "../lint/diagnostics.js";
import { isLintable } from "../lint/requests.js";
import { workspaceFiles } from "../workspace/files.js";
import { withProgress } from "../workspace/progress.js";
import { scan } from "../workspace/scan.js";
import { chooseCalls } from "./choose-calls.js";
import { chooseFallback, reportFallback } from "./fallback.js";
import { type Done, History } from "./history.js";
import { bareCallsIn, type Choices, planFor, type Target, targetOf } from "./plan.js";
import { choosePolicies } from "./policies.js";
import { reportFailure, reportResult } from "./result.js";

const SCANNING = { title: "Looking for LLM calls", cancellable: true };
const PLANNING = { title: "Working out the edits", cancellable: true };

export function registerProtectCommands(
  context: vscode.ExtensionContext,
  { worker, output }: Diagnostics,
): vscode.Disposable {
  const history = new History(worker, output);

  /** `report` is called only if all the edits are made. */
  async function carryOut(
    targets: Target[],
    choices: Choices,
    report: (plan: Protection, done: Done) => unknown,
  ): Promise<void> {
    const plan = await withProgress(PLANNING, ({ say, signal }) =>
      planFor(worker, targets, choices, {
        signal,
        onFile: (file) => say(vscode.workspace.asRelativePath(file)),
      }),
    );
    if (!plan) return;
    const uris = new Map(targets.map(({ request, uri }) => [request.file, uri]));
    const uriOf = (file: string): vscode.Uri => uris.get(file) ?? vscode.Uri.file(file);
    const done = await history.make(plan.changes, uriOf);
    if (done.failure) reportFailure(output, done, done.failure);
    else await report(plan, done);
    offerRuntime(
      context,
      done.steps.map(({ file, text }) => ({ uri: uriOf(file), text })),
    );
  }

  async function protectAll(listFiles: () => Promise<vscode.Uri[]>): Promise<void> {
    const files = await withProgress(SCANNING, async (job) => scan(worker, await listFiles(), job));
    if (!files) return;
    const targets = files.filter((file) => bareCallsIn(file).length).map(targetOf);
    const choices = await choosePolicies(targets);
    const unticked = choices && (await chooseCalls(worker, targets, choices));
    if (!unticked) return;
    await history.inTurn(() =>
      carryOut(targets, { ...choices, unticked }, (plan, done) => reportResult(output, files, plan, done)),
    );
  }

  function protectFile(): unknown {
    const document = vscode.window.activeTextEditor?.document;
    if (document && isLintable(document)) return protectAll(async () => [document.uri]);
    return void vscode.window.showInformationMessage("Open a JavaScript or TypeScript file first.");
  }

  async function addFallback(): Promise<void> {
    const fallback = await chooseFallback();
    if (!fallback) return;
    const files = await withProgress(SCANNING, async (job) =>
      scan(worker, await workspaceFiles(worker), job, fallback),
    );
    if (!files) return;
    const targets = files.filter(({ reach }) => reach?.length).map(targetOf);
    await history.inTurn(() =>
      carryOut(targets, {}, async (plan, done) => {
        reportFallback(output, plan, fallback, done);
        const policy = plan.changes.find(({ text }) => text.includes("fallbackModels"));
        if (policy) await vscode.window.showTextDocument(vscode.Uri.file(policy.file));
      }),
    );
  }

  return vscode.Disposable.from(
    vscode.commands.registerCommand("llmRecourse.addFallback", addFallback),
    vscode.commands.registerCommand("llmRecourse.protectFile", protectFile),
    vscode.commands.registerCommand("llmRecourse.protectWorkspace", () =>
      protectAll(() => workspaceFiles(worker)),
    ),
    vscode.commands.registerCommand("llmRecourse.undoBulkEdit", () => history.undoLast()),
  );
}
