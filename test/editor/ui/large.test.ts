import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { writeFiles } from "../../support/files.js";
import { jobName, largeWorkspace } from "../../support/large-workspace.js";
import {
  askForFallback,
  changedFiles,
  goToFile,
  logRuns,
  untilErrors,
  untilLens,
  untilPolicyQuestion,
  untilSaid,
} from "./large-steps.js";
import { useWorkbench } from "./workbench.js";

const PROTECT_ALL = "Protect All LLM Calls in the Workspace";

describe("a workspace of 1,000 files with calls", () => {
  let project, workbench;
  const session = useWorkbench(async () => {
    project = largeWorkspace();
    // Settings in a folder that is made later may go unseen.
    return { folder: writeFiles(project.folder, { ".vscode/settings.json": {} }) };
  });
  const hasPolicy = () => fs.existsSync(path.join(project.folder, "src/llm-policy.ts"));
  before(() => void ({ workbench } = session));
  beforeEach(() => workbench.dismissNotifications());

  async function acceptEveryCall() {
    await untilPolicyQuestion(workbench);
    await workbench.pick("Create src/llm-policy.ts");
    await workbench.acceptTicks();
    const progress = workbench.notification(/Working out the edits: src/);
    await progress.waitFor();
    return progress;
  }

  it("changes nothing if Protect All is cancelled while it works out the edits", async () => {
    await workbench.command(PROTECT_ALL);
    await untilSaid(workbench, /Looking for LLM calls: [\d,]+ of 1,001 files/);
    const progress = await acceptEveryCall();
    await progress.getByRole("button", { name: "Cancel" }).click();
    await progress.waitFor({ state: "hidden" });
    // It waits for its turn after any bulk edit that is under way.
    await workbench.command("Undo the Last Bulk Edit");
    await untilSaid(workbench, "There is no bulk edit to undo");
    assert.deepEqual([changedFiles(project), hasPolicy()], [[], false]);
  });

  it("is protected with no file opened, and put back by the message's Undo", async () => {
    await workbench.command(PROTECT_ALL);
    await acceptEveryCall();
    await untilSaid(workbench, "Protected 1,000 LLM calls.");
    assert.deepEqual([changedFiles(project).length, hasPolicy()], [1000, true]);
    assert.equal(await workbench.page.locator(".tabs-container .tab").count(), 0);
    await workbench.notification("Protected 1,000").getByRole("button", { name: "Undo" }).click();
    await untilSaid(workbench, "Undid the edits to 1,001 files.");
    assert.deepEqual([changedFiles(project), hasPolicy()], [[], false]);
  });

  it("is scanned", async () => {
    await workbench.command("LLM Recourse: Scan Workspace");
    await untilSaid(workbench, "Found 1,000 problems in 1,000 files.");
    await untilErrors(workbench, 1000);
  });

  it("shows a count in a file, with runs from all of them in the log", async () => {
    logRuns(project, await workbench.logFolder(path.join(project.folder, "src")));
    const file = path.join(project.folder, jobName(99));
    await goToFile(workbench, file);
    await untilLens(workbench, file);
  });

  it("gets a fallback model in a hundred of its files", async () => {
    const exclude = { "src/part-[2-9]": true, "src/part-1[0-9]": true };
    writeFiles(project.folder, { ".vscode/settings.json": { "search.exclude": exclude } });
    await untilErrors(workbench, 100);
    await askForFallback(workbench);
    await untilSaid(workbench, /claude-test is the fallback for \d+ of 100 calls/);
    assert.deepEqual([changedFiles(project).length, hasPolicy()], [100, true]);
  });
});
