import * as vscode from "vscode";
import type { Position } from "../../eslint-plugin/standalone/index.js";
import { type Diagnostics, rangeOf } from "../lint/diagnostics.js";
import { goTo } from "./reveal.js";

/** For a call that fails: opens its quick-fix, or Add a Fallback Model if it has no finding. */
export async function offerRemedy(
  diagnostics: Diagnostics,
  place: Position & { file: string },
): Promise<void> {
  const document = await vscode.workspace.openTextDocument(place.file);
  const { problems, spots } = await diagnostics.resultOf(document);
  const name = new vscode.Position(place.line, place.character);
  const ranges = problems.map(rangeOf);
  const finding =
    ranges.find((range) => range.contains(name)) ?? ranges.find(({ start }) => start.line === name.line);
  await goTo(place.file, finding?.start ?? name);
  if (finding) return vscode.commands.executeCommand("editor.action.quickFix");
  const offset = document.offsetAt(name);
  if (spots.some(([start, end]) => start <= offset && offset <= end))
    return vscode.commands.executeCommand("llmRecourse.addFallback");
  void vscode.window.showInformationMessage(
    "There is no ready edit, because the linter does not take this for an LLM call. Put it under `llm.run` or `protectedFetch`.",
  );
}
