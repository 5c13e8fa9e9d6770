import path from "node:path";
import * as vscode from "vscode";
import { SELECTOR } from "../lint/requests.js";
import { type Filter, type Run, siteKey, tallyInWords } from "../../report/index.js";
import type { LogStore } from "../log/store.js";
import type { AttemptsView } from "../panel/attempts-view.js";
import type { Places } from "./places.js";

const SHOW = "llmRecourse.showSite";
const REFRESH_MS = 1000;
/** A line that no longer holds one of these has been changed outside the editor, and gets no lens. */
const PROTECTS = /\b(run|track|stream|protectedFetch|policyMiddleware)\b/;

function lensFor(document: vscode.TextDocument, line: number, runs: Run[]): vscode.CodeLens {
  const site: Filter["site"] = {
    label: `${path.basename(document.uri.fsPath)}:${line + 1}`,
    keys: [...new Set(runs.map(siteKey))],
  };
  return new vscode.CodeLens(document.lineAt(line).range, {
    title: tallyInWords(runs),
    tooltip: "Show these runs in LLM Attempts",
    command: SHOW,
    arguments: [site],
  });
}

/** Puts a count of its runs above each protected call that has run. */
export function registerCodeLens(store: LogStore, places: Places, view: AttemptsView): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  let timer: NodeJS.Timeout | undefined;
  const provider: vscode.CodeLensProvider = {
    onDidChangeCodeLenses: changed.event,
    provideCodeLenses(document) {
      const byLine = new Map<number, Run[]>();
      const { fsPath } = document.uri;
      for (const run of store.shown.runs) {
        const place = places.of(run);
        if (place?.file !== fsPath || place.line >= document.lineCount) continue;
        if (!byLine.has(place.line)) byLine.set(place.line, []);
        byLine.get(place.line)!.push(run);
      }
      return [...byLine]
        .filter(([line]) => PROTECTS.test(document.lineAt(line).text))
        .map(([line, runs]) => lensFor(document, line, runs));
    },
  };
  const refresh = (): void => {
    timer = undefined;
    changed.fire();
  };
  return vscode.Disposable.from(
    changed,
    { dispose: () => clearTimeout(timer) },
    store.onChange(() => (timer ??= setTimeout(refresh, REFRESH_MS))),
    vscode.languages.registerCodeLensProvider(SELECTOR, provider),
    vscode.commands.registerCommand(SHOW, (site: Filter["site"]) => view.show({ site })),
  );
}
