// The bulk commands on `largeWorkspace`, as steps that its test and its benchmark share.
import fs from "node:fs";
import path from "node:path";
import { NO_POLICY } from "../../../report/index.js";
import { scriptHashesOf } from "../../../runtime/log/script-hash.js";
import { runRecords, toLines } from "../../support/logs.js";
import { until } from "../../support/until.js";

/** For a phase that goes through every file, on a busy machine. */
const LONG = { timeout: 120_000 };

export function untilSaid(workbench, text) {
  return workbench.notification(text).waitFor(LONG);
}

export function untilErrors({ page }, count) {
  // From 1,000 on, the status bar rounds.
  const status = page.locator('[id="status.problems"] a');
  const shown = async () => Number(/Errors: (\d+)/.exec(await status.getAttribute("aria-label"))?.[1] ?? 0);
  return until(`${count} errors`, async () => (await shown()) === count, LONG.timeout);
}

export function untilPolicyQuestion({ page }) {
  return page.getByText("Where should the retry policy live?").waitFor(LONG);
}

export async function askForFallback(workbench) {
  await workbench.command("LLM Recourse: Add a Fallback Model");
  await workbench.pick("anthropic");
  await workbench.page.getByText("The id of the model at anthropic").waitFor();
  await workbench.page.keyboard.type("claude-test");
  await workbench.page.keyboard.press("Enter");
}

/** The files that the disk no longer has as they were. */
export function changedFiles({ folder, files }) {
  return Object.keys(files).filter(
    (name) => fs.readFileSync(path.join(folder, name), "utf8") !== files[name],
  );
}

/** Logs three runs of each file's call, as Watch This App would. */
export function logRuns({ folder, files }, logFolder) {
  const records = Object.entries(files).flatMap(([name, text]) => {
    const lines = text.split("\n");
    const line = lines.findIndex((code) => code.includes("await "));
    if (line < 0) return [];
    const site = {
      file: path.join(folder, name),
      line: line + 1,
      column: lines[line].search(/\w+\(/) + 1,
      script: scriptHashesOf(text)[0],
    };
    return [1, 2, 3].flatMap((run) =>
      runRecords(`${name}-${run}`, { at: Date.now(), policy: NO_POLICY, site }),
    );
  });
  fs.mkdirSync(logFolder, { recursive: true });
  fs.writeFileSync(path.join(logFolder, "live.jsonl"), toLines(records));
}

export async function goToFile(workbench, file) {
  await workbench.command("Go to File...");
  await workbench.page.locator(".quick-input-box input").fill(file);
  await workbench.pick(path.basename(file));
  await workbench.editor(path.basename(file)).waitFor();
}

export function untilLens(workbench, file) {
  const lenses = workbench.editor(path.basename(file)).locator(".codelens-decoration a");
  return lenses.filter({ hasText: /^3\sruns/ }).waitFor(LONG);
}
