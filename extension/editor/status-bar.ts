import * as vscode from "vscode";
import type { LogStore } from "../log/store.js";
import { breakerName, plural } from "../../report/index.js";
import { VIEW_ID } from "../panel/attempts-view.js";

/** A process that ends, or stops calling, never logs its breaker closing. */
const STALE_AFTER_MS = 60_000;
const MAX_NAMES = 10;

/** Shows while a breaker in the live log is open. */
export function showOpenBreakers(store: LogStore): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("breakers", vscode.StatusBarAlignment.Left);
  item.name = "LLM breakers";
  item.command = `${VIEW_ID}.focus`;
  item.backgroundColor = new vscode.ThemeColor("statusBarItem.warningBackground");
  let timer: NodeJS.Timeout | undefined;

  const update = (): void => {
    clearTimeout(timer);
    const open = [...store.live.breakers.values()].filter(
      ({ state, time, openForMs = 0 }) =>
        state !== "closed" && Date.now() < time + openForMs + STALE_AFTER_MS,
    );
    if (!open.length) return item.hide();
    item.text = `$(debug-disconnect) ${plural(open.length, "LLM breaker")} open`;
    // A string, since Markdown would bring the log's text to life.
    item.tooltip = open.slice(0, MAX_NAMES).map(breakerName).join("\n");
    item.show();
    timer = setTimeout(update, STALE_AFTER_MS / 12);
  };
  return vscode.Disposable.from(item, store.onChange(update), { dispose: () => clearTimeout(timer) });
}
