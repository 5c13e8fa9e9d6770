import * as vscode from "vscode";
import {
  type Fallback,
  fallbackSteps,
  parseFallback,
  type Protection,
  PROVIDER_KEYS,
  reachInWords,
} from "../../eslint-plugin/standalone/index.js";
import type { Done } from "./history.js";
import { reportDone } from "./result.js";

const TITLE = "Add a Fallback Model";

/** Absent if cancelled. */
export async function chooseFallback(): Promise<Fallback | undefined> {
  const provider = await vscode.window.showQuickPick(Object.keys(PROVIDER_KEYS), {
    title: TITLE,
    placeHolder: "The vendor that gets your prompts when a call's own model fails",
  });
  const fallbackFor = (model: string): Fallback | undefined => parseFallback(`${provider}:${model.trim()}`);
  const model =
    provider &&
    (await vscode.window.showInputBox({
      title: TITLE,
      prompt: `The id of the model at ${provider}`,
      ignoreFocusOut: true,
      validateInput: (text) => (fallbackFor(text) ? undefined : "A model's id has no spaces or quotes."),
    }));
  return model ? fallbackFor(model) : undefined;
}

export function reportFallback(
  output: vscode.LogOutputChannel,
  plan: Protection,
  fallback: Fallback,
  done: Done,
): void {
  const steps = fallbackSteps(plan, fallback, (file) => vscode.workspace.asRelativePath(file));
  for (const step of steps) output.info(step);
  reportDone(
    output,
    done,
    [reachInWords(plan, fallback), steps.toReversed().join(" · ")],
    plan.unreached.map(
      ({ file, problem, reason }) => `${file}:${problem.start.line + 1} is out of its reach: ${reason}.`,
    ),
  );
}
