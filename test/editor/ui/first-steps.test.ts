import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { scratch } from "../../support/files.js";
import { until } from "../../support/until.js";
import { useWorkbench } from "./workbench.js";

const BARE =
  'import OpenAI from "openai";\n\nawait new OpenAI({ baseURL: "http://127.0.0.1:9" }).embeddings.create({ model: "m" });\n';

describe("the walkthrough", () => {
  const filler = Object.fromEntries(Array.from({ length: 3000 }, (_, index) => [`lib/${index}.js`, BARE]));
  const session = useWorkbench(async () => ({
    folder: scratch({ "README.md": "", ...filler }),
    builtIn: ["markdown-language-features"],
  }));

  it("leads from a bare call to a filled panel, with no key", async () => {
    const { workbench } = session;
    const { page } = workbench;
    await workbench.command("Welcome: Open Walkthrough");
    await workbench.pick("Keep LLM Calls Alive");
    await page.getByRole("button", { name: "Open the sample" }).click();
    const editor = workbench.editor("app.mjs");
    await editor.locator(".squiggly-error").waitFor();
    await workbench.chooseAction(editor, /^fetch$/, "Wrap the call in a retry policy");
    await editor.locator(".squiggly-error").first().waitFor({ state: "detached" });
    await page.locator(".getting-started-step", { hasText: "Fix it" }).locator(".codicon.complete").waitFor();
    await page.locator(".getting-started-step", { hasText: "Watch it recover" }).click();
    await page.getByRole("button", { name: "Run the sample" }).click();
    await page
      .locator(".terminal-wrapper.active .xterm-rows")
      .getByText(/abroad\?\sAnswered/)
      .waitFor();
    await page.getByRole("button", { name: "Open the panel" }).click();
    await workbench.rows.filter({ hasText: "503 → 503 → ok" }).waitFor();
    await workbench.screenshot("walkthrough");
  });

  it("can cancel Protect All in a large workspace, which then goes no further", async () => {
    const { workbench } = session;
    await workbench.command("Protect All LLM Calls in the Workspace");
    const progress = workbench.notification(/of 3,000 files/);
    await progress.getByRole("button", { name: "Cancel" }).click();
    await progress.waitFor({ state: "hidden" });
    await workbench.command("Protect All LLM Calls in This File");
    await workbench
      .notification("Found no unprotected LLM call")
      .or(workbench.page.getByText("Open a JavaScript or TypeScript file first"))
      .first()
      .waitFor();
    assert.equal(await workbench.page.getByText("Where should the retry policy live?").count(), 0);
  });

  it("counts the sample's runs on its line with no folder open, and leads there from the panel", async () => {
    const { workbench } = session;
    await workbench.page.keyboard.press("Escape");
    await workbench.reloadBy("Workspaces: Close Workspace");
    await workbench.command("LLM Recourse: Open the Sample App");
    const editor = workbench.editor("app.mjs");
    await editor.waitFor();
    await workbench.command("LLM Recourse: Run the Sample App");
    await workbench.page
      .locator(".terminal-wrapper.active .xterm-rows")
      .getByText(/abroad\?\sAnswered/)
      .waitFor();
    await workbench.showPanel();
    await workbench.rows
      .getByRole("button", { name: /app\.mjs:\d+$/ })
      .first()
      .click();
    await until("the cursor", async () => (await workbench.cursorLine()) > 1);
    await editor
      .locator(".codelens-decoration a", { hasText: /3\sruns/ })
      .first()
      .waitFor();
  });
});

describe("Restricted Mode", () => {
  const MANIFEST = '{ "name": "app", "type": "module" }';
  let folder;
  const read = (name) => fs.readFileSync(path.join(folder, name), "utf8");
  const session = useWorkbench(async () => {
    folder = scratch({ "app.js": BARE, "package.json": MANIFEST });
    return { folder, isTrusted: false, settings: { "security.workspace.trust.startupPrompt": "never" } };
  });

  async function awaitRefusal(action) {
    await session.workbench.notification(`Trust this workspace to ${action}`).waitFor();
    await session.workbench.dismissNotifications();
  }

  it("lints and edits", async () => {
    const { workbench } = session;
    const editor = await workbench.openFile("app.js");
    await editor.locator(".squiggly-error").waitFor();
    await workbench.chooseAction(editor, "embeddings", "Wrap the call in a retry policy");
    await editor.locator(".squiggly-error").first().waitFor({ state: "detached" });
    await workbench.page.keyboard.press("ControlOrMeta+s");
    await until("the file to be saved", () => read("app.js") !== BARE && read("app.js"));
    assert.match(read("app.js"), /from "llm-recourse"[^]*llm\.run\(/);
    await workbench
      .notification("needs llm-recourse")
      .getByRole("button", { name: "Add to project" })
      .click();
    await awaitRefusal("add llm-recourse");
  });

  it("installs and runs nothing", async () => {
    const { workbench } = session;
    const { page } = workbench;
    const REFUSALS = {
      "Add the Runtime to This Project": "add llm-recourse",
      "Show Sample Runs": "make sample runs",
      "Run the Sample App": "run the sample",
      "Simulate Failures": "start a terminal",
      "Watch This App": "start a terminal",
    };
    for (const [command, action] of Object.entries(REFUSALS)) {
      await workbench.command(`LLM Recourse: ${command}`);
      await awaitRefusal(action);
      // The editor itself asks for trust before it starts a terminal or a task, so a dialog shows an attempt.
      const signsOfWork = page.locator(".monaco-dialog-box, .terminal-wrapper, iframe.webview");
      assert.equal(await signsOfWork.count(), 0, command);
    }
    assert.deepEqual(fs.readdirSync(folder).sort(), ["app.js", "package.json"]);
    assert.equal(read("package.json"), MANIFEST);
    await workbench.showPanel();
    assert.equal(await workbench.rows.count(), 0);
  });
});
