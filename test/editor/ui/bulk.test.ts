import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { scratch, writeFiles } from "../../support/files.js";
import { until } from "../../support/until.js";
import { useWorkbench } from "./workbench.js";

const HEAD =
  'import OpenAI from "openai";\n\nconst openai = new OpenAI({ baseURL: "http://127.0.0.1:9", apiKey: "fake" });\n';
const callers = (...names) =>
  HEAD +
  names
    .map((name) => `\nexport const ${name} = (input) => openai.embeddings.create({ model: "m", input });\n`)
    .join("");
const FILES = { "one.js": callers("a", "b"), "two.js": callers("c"), "three.js": callers("d") };

describe("Problems and bulk edits say what is so", () => {
  let folder, workbench, page;
  const session = useWorkbench(async () => {
    folder = scratch({
      "package.json": { type: "module", dependencies: { "llm-recourse": "*" } },
      ".vscode/settings.json": {},
      ...FILES,
    });
    return { folder, builtIn: ["markdown-language-features"] };
  });
  const read = (name) => fs.readFileSync(path.join(folder, name), "utf8");
  const setSettings = (settings) => writeFiles(folder, { ".vscode/settings.json": settings });
  const errors = (count) =>
    until(`${count} errors`, async () => {
      const text = await page.locator('[id="status.problems"]').innerText();
      return Number(/\d+/.exec(text)[0]) === count;
    });
  async function commandSays(command, message) {
    await workbench.dismissNotifications();
    await workbench.command(command);
    await page.getByText(message).first().waitFor();
  }

  before(() => {
    ({ workbench } = session);
    ({ page } = workbench);
  });

  it("keeps a scan's finding through a fix, a revert and a close, and follows the disk", async () => {
    await commandSays("LLM Recourse: Scan Workspace", "Found 4 problems in 3 files");
    await errors(4);
    await workbench.chooseAction(await workbench.openFile("two.js"), "embeddings", "Wrap the call");
    await errors(3);
    await workbench.command("View: Revert and Close Editor");
    await errors(4);
    writeFiles(folder, { "new.js": callers("e", "f"), "three.js": "" });
    await errors(5);
    fs.rmSync(path.join(folder, "new.js"));
    writeFiles(folder, FILES);
    await errors(4);
  });

  it("follows a folder that comes and goes with a dot in its name, and a file in a hidden one", async () => {
    const [outside, inside] = [scratch({ "a.js": callers("e") }), path.join(folder, "v1.2")];
    fs.renameSync(outside, inside);
    await errors(5);
    fs.renameSync(inside, outside);
    await errors(4);
    writeFiles(folder, { ".vscode/task.js": callers("e") });
    await errors(5);
    fs.rmSync(path.join(folder, ".vscode/task.js"));
    await errors(4);
  });

  it("brings a finding back to a closed file when its client is made bare on the disk", async () => {
    const client = HEAD.replace("const", "export const");
    const user = 'import { openai } from "./client.js";\n\nopenai.embeddings.create({ model: "m" });\n';
    writeFiles(folder, { "client.js": client.replace("({", "({ maxRetries: 4,"), "user.js": user });
    await commandSays("LLM Recourse: Scan Workspace", "Found 4 problems in 3 files");
    // Once this shows, the new files have been linted for the last time.
    writeFiles(folder, { "three.js": "" });
    await errors(3);
    writeFiles(folder, { "client.js": client });
    await errors(4);
    for (const name of ["client.js", "user.js"]) fs.rmSync(path.join(folder, name));
    await errors(3);
    writeFiles(folder, FILES);
    await errors(4);
  });

  it("drops the findings of a rule that is turned off, and says that it is", async () => {
    setSettings({ "llmRecourse.rules": { "no-unprotected-call": "off" } });
    await errors(0);
    const cause = "The rule no-unprotected-call is turned off.";
    await commandSays("Protect All LLM Calls in the Workspace", `Nothing was protected. ${cause}`);
    await commandSays("LLM Recourse: Scan Workspace", cause);
    setSettings({});
    await errors(4);
  });

  it("names a mistyped severity", async () => {
    setSettings({ "llmRecourse.rules": { "no-unprotected-call": "warning" } });
    await errors(0);
    await commandSays(
      "LLM Recourse: Scan Workspace",
      /no-unprotected-call must be one of error, warn, off, got "warning"/,
    );
    await page.keyboard.press("Escape");
    // As the first release left it behind, after an Undo.
    setSettings({ "llmRecourse.policy": { name: "llm", from: "./gone.js" } });
    await errors(4);
  });

  it("protects the calls that are ticked, and counts those", async () => {
    await workbench.openFile("three.js");
    await workbench.openFile("one.js");
    await workbench.command("Protect All LLM Calls in the Workspace");
    await workbench.pick("Create llm-policy.js");
    await workbench.ticks.first().waitFor();
    assert.deepEqual(
      await workbench.ticks.locator(".label-name").filter({ hasText: /\.js:/ }).allInnerTexts(),
      ["one.js:5", "one.js:7", "three.js:5", "two.js:5"],
    );
    for (const call of ["one.js:5", "three.js:5"])
      await workbench.ticks.filter({ hasText: call }).getByRole("checkbox").click();
    await workbench.acceptTicks();
    await workbench.notification("Protected 2 LLM calls. Left 2 alone.").waitFor();
    await until(
      "the files to be saved",
      () => read("one.js").includes("llm.run(") && read("two.js").includes("protectedFetch("),
    );
    assert.match(
      read("one.js"),
      /"\.\/llm-policy\.js"[^]*const a = \(input\) => openai[^]*const b = \(input\) =>\s+llm\.run/,
    );
    assert.equal(read("three.js"), FILES["three.js"]);
  });

  it("undoes one file with Ctrl+Z and the rest with Undo, and no later edit imports the policy", async () => {
    const editor = workbench.editor("one.js");
    await editor.locator(".view-line", { hasText: "llm-policy" }).waitFor();
    await editor.locator(".view-line").first().click();
    await page.keyboard.press("ControlOrMeta+z");
    await editor.locator(".view-line", { hasText: "llm-policy" }).waitFor({ state: "detached" });
    assert.match(read("two.js") + read("llm-policy.js"), /llm-policy\.js[^]*policy\(\)/);
    await commandSays("LLM Recourse: Undo the Last Bulk Edit", "Undid the edits to 3 files.");
    assert.deepEqual(Object.keys(FILES).map(read), Object.values(FILES));
    assert.equal(fs.existsSync(path.join(folder, "llm-policy.js")), false);
    await errors(4);
    await workbench.chooseAction(await workbench.openFile("three.js"), "embeddings", "Wrap the call");
    await workbench
      .editor("three.js")
      .locator(".view-line", { hasText: /const\sllm\s=\spolicy\(\)/ })
      .waitFor();
    await workbench.command("View: Revert and Close Editor");
  });

  it("undoes a policy in each file, keeps unsaved work, and waits while a file has changed since", async () => {
    const editor = await workbench.openFile("one.js");
    await workbench.goToLine("one.js", 2);
    await page.keyboard.insertText("// Unsaved.");
    await workbench.command("Protect All LLM Calls in the Workspace");
    await workbench.pick("Declare a policy in each file");
    await workbench.acceptTicks();
    const result = workbench.notification(/Protected 4 LLM calls.*Save one\.js to finish/);
    await result.waitFor();
    assert.match(read("two.js"), /policy\(\)/);
    const edited = read("three.js");
    writeFiles(folder, { "three.js": `${edited}// Mine.\n` });
    await result.getByRole("button", { name: "Undo" }).click();
    await workbench.notification(/Nothing was undone.*three\.js: it has changed/).waitFor();
    assert.match(read("two.js") + read("three.js"), /policy\(\)[^]*policy\(\)[^]*Mine/);
    writeFiles(folder, { "three.js": edited });
    await commandSays("LLM Recourse: Undo the Last Bulk Edit", "Undid the edits to 3 files.");
    assert.deepEqual(Object.keys(FILES).map(read), Object.values(FILES));
    await editor.locator(".view-line", { hasText: "llm-recourse" }).waitFor({ state: "detached" });
    await editor.locator(".view-line", { hasText: "Unsaved." }).waitFor();
    await workbench.command("View: Revert and Close Editor");
    writeFiles(folder, FILES);
    await errors(4);
  });

  it("changes nothing if a file changes while the calls are ticked, and leaves a read-only one", async () => {
    async function protectAll(meanwhile) {
      await workbench.dismissNotifications();
      await workbench.command("Protect All LLM Calls in the Workspace");
      await workbench.pick("Create llm-policy.js");
      await workbench.ticks.first().waitFor();
      meanwhile();
      await workbench.acceptTicks();
    }
    await protectAll(() => fs.appendFileSync(path.join(folder, "three.js"), "// Mine.\n"));
    await workbench.notification(/three\.js could not be edited.*Nothing was changed/).waitFor();
    assert.deepEqual(
      [read("one.js"), fs.existsSync(path.join(folder, "llm-policy.js"))],
      [FILES["one.js"], false],
    );

    await protectAll(() => fs.chmodSync(path.join(folder, "three.js"), 0o444));
    const result = workbench.notification("Protected 3 LLM calls. Left 1 alone.");
    await result.getByRole("button", { name: "Undo" }).click();
    await workbench.notification("Undid the edits to 3 files.").waitFor();
    await errors(4);
  });

  it("explains a finding in a hover with no web address, and disables it for its line", async () => {
    const editor = await workbench.openFile("two.js");
    await editor.locator(".squiggly-error").waitFor();
    await editor.locator(".view-line").getByText("embeddings").click();
    await workbench.command("Show or Focus Hover");
    const hover = editor.locator(".monaco-hover", { hasText: "Show examples" });
    assert.match(await hover.innerText(), /no-unprotected-call\s+\S.{200}/s);
    assert.doesNotMatch(await hover.innerHTML(), /https?:/);
    await workbench.screenshot("hover");
    await workbench.chooseAction(editor, "embeddings", "Disable for this line");
    await editor.locator(".view-line", { hasText: /eslint-disable-next-line/ }).waitFor();
    await errors(3);
  });
});
