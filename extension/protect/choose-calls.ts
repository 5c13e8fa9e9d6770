import path from "node:path";
import * as vscode from "vscode";
import { isFixable, LINE_END, type Problem } from "../../eslint-plugin/standalone/index.js";
import type { WorkerClient } from "../lint/worker-client.js";
import { type Choices, planAround, type Target } from "./plan.js";

// The editor's own refactor preview ticks single edits, so a call could go in without its import, or an import
// without the policy's file. Here a tick stands for a whole call, and all that it needs goes with it.

const SCHEME = "llm-recourse-preview";
const PREVIEW: vscode.QuickInputButton = {
  iconPath: new vscode.ThemeIcon("diff"),
  tooltip: "Preview the edits",
};

interface Item extends vscode.QuickPickItem {
  target: Target;
  call: Problem;
}

function itemsOf(target: Target): Item[] {
  const lines = target.request.text.split(LINE_END);
  return target.calls.filter(isFixable).map((call) => ({
    label: `${vscode.workspace.asRelativePath(target.uri)}:${call.start.line + 1}`,
    description: call.offers[0]!.title,
    // A `$(` in the code would be drawn as an icon.
    detail: lines[call.start.line]!.trim().slice(0, 200).replaceAll("$(", "\\$("),
    buttons: [PREVIEW],
    target,
    call,
  }));
}

async function closePreviews(): Promise<void> {
  const { tabGroups } = vscode.window;
  const isPreview = ({ input }: vscode.Tab): boolean =>
    input instanceof vscode.TabInputTextDiff && input.modified.scheme === SCHEME;
  await tabGroups.close(tabGroups.all.flatMap(({ tabs }) => tabs).filter(isPreview));
}

/** Lists the calls that have an automatic edit, all ticked, and gives those that were unticked. Absent if cancelled. */
export async function chooseCalls(
  worker: WorkerClient,
  targets: Target[],
  choices: Choices,
): Promise<Set<Problem> | undefined> {
  const items = targets.flatMap(itemsOf);
  if (!items.length) return new Set();
  const pick = vscode.window.createQuickPick<Item>();
  Object.assign(pick, {
    title: "Protect these LLM calls",
    placeholder: "Untick a call to leave it, or preview it with its row's button",
    canSelectMany: true,
    ignoreFocusOut: true,
    items,
  });
  pick.selectedItems = items;
  const unticked = (): Set<Problem> => {
    const ticked = new Set(pick.selectedItems);
    return new Set(items.filter((item) => !ticked.has(item)).map(({ call }) => call));
  };

  const previews = new Map<string, string>();
  const closed = new AbortController();
  /** Shows the file in which the call's edit is made, which may be its client's. */
  async function preview({ target, call }: Item): Promise<void> {
    pick.busy = true;
    const chosen = { ...choices, unticked: unticked() };
    const plan = await planAround(worker, targets, { target, call }, chosen, { signal: closed.signal });
    if (!plan) return;
    pick.busy = false;
    const isChanged = (name: string | undefined): boolean => plan.changes.some(({ file }) => file === name);
    const file = [call.offers[0]!.elsewhere?.[0]!.file].find(isChanged) ?? target.request.file;
    const uri = file === target.request.file ? target.uri : vscode.Uri.file(file);
    const after = uri.with({ scheme: SCHEME, query: `${Date.now()}` });
    previews.set(
      after.query,
      plan.changes.find((change) => change.file === file)?.text ?? target.request.text,
    );
    const title = `${path.basename(file)}, protected`;
    await vscode.commands.executeCommand("vscode.diff", uri, after, title, { preserveFocus: true });
  }

  const provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: ({ query }) => previews.get(query),
  });
  try {
    return await new Promise((resolve, reject) => {
      pick.onDidTriggerItemButton(({ item }) => preview(item).catch(reject));
      pick.onDidAccept(() => resolve(unticked()));
      pick.onDidHide(() => resolve(undefined));
      pick.show();
    });
  } finally {
    closed.abort();
    pick.dispose();
    await closePreviews();
    provider.dispose();
  }
}
