import * as vscode from "vscode";
import { type Diagnostics, rangeOf } from "./diagnostics.js";
import { SELECTOR } from "./requests.js";

/** What a rule's page says between its title and its first example. */
async function explanationIn(page: vscode.Uri): Promise<string> {
  const text = new TextDecoder().decode(await vscode.workspace.fs.readFile(page));
  return text
    .replace(/^# .*/, "")
    .split(/^(?:```|## )/m)[0]!
    .trim();
}

/** Explains a finding from its rule's page, which ships with the extension. */
export function registerHover(diagnostics: Diagnostics): vscode.Disposable {
  return vscode.languages.registerHoverProvider(SELECTOR, {
    async provideHover(document, position) {
      const { problems } = await diagnostics.resultOf(document);
      const here = problems.filter((problem) => rangeOf(problem).contains(position));
      const parts = [...new Set(here.map(({ rule }) => rule))].map(async (rule) => {
        const page = diagnostics.pageOf(rule);
        const open = `command:markdown.showPreviewToSide?${encodeURIComponent(JSON.stringify([page]))}`;
        const part = new vscode.MarkdownString(
          `**${rule}**\n\n${await explanationIn(page)}\n\n[Show examples](${open} "Open the rule's page")`,
        );
        part.isTrusted = { enabledCommands: ["markdown.showPreviewToSide"] };
        return part;
      });
      return parts.length ? new vscode.Hover(await Promise.all(parts), rangeOf(here[0]!)) : undefined;
    },
  });
}
