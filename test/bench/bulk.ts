// The bulk commands in a real editor on 1,000 files with calls, beside `check` and `fix` on the same files.
// A step is timed from the click that starts it, so the time that a user takes to answer is left out.
import fs from "node:fs";
import path from "node:path";
import { findChromium, findEditor } from "../../scripts/editor-host.js";
import * as steps from "../editor/ui/large-steps.js";
import { cli } from "../support/cli.js";
import { writeFiles } from "../support/files.js";
import { jobName, largeWorkspace, SHARED_CLIENT } from "../support/large-workspace.js";
import { check } from "./report.js";

async function timed(label, work) {
  const startedAt = performance.now();
  await work();
  const seconds = (performance.now() - startedAt) / 1000;
  console.log(`${seconds.toFixed(1).padStart(6)} s  ${label}`);
  return seconds;
}

const textsOf = ({ folder, files }) =>
  [...Object.keys(files), "src/llm-policy.ts"].map((name) =>
    fs.readFileSync(path.join(folder, name), "utf8"),
  );

const [fixed, withFallback] = [largeWorkspace(), largeWorkspace()];
const peer = {
  check: await timed("llm-recourse check", () => cli(fixed.folder, ["check"])),
  fix: await timed("llm-recourse fix", () => cli(fixed.folder, ["fix"])),
  fallback: await timed("llm-recourse fix --fallback", () =>
    cli(withFallback.folder, ["fix", "--fallback=anthropic:claude-test"]),
  ),
};

process.env.CHROMIUM_PATH = findChromium() ?? "";
Object.assign(process.env, await findEditor());
const { Workbench } = await import("../editor/ui/workbench.js");
const project = largeWorkspace();
const workbench = await Workbench.open({ folder: project.folder });
const { page } = workbench;
await workbench.dismissNotifications();

/** Up to the moment at which the edits are being worked out. Gives the time that the user has waited. */
async function startProtecting(time) {
  await workbench.dismissNotifications();
  await workbench.command("Protect All LLM Calls in the Workspace");
  const finding = await time("Protect All: finding the calls", () => steps.untilPolicyQuestion(workbench));
  await workbench.pick("Create src/llm-policy.ts");
  const listing = await time("Protect All: the list of 1,000 ticks", () => workbench.ticks.first().waitFor());
  const row = workbench.ticks.first();
  await row.hover();
  await row.getByLabel("Preview the edits").click();
  await time("Protect All: one call's preview", () => page.locator(".monaco-diff-editor").waitFor());
  await workbench.acceptTicks();
  return finding + listing;
}

await workbench.command("LLM Recourse: Scan Workspace");
const scan = await timed("Scan Workspace", () => steps.untilSaid(workbench, "Found 1,000 problems"));
await steps.untilErrors(workbench, 1000);
for (const [label, files, errors] of [
  ["one call is removed", { [jobName(0)]: "" }, 999],
  [
    "the client of 250 calls gets retries",
    { "src/client.ts": SHARED_CLIENT.replace("({", "({ maxRetries: 4,") },
    749,
  ],
]) {
  writeFiles(project.folder, files);
  await timed(`Problems follows the disk: ${label}`, () => steps.untilErrors(workbench, errors));
}
writeFiles(project.folder, project.files);
await steps.untilErrors(workbench, 1000);

await startProtecting((_label, work) => work());
await workbench
  .notification(/Working out the edits: src/)
  .getByRole("button", { name: "Cancel" })
  .click();
await workbench.command("LLM Recourse: Scan Workspace");
await timed("From Cancel to the next command's first files", () =>
  steps.untilSaid(workbench, /\d+ of 1,001 files/),
);
await steps.untilSaid(workbench, "Found 1,000 problems");

const protect =
  (await startProtecting(timed)) +
  (await timed("Protect All: working out and writing the edits", () =>
    steps.untilSaid(workbench, "Protected 1,000 LLM calls"),
  ));
await timed("Problems is empty after that", () => steps.untilErrors(workbench, 0));
check("Protect All writes what fix does", String(textsOf(project)) === String(textsOf(fixed)));
await workbench.command("Undo the Last Bulk Edit");
await timed("Undo", () => steps.untilSaid(workbench, "Undid the edits"));
check("Undo puts every file back", steps.changedFiles(project).length === 0);
await steps.untilErrors(workbench, 1000);

await workbench.dismissNotifications();
await steps.askForFallback(workbench);
const fallback = await timed("Add a Fallback Model", () => steps.untilSaid(workbench, "is the fallback for"));
await workbench.command("Undo the Last Bulk Edit");
await steps.untilSaid(workbench, "Undid the edits");
await steps.untilErrors(workbench, 1000);

steps.logRuns(project, await workbench.logFolder(path.join(project.folder, "src")));
for (const [index, label] of [
  [999, "The first count, from the log of 3,000 runs in 1,000 files"],
  [500, "A count in the next file that is opened"],
]) {
  const file = path.join(project.folder, jobName(index));
  await timed(label, () => steps.goToFile(workbench, file).then(() => steps.untilLens(workbench, file)));
}
await workbench.close();

for (const [ours, seconds, theirs, peerSeconds] of [
  ["Scan Workspace", scan, "check", peer.check],
  ["Protect All", protect, "fix", peer.fix],
  ["Add a Fallback Model", fallback, "fix --fallback", peer.fallback],
]) {
  console.log(`${ours} takes ${(seconds / peerSeconds).toFixed(2)} times as long as ${theirs}`);
  check(`${ours} takes at most twice as long as ${theirs}`, seconds <= 2 * peerSeconds);
}
