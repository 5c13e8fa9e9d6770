import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { scratch } from "../../support/files.js";
import { MANAGERS, offlineEnvironment, useEmptyRegistry } from "../../support/package-managers.js";
import { until } from "../../support/until.js";
import { useWorkbench } from "./workbench.js";

const BARE =
  'import OpenAI from "openai";\n\nawait new OpenAI({ baseURL: "http://127.0.0.1:9" }).embeddings.create({ model: "m" });\n';
const USES_RUNTIME = 'import { policy } from "llm-recourse";\n\nconsole.log(typeof policy);\n';
const STRAY = { name: "stray" };

/** The editor opens shop/. Three of its packages have the same name, which their messages must tell apart. */
const FILES = {
  "package.json": STRAY,
  "shop/loose.mjs": USES_RUNTIME,
  "shop/eu/api/package.json": { name: "api" },
  "shop/eu/api/first.mjs": BARE,
  "shop/eu/api/second.mjs": BARE,
  "shop/eu/api/third.mjs": BARE,
  "shop/eu/api/fourth.mjs": BARE,
  "shop/us/api/package.json": { name: "api" },
  "shop/us/api/fifth.mjs": BARE,
  "shop/us/api/sixth.mjs": BARE,
  "shop/asia/api/package.json": { name: "api" },
  "shop/asia/api/seventh.mjs": USES_RUNTIME,
  "shop/mono/package.json": { private: true, workspaces: ["left", "right"] },
  "shop/mono/yarn.lock": "",
  "shop/mono/left/package.json": { name: "left", version: "1.0.0" },
  "shop/mono/left/left.mjs": USES_RUNTIME,
  "shop/mono/right/package.json": { name: "right", version: "1.0.0" },
  "shop/mono/right/right.mjs": USES_RUNTIME,
  "shop/fresh/package.json": { name: "fresh", packageManager: "pnpm@10.0.0" },
  "shop/fresh/fresh.mjs": USES_RUNTIME,
  "shop/idle/package.json": { name: "idle", packageManager: "bun@1.0.0" },
  "shop/idle/idle.mjs": USES_RUNTIME,
};

