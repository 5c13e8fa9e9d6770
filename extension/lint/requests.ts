import path from "node:path";
import * as vscode from "vscode";
import { isSourceFile, type LintRequest } from "../../eslint-plugin/standalone/index.js";

const EXTENSIONS: Record<string, string> = {
  javascript: ".js",
  javascriptreact: ".jsx",
  typescript: ".ts",
  typescriptreact: ".tsx",
  vue: ".vue",
  svelte: ".svelte",
  astro: ".astro",
};

export const SELECTOR: vscode.DocumentFilter[] = [
  ...Object.keys(EXTENSIONS).flatMap((language) => [
    { language, scheme: "file" },
    { language, scheme: "untitled" },
  ]),
  // Without its framework's extension, a component has no language of its own.
  { pattern: "**/*.{vue,svelte,astro}", scheme: "file" },
];

export function isLintable(document: vscode.TextDocument): boolean {
  return (
    vscode.languages.match(SELECTOR, document) > 0 &&
    !/[\\/]node_modules[\\/]|\.d\.[cm]?ts$/.test(document.uri.fsPath)
  );
}

/** A setting that someone has set. A default would hide the one in package.json. */
function chosen(config: vscode.WorkspaceConfiguration, name: string): unknown {
  const { globalValue, workspaceValue, workspaceFolderValue } = config.inspect(name) ?? {};
  return (workspaceFolderValue ?? workspaceValue ?? globalValue) === undefined ? undefined : config.get(name);
}

/** A request with the settings of the workspace folder that `uri` is in. */
export function requestFor(uri: vscode.Uri, text: string, languageId = "javascript"): LintRequest {
  const config = vscode.workspace.getConfiguration("llmRecourse", uri);
  const folder =
    vscode.workspace.getWorkspaceFolder(uri) ??
    (uri.scheme === "untitled" ? vscode.workspace.workspaceFolders?.[0] : undefined);
  const cwd = folder?.uri.fsPath ?? path.resolve(path.dirname(uri.fsPath));
  const name = isSourceFile(uri.fsPath) ? uri.fsPath : uri.fsPath + EXTENSIONS[languageId];
  const settings = {
    wrappers: chosen(config, "wrappers"),
    calls: chosen(config, "calls"),
    policy: chosen(config, "policy") ?? undefined,
    followImports: chosen(config, "followImports"),
  };
  // Settings are proxies, which cannot be sent to a worker.
  return {
    text,
    file: path.resolve(cwd, name),
    cwd,
    ...JSON.parse(JSON.stringify({ severities: config.get("rules"), settings })),
  };
}

export function requestOf(document: vscode.TextDocument): LintRequest {
  return requestFor(document.uri, document.getText(), document.languageId);
}

export function openDocumentAt(uri: vscode.Uri): vscode.TextDocument | undefined {
  const name = uri.toString();
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === name);
}

/** The text of the source files that have unsaved changes, by path. */
export function unsavedTexts(): Record<string, string> {
  const unsaved = vscode.workspace.textDocuments.filter(
    (one) => one.isDirty && !one.isUntitled && isLintable(one),
  );
  return Object.fromEntries(unsaved.map((document) => [document.uri.fsPath, document.getText()]));
}
