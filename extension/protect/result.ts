import * as vscode from "vscode";
import { CALL_RULE, type Protection } from "../../eslint-plugin/standalone/index.js";
import { partOf, plural } from "../../report/index.js";
import { ruleOffInWords, type Scanned } from "../workspace/scan.js";
import type { Trouble, Undone } from "./bulk-edit.js";
import type { Done } from "./history.js";
import { bareCallsIn } from "./plan.js";

const MAX_NAMED = 3;

interface Message {
  sentences: unknown[];
  /** Lines for the output channel, which a button leads to. */
  details: string[];
  undo?: () => Promise<void>;
  show?: (text: string, ...buttons: string[]) => Thenable<string | undefined>;
}

function tell(output: vscode.LogOutputChannel, { sentences, details, undo, show }: Message): void {
  for (const line of details) output.warn(line);
  const buttons = [...(undo ? ["Undo"] : []), ...(details.length ? ["Show why"] : [])];
  void (show ?? vscode.window.showInformationMessage)(sentences.filter(Boolean).join(" "), ...buttons).then(
    async (choice) => {
      if (choice === "Undo")
        await undo!().catch(({ message }: Error) => vscode.window.showErrorMessage(message));
      else if (choice) output.show();
    },
  );
}

const shown = (file: string): string => vscode.workspace.asRelativePath(file);

/** Tells of a bulk edit, with a button that undoes it. */
export function reportDone(
  output: vscode.LogOutputChannel,
  { steps, unsaved, failure, undo }: Done,
  sentences: unknown[],
  details: string[],
): void {
  const [first, second] = unsaved;
  const toSave = first && `Save ${second ? plural(unsaved.length, "open file") : shown(first)} to finish.`;
  tell(output, {
    sentences: [...sentences, toSave],
    details,
    undo: steps.length ? undo : undefined,
    show: failure && vscode.window.showErrorMessage,
  });
}

export function reportFailure(output: vscode.LogOutputChannel, done: Done, { file, reason }: Trouble): void {
  const { steps } = done;
  const sentences = [
    `${shown(file)} could not be edited, and is as it was: ${reason}.`,
    steps.length
      ? `${plural(steps.length, "file")} had been changed, which the LLM Recourse output lists.`
      : "Nothing was changed. Run the command again.",
  ];
  const changed = steps.map((step) => `${step.file} was changed before ${shown(file)} failed.`);
  reportDone(output, done, sentences, changed);
}

export function reportUndo(
  output: vscode.LogOutputChannel,
  total: number,
  { obstacles, kept }: Undone,
): void {
  const details = [
    ...obstacles.map(({ file, reason }) => `${shown(file)}: ${reason}.`),
    ...kept.map(({ file, reason }) => `${shown(file)} was left as it is: ${reason}.`),
  ];
  const sentences = [
    obstacles.length
      ? "Nothing was undone. Put these files back as the edit left them, and run Undo the Last Bulk Edit."
      : `Undid the edits to ${kept.length ? partOf(total - kept.length, total, "file") : plural(total, "file")}.`,
    ...details.slice(0, MAX_NAMED),
    details.length > MAX_NAMED && `And ${plural(details.length - MAX_NAMED, "more file")}.`,
  ];
  tell(output, {
    sentences,
    details: details.length > MAX_NAMED ? details : [],
    show: details.length ? vscode.window.showWarningMessage : undefined,
  });
}

/** Says what has become of the calls. `files` are all that were scanned before. */
export function reportResult(
  output: vscode.LogOutputChannel,
  files: Scanned[],
  plan: Protection,
  done: Done,
): void {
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
    left.length && `Left ${left.length.toLocaleString("en")} alone.`,
    plan.lacksFallback && 'The app will not outlive an outage until you run "Add a Fallback Model".',
    ruleOffInWords(files, CALL_RULE),
    skipped.length && `Could not lint ${plural(skipped.length, "file")}.`,
    unformatted.length && `Prettier failed on ${plural(unformatted.length, "file")}.`,
  ];
  reportDone(output, done, parts, [...left, ...skipped, ...unformatted]);
}
