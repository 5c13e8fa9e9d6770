// What a user does in the editor, as Playwright steps.
import fs from "node:fs";
import path from "node:path";
import { ROOT, VERSION } from "../../support/files.js";
import { until } from "../../support/until.js";
import { startEditor } from "../host.js";

const VSIX = process.env.TEST_VSIX ?? path.join(ROOT, "release", `llm-recourse-${VERSION}.vsix`);

export class Workbench {
  static async open({ extensions = [], ...options }) {
    const { page, close } = await startEditor({ ...options, extensions: [VSIX, ...extensions] });
    await page.locator(".explorer-folders-view").getByRole("treeitem").first().waitFor();
    return Object.assign(new Workbench(), { page, close });
  }

  get panel() {
    return this.page
      .frameLocator('iframe.webview[src*="extensionId=llm-recourse.llm-recourse-vscode"]')
      .frameLocator("#active-frame");
  }

  get rows() {
    return this.panel.locator("#rows .row");
  }

  editor(name) {
    return this.page.locator(`.editor-instance .monaco-editor[data-uri$="${name}"]`);
  }

  async openFile(name) {
    await this.page
      .locator(".explorer-folders-view")
      .getByRole("treeitem", { name, exact: false })
      .first()
      .click();
    await this.editor(name).waitFor();
    return this.editor(name);
  }

  async pick(label) {
    await this.page.locator(".quick-input-list .monaco-list-row", { hasText: label }).first().click();
  }

  async command(title) {
    const row = this.page.locator(".quick-input-list .monaco-list-row", { hasText: title }).first();
    // A busy editor may swallow the key, and an open palette does not list a command that has come since.
    let tries = 0;
    await until(
      `the command ${title}`,
      async () => {
        if (tries++) await this.page.keyboard.press("Escape");
        await this.page.keyboard.press("F1");
        await this.page.locator(".quick-input-box input").fill(`>${title}`, { timeout: 4000 });
        await row.waitFor({ timeout: Math.min(tries * 1000, 4000) });
        return true;
      },
      60_000,
    );
    await row.click();
  }

  /** Runs a command that loads the window anew. */
  async reloadBy(title) {
    await Promise.all([this.page.waitForEvent("load"), this.command(title)]);
    await this.page.locator(".statusbar").waitFor();
  }

  /** Clicks a word, presses Ctrl+. and waits for the menu to offer `title`. */
  async openQuickFix(editor, word, title) {
    await this.page.keyboard.press("Escape");
    await editor.locator(".view-line").getByText(word).first().click({ timeout: 4000 });
    await this.page.keyboard.press("ControlOrMeta+.");
    const row = this.page.locator(".action-widget .monaco-list-row", { hasText: title }).first();
    return row.elementHandle({ timeout: 4000 });
  }

  /**
   * Any change of layout, such as a late banner, closes the menu. A key would then go into the file, but a click on a
   * row that has gone fails at once, so all of it can be repeated.
   */
  async chooseAction(editor, word, title) {
    await until(
      `the action ${title}`,
      async () => {
        const row = await this.openQuickFix(editor, word, title);
        // The menu takes no click until the mouse has moved.
        await row.hover({ force: true });
        await row.click();
        return true;
      },
      60_000,
    );
  }

  notification(text) {
    return this.page.locator(".notification-toast", { hasText: text });
  }

  async runInTerminal(commandLine) {
    await this.command("Terminal: Create New Terminal");
    return this.typeInTerminal(commandLine);
  }

