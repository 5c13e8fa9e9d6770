import * as vscode from "vscode";
import { CALL_RULE, isAutomatic, type Problem, whyLeft } from "../../eslint-plugin/standalone/index.js";
import { plural } from "../../report/index.js";
import type { Diagnostics } from "../lint/diagnostics.js";
import { lintFile, ruleOffInWords, type Scanned } from "../workspace/scan.js";
import { bareCallsIn, type Planned } from "./plan.js";

/** Lints the files again, and says what has become of their calls. `files` are all that were scanned before. */
export async function reportResult(
  { worker, output }: Diagnostics,
  files: Scanned[],
  planned: Planned[],
  unticked: ReadonlySet<Problem>,
): Promise<void> {
  const left: string[] = [];
  for (const { document, calls } of planned) {
    const after = await lintFile(worker, document.uri);
    const hasUnticked = calls.some((call) => unticked.has(call));
    // A file that can no longer be linted has not been shown to be protected.
    for (const call of after.skipped ? calls : bareCallsIn(after)) {
      const reason =
        after.skipped ??
        (hasUnticked && isAutomatic(call.offers[0])
          ? "it was unticked, or its edit would change a call that was"
          : whyLeft(call));
      left.push(`${document.uri.fsPath}:${call.start.line + 1} was left alone: ${reason}.`);
    }
  }
  const skipped = files.flatMap(({ uri, skipped }) =>
    skipped ? `${uri.fsPath} was not linted: ${skipped}` : [],
  );
  const unformatted = planned.flatMap(({ document, formatError }) =>
    formatError ? `${document.uri.fsPath} was not formatted: ${formatError}` : [],
  );
  const warnings = [...left, ...skipped, ...unformatted];
  for (const line of warnings) output.warn(line);

  const found = planned.flatMap(({ calls }) => calls).length;
  const wasLookedFor = files.some(({ skipped, rulesOff }) => !skipped && !rulesOff?.includes(CALL_RULE));
  const nothing = wasLookedFor ? "Found no unprotected LLM call." : "Nothing was protected.";
  const parts = [
    found ? `Protected ${plural(Math.max(0, found - left.length), "LLM call")}.` : nothing,
    left.length && `Left ${left.length} alone.`,
    ruleOffInWords(files, CALL_RULE),
    skipped.length && `Could not lint ${plural(skipped.length, "file")}.`,
    unformatted.length && `Prettier failed on ${plural(unformatted.length, "file")}.`,
  ];
  void vscode.window
    .showInformationMessage(parts.filter(Boolean).join(" "), ...(warnings.length ? ["Show why"] : []))
    .then((choice) => choice && output.show());
}