describe("adding the runtime, and the sample app", () => {
  const registry = useEmptyRegistry();
  let parent;
  const session = useWorkbench(async () => {
    parent = scratch(FILES);
    // This `bun` ends well and does nothing.
    const programs = { ...MANAGERS.pnpm.programs, ...MANAGERS["Yarn 1"].programs, bun: "true" };
    const env = offlineEnvironment(programs, registry);
    const settings = Object.fromEntries(
      ["linux", "osx", "windows"].map((platform) => [`terminal.integrated.env.${platform}`, env]),
    );
    return { folder: path.join(parent, "shop"), settings };
  });
  beforeEach(() => session.workbench.dismissNotifications());

  const readManifest = (folder) =>
    JSON.parse(fs.readFileSync(path.join(parent, folder, "package.json"), "utf8"));

  /** As a toast, or in the notification centre. */
  const message = (text) =>
    session.workbench.page.locator(".notification-list-item:visible", { hasText: text });

  function assertHasRuntime(folder) {
    assert.match(readManifest(folder).dependencies["llm-recourse"], /^file:\.recourse\//);
    const args = ["--print", 'typeof require("llm-recourse").policy'];
    assert.equal(
      String(execFileSync(process.execPath, args, { cwd: path.join(parent, folder) })),
      "function\n",
    );
  }

  async function open(file) {
    const { workbench } = session;
    const name = path.basename(file);
    await workbench.command("Go to File...");
    await workbench.page.locator(".quick-input-box input").fill(path.join(parent, file));
    await workbench.pick(name);
    await workbench.editor(name).waitFor();
    return workbench.editor(name);
  }

  async function fix(file) {
    const editor = await open(file);
    await editor.locator(".squiggly-error").waitFor();
    await session.workbench.chooseAction(editor, "embeddings", "Wrap the call in a retry policy");
  }

  async function addRuntimeFor(file) {
    await open(file);
    await session.workbench.command("Add the Runtime to This Project");
  }

  // First, since to open a source file starts the extension too.
  it("records a terminal before any file is opened, with no package.json at the root", async () => {
    const { workbench } = session;
    const { page } = workbench;
    // A palette that is opened too early never lists the command.
    await until("terminals to be available", async () => {
      await page.keyboard.press("F1");
      await page.locator(".quick-input-box input").fill(">Terminal: Create New Terminal", { timeout: 2000 });
      const row = page
        .locator(".quick-input-list .monaco-list-row", { hasText: "Create New Terminal" })
        .first();
      await row.waitFor({ timeout: 2000 }).finally(() => page.keyboard.press("Escape"));
      return true;
    });
    const answer = path.join(scratch(), "answer.txt");
    // The extension starts a moment after the window does.
    await until(
      "a terminal that has the log's folder",
      async () => {
        fs.rmSync(answer, { force: true });
        await workbench.runInTerminal(`node -p process.env.RECOURSE_LOG_DIR > "${answer}"`);
        return /attempts/.test(await until("its answer", () => fs.readFileSync(answer, "utf8")));
      },
      45_000,
    );
    await workbench.command("Terminal: Kill All Terminals");
  });

  it("prompts again at the next fix, after a prompt was hidden", async () => {
    const { workbench } = session;
    const prompt = message("does not depend on it yet");
    await fix("shop/eu/api/first.mjs");
    await prompt.waitFor();
    // To open the notification centre and close it again takes the toast away unanswered.
    await workbench.page.locator('[id="status.notifications"]').click();
    await workbench.page.locator(".notifications-center.visible").waitFor();
    await workbench.page.locator('[id="status.notifications"]').click();
    await prompt.waitFor({ state: "hidden" });

    await fix("shop/eu/api/second.mjs");
    await prompt.waitFor();
    await workbench.page.locator('[id="status.notifications"]').click();
    await workbench.page.locator(".notifications-center.visible").waitFor();
    assert.equal(await prompt.count(), 1);
  });

  it("prompts once for all packages after Protect All, and installs in each", async () => {
    const { workbench } = session;
    await workbench.command("Protect All LLM Calls in the Workspace");
    await workbench.pick("Declare a policy in each file");
    await workbench.acceptTicks();
    await message("Protected 4").waitFor();
    await message("shop/eu/api and shop/us/api do not depend on it yet").waitFor();
    // The centre keeps its messages for as long as the installs take.
    await workbench.command("Notifications: Show Notifications");
    const prompts = message("needs llm-recourse at run time");
    await prompts.getByRole("button", { name: "Add to project" }).click();
    await prompts.waitFor({ state: "hidden" });

    const packages = ["shop/eu/api", "shop/us/api"];
    for (const name of packages) {
      await message(`Added llm-recourse to ${name}.`).waitFor();
      assertHasRuntime(name);
    }
  });

  it("asks which package, when no editor is open", async () => {
    const { workbench } = session;
    await workbench.command("File: Save All Files");
    await workbench.command("View: Close All Editors");
    await workbench.page.locator(".editor-instance").waitFor({ state: "hidden" });
    await workbench.command("Add the Runtime to This Project");
    await workbench.page.getByText("Which package gets llm-recourse?").waitFor();
    await workbench.pick("shop/asia/api");
    await message("Added llm-recourse to shop/asia/api.").waitFor();
    assertHasRuntime("shop/asia/api");
  });

  it("adds it to a second package of a Yarn 1 workspace", async () => {
    for (const name of ["left", "right"]) {
      await addRuntimeFor(`shop/mono/${name}/${name}.mjs`);
      await message(`Added llm-recourse to shop/mono/${name}.`).waitFor();
      assertHasRuntime(`shop/mono/${name}`);
    }
  });

  it("uses pnpm before there is a lock file", async () => {
    await addRuntimeFor("shop/fresh/fresh.mjs");
    await message("Added llm-recourse").waitFor();
    const lockFiles = fs.readdirSync(path.join(parent, "shop/fresh")).filter((name) => name.includes("lock"));
    assert.deepEqual(lockFiles, ["pnpm-lock.yaml"]);
    assertHasRuntime("shop/fresh");
  });

  it("does not say Added when the manager ends well and installs nothing", async () => {
    await addRuntimeFor("shop/idle/idle.mjs");
    assert.match(
      await message("llm-recourse").innerText(),
      /shop\/idle now lists .* but it is not installed/,
    );
  });

  // After the others, whose packages would find this copy of the runtime above them.
  it("installs in the open folder, and not in a package above it", async () => {
    await addRuntimeFor("shop/loose.mjs");
    await message("Added llm-recourse").waitFor();
    assert.deepEqual(fs.readdirSync(parent).sort(), ["package.json", "shop"]);
    assert.deepEqual(readManifest("."), STRAY);
    assertHasRuntime("shop");
  });

  it("keeps the work saved in the sample app, and refreshes its runtime", async () => {
    const { workbench } = session;
    const editor = workbench.editor("sample/app.mjs");
    await workbench.command("Open the Sample App");
    const app = decodeURIComponent(new URL(await editor.getAttribute("data-uri")).pathname);
    await editor.locator(".view-line").first().click();
    await workbench.page.keyboard.insertText(" // My own work.");
    await workbench.page.keyboard.press("ControlOrMeta+s");
    await until("the sample to be saved", () => fs.readFileSync(app, "utf8").includes("My own work."));
    await workbench.command("View: Close All Editors");
    await editor.waitFor({ state: "detached" });
    const runtime = path.join(path.dirname(app), "node_modules/llm-recourse/index.cjs");
    const bundled = fs.readFileSync(runtime, "utf8");
    fs.writeFileSync(runtime, "// An earlier release.");

    await workbench.command("Open the Sample App");
    await editor.waitFor();
    assert.match(fs.readFileSync(app, "utf8"), /My own work\./);
    assert.equal(fs.readFileSync(runtime, "utf8"), bundled);
  });
});
