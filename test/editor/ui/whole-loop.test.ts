import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { answer, failure, startProvider } from "../../support/fake-provider.js";
import { ROOT, scratch } from "../../support/files.js";
import { until } from "../../support/until.js";
import { useWorkbench } from "./workbench.js";

const appFor = (url) => `import OpenAI from "openai";

const openai = new OpenAI({ baseURL: "${url}/v1", apiKey: "fake-key" });

async function summarise(ticket) {
  const completion = await openai.chat.completions.create({
    model: "gpt-4o-mini",
    messages: [{ role: "user", content: ticket }],
  });
  return completion.choices[0].message.content;
}

console.log(await summarise("I was charged twice."));
`;

describe("find, fix, watch, on the packaged extension", () => {
  let provider, parent, folder;
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], {
      cwd: folder,
      encoding: "utf8",
    });
  const read = (name) => fs.readFileSync(path.join(folder, name), "utf8");

  const session = useWorkbench(async () => {
    provider = await startProvider([
      failure(429, { headers: { "retry-after": "1" }, delayMs: 120 }),
      answer("A billing problem.", { delayMs: 600 }),
    ]);
    parent = scratch({
      "app/app.js": appFor(provider.url),
      "app/package.json": { name: "app", type: "module" },
      "app/.gitignore": "node_modules\n*.tgz\n",
    });
    // The SDK is found one folder up, so that the app's own install needs no registry.
    fs.mkdirSync(path.join(parent, "node_modules"));
    fs.symlinkSync(
      path.join(ROOT, "node_modules/openai"),
      path.join(parent, "node_modules/openai"),
      "junction",
    );
    folder = path.join(parent, "app");
    git("init", "--quiet");
    return { folder };
  });
  after(() => provider.close());

  it("underlines the bare call, and fixes it with Ctrl+.", async () => {
    const { workbench } = session;
    const editor = await workbench.openFile("app.js");
    await editor.locator(".squiggly-error").waitFor();
    await workbench.chooseAction(editor, "completions", "Wrap the call in a retry policy");
    await editor.locator(".view-line", { hasText: /maxRetries:\s0/ }).waitFor();
    await editor.locator(".squiggly-error").first().waitFor({ state: "detached" });
    await workbench.page.keyboard.press("ControlOrMeta+s");
    await until("the file to be saved", () => read("app.js").includes("llm.run("));
  });

  it("adds the runtime to dependencies, in a way that installs from a clone", async () => {
    const { workbench } = session;
    await workbench
      .notification("needs llm-recourse at run time")
      .getByRole("button", { name: "Add to project" })
      .click();
    await workbench.notification("Added llm-recourse").waitFor();
    assert.match(
      JSON.parse(read("package.json")).dependencies["llm-recourse"],
      /^file:\.recourse\/llm-recourse-.*\.tgz$/,
    );

    git("add", "--all");
    git("commit", "--quiet", "--message", "Protect the call");
    git("clone", "--quiet", ".", "../teammate");
    execFileSync("npm ci --omit=dev --offline", { cwd: path.join(parent, "teammate"), shell: true });
    assert.ok(fs.existsSync(path.join(parent, "teammate/node_modules/llm-recourse/dist/esm/node.js")));
  });

  it("shows a 429 and then a success for a run in the terminal, and leaves git clean", async () => {
    const { workbench } = session;
    await (await workbench.runInTerminal("node app.js")).getByText(/A\sbilling\sproblem/).waitFor();
    await workbench.showPanel();
    await workbench.rows
      .filter({ hasText: "recovered" })
      .filter({ hasText: "429 → ok" })
      .locator(".time")
      .click();
    const attempts = workbench.panel.locator("#detail li");
    await attempts.nth(1).waitFor();
    assert.match(await attempts.nth(0).innerText(), /rate limit\s+HTTP 429[^]*Retry-After 1\.0 s/);
    assert.match(await attempts.nth(1).innerText(), /gpt-4o-mini: success[^]*tokens 7 in, 3 out · req_fake/);
    assert.equal(provider.requests.length, 2);
    assert.equal(git("status", "--porcelain"), "");
  });

  it("goes from the run to its line", async () => {
    const { workbench } = session;
    const line =
      read("app.js")
        .split("\n")
        .findIndex((text) => text.includes("llm.run(")) + 1;
    await workbench.command("View: Close All Editors");
    await workbench.rows.getByRole("button", { name: `app.js:${line}` }).click();
    await workbench.editor("app.js").waitFor();
    await until("the cursor to reach the call", async () => (await workbench.cursorLine()) === line);
  });
});
