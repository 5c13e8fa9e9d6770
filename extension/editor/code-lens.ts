import path from "node:path";
import * as vscode from "vscode";
import { tallyInWords } from "../../report/index.js";
import { type Count, countsIn } from "../calls/counts.js";
import { SELECTOR } from "../lint/requests.js";
import type { AttemptsView } from "../panel/attempts-view.js";
import type { Filter } from "../panel/protocol.js";
import type { Calls } from "./calls.js";

const SHOW = "llmRecourse.showSite";

function lensFor({ place: { file, line, character }, id, at, runs }: Count): vscode.CodeLens {
  const call: Filter["call"] = { id, label: `${path.basename(file)}:${line + 1}`, at };
  return new vscode.CodeLens(new vscode.Range(line, character, line, character), {
    title: tallyInWords(runs),
    tooltip: "Show these runs in LLM Attempts",
    command: SHOW,
    arguments: [call],
  });
}

/** Puts a count of its runs above each call that has run. */
export function registerCodeLens(calls: Calls, view: AttemptsView): vscode.Disposable {
  const provider: vscode.CodeLensProvider = {
    onDidChangeCodeLenses: calls.onChange,
    async provideCodeLenses(document) {
      const { version } = document;
      const { fsPath } = document.uri;
      const runs = [...calls.store.shown.runs];
      await calls.index.updateIn(fsPath, runs);
      return document.version === version ? countsIn(fsPath, runs, calls.index).map(lensFor) : [];
    },
  };
  return vscode.Disposable.from(
    vscode.languages.registerCodeLensProvider(SELECTOR, provider),
    vscode.commands.registerCommand(SHOW, (call: Filter["call"]) => view.show({ call })),
  );
}
