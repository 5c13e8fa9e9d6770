import * as vscode from "vscode";
import { CALL_RULE, type Protection } from "../../eslint-plugin/standalone/index.js";
import { plural } from "../../report/index.js";
import { ruleOffInWords, type Scanned } from "../workspace/scan.js";
import { bareCallsIn } from "./plan.js";

/** Shows a message, with a button that leads to the warnings if there are any. */
export function warnOf(output: vscode.LogOutputChannel, sentences: unknown[], warnings: string[]): void {
  for (const line of warnings) output.warn(line);
  void vscode.window
    .showInformationMessage(sentences.filter(Boolean).join(" "), ...(warnings.length ? ["Show why"] : []))
    .then((choice) => choice && output.show());
}

/** Says what has become of the calls. `files` are all that were scanned before. */
export function reportResult(output: vscode.LogOutputChannel, files: Scanned[], plan: Protection): void {
  const left = plan.left.map(
    ({ file, problem, reason }) => `${file}:${problem.start.line + 1} was left alone: ${reason}.`,
  );
  const skipped = files.flatMap(({ uri, skipped }) =>
    skipped ? `${uri.fsPath} was not linted: ${skipped}` : [],
  );
  const unformatted = plan.changes.flatMap(({ file, formatError }) =>
    formatError ? `${file} was not formatted: ${formatError}` : [],
  );

  const found = files.flatMap(bareCallsIn).length;
  const wasLookedFor = files.some(({ skipped, rulesOff }) => !skipped && !rulesOff?.includes(CALL_RULE));
  const nothing = wasLookedFor ? "Found no unprotected LLM call." : "Nothing was protected.";
  const parts = [
    found ? `Protected ${plural(Math.max(0, found - left.length), "LLM call")}.` : nothing,
    left.length && `Left ${left.length} alone.`,
    plan.lacksFallback && 'The app will not outlive an outage until you run "Add a Fallback Model".',
    ruleOffInWords(files, CALL_RULE),
    skipped.length && `Could not lint ${plural(skipped.length, "file")}.`,
    unformatted.length && `Prettier failed on ${plural(unformatted.length, "file")}.`,
  ];
  warnOf(output, parts, [...left, ...skipped, ...unformatted]);
}