  /** In the active terminal, once it has said `greeting` and shows a prompt. */
  async typeInTerminal(commandLine, greeting = "") {
    const terminal = this.page.locator(".terminal-wrapper.active .xterm-rows", { hasText: greeting });
    await terminal
      .getByText(/[$#%>]\s*$/)
      .first()
      .waitFor();
    await this.page.keyboard.type(`${commandLine}\n`);
    return terminal;
  }

  async showPanel() {
    await this.command("Focus on LLM Attempts View");
    await this.panel.locator("#empty:visible, #main:visible").waitFor();
  }

  async dismissNotifications() {
    await this.command("Notifications: Clear All Notifications");
  }

  /** Answers the open or save dialog of a remote window. */
  async choosePath(file) {
    const input = this.page.locator(".quick-input-box input");
    await this.page.locator(".quick-input-action a", { hasText: "OK" }).waitFor();
    await until("the dialog to show a path", async () => (await input.inputValue()).startsWith("/"));
    await until("the dialog to close", async () => {
      // The dialog puts its own path back until it has listed the folder.
      await input.fill(file, { timeout: 1000 });
      await this.page.waitForTimeout(500);
      if ((await input.inputValue()) !== file) return false;
      await this.page.keyboard.press("Enter");
      await input.waitFor({ state: "hidden", timeout: 5000 });
      return true;
    });
  }

  /** Where the extension has terminals write their logs, found by asking one. */
  async logFolder(folder) {
    const answer = path.join(folder, "..", "log-folder.txt");
    await this.runInTerminal(`node -p process.env.RECOURSE_LOG_DIR > "${answer}"`);
    return until("the terminal's answer", () => fs.readFileSync(answer, "utf8").trim());
  }

  /** Drags the top of the panel to `top`. */
  async resizePanel(top) {
    const { x, y } = await this.page.locator(".part.panel").boundingBox();
    await this.page.mouse.move(x + 300, y);
    await this.page.mouse.down();
    await this.page.mouse.move(x + 300, top, { steps: 3 });
    await this.page.mouse.up();
  }

  /** Each CodeLens's text, by the code below it. */
  async lensesIn(name) {
    const parts = await this.editor(name)
      .locator(".view-line, .codelens-decoration a:visible")
      .evaluateAll((nodes) =>
        nodes.map((node) => ({
          isLens: node.tagName === "A",
          top: node.getBoundingClientRect().top,
          text: node.textContent.replace(/\s+/g, " ").trim(),
        })),
      );
    parts.sort((a, b) => a.top - b.top);
    return Object.fromEntries(
      parts.flatMap(({ isLens, text }, at) => (isLens ? [[parts[at + 1].text, text]] : [])),
    );
  }

  async goToLine(name, line) {
    await this.editor(name).locator(".view-line").first().click();
    await this.page.keyboard.press("ControlOrMeta+Home");
    for (let moves = 1; moves < line; moves++) await this.page.keyboard.press("ArrowDown");
  }

  /** The rows of the list in which Protect All ticks calls. */
  get ticks() {
    return this.page
      .locator(".quick-input-widget", { hasText: "Protect these LLM calls" })
      .locator(".monaco-list-row");
  }

  async acceptTicks() {
    await this.ticks.first().waitFor();
    await this.page.locator(".quick-input-action a", { hasText: "OK" }).click();
  }

  async setTheme(name) {
    await this.command("Preferences: Color Theme");
    await this.page.locator(".quick-input-box input").fill(name);
    await this.pick(name);
  }

  async cursorLine() {
    return Number(/Ln (\d+)/.exec(await this.page.locator('[id="status.editor.selection"]').innerText())[1]);
  }

  async screenshot(name) {
    await this.page.screenshot({ path: path.join(ROOT, ".cache", "screenshots", `${name}.png`) });
  }
}

/** Opens an editor for the tests of a suite, and keeps a screenshot of each one that fails. */
export function useWorkbench(prepare) {
  const holder = {};
  before(async () => void (holder.workbench = await Workbench.open(await prepare())));
  afterEach(async function () {
    if (this.currentTest.state === "failed")
      await holder.workbench.screenshot(`failed-${this.currentTest.title.replace(/\W+/g, "-")}`);
  });
  after(() => holder.workbench?.close());
  return holder;
}
