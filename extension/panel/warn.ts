import * as vscode from "vscode";

/** For text with a name from a file or a request in it, where a Markdown link would become a real one. */
export function warn(...sentences: string[]): void {
  if (sentences.length) void vscode.window.showWarningMessage(sentences.join(" ").replaceAll("](", "] ("));
}
