import * as vscode from "vscode";
import { breakerName, plural } from "../../report/index.js";
import type { LogStore } from "../log/store.js";
import { VIEW_ID } from "../panel/attempts-view.js";

const MAX_NAMES = 10;

/** Shows while a running process has a breaker open. */
export function showOpenBreakers(store: LogStore): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("breakers", vscode.StatusBarAlignment.Left);
  item.name = "LLM breakers";
  item.command = `${VIEW_ID}.focus`;
  item.backgroundColor = new vscode.ThemeColor("statusBarItem.warningBackground");

  const update = (): void => {
    const open = store.liveBreakers.filter(({ state }) => state !== "closed");
    if (!open.length) return item.hide();
    item.text = `$(debug-disconnect) ${plural(open.length, "LLM breaker")} open`;
    const more = open.length > MAX_NAMES ? [`and ${open.length - MAX_NAMES} more`] : [];
    // A string, since Markdown would bring the log's text to life.
    item.tooltip = [...open.slice(0, MAX_NAMES).map(breakerName), ...more].join("\n");
    item.show();
  };
  return vscode.Disposable.from(item, store.onChange(update));
}
