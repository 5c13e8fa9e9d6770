import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { scratch } from "../../support/files.js";
import { until } from "../../support/until.js";
import { useWorkbench } from "./workbench.js";

const CLIENT =
  'import OpenAI from "openai";\n\nexport const openai = new OpenAI({ baseURL: "http://127.0.0.1:9", apiKey: "fake" });\n';
const CLIENT_AS_SAVED = `\uFEFF${CLIENT.replaceAll("\n", "\r\n")}`;
const caller = (from) => `import { openai } from "${from}";

export async function ask(text: string) {
  return openai.chat.completions.create({
    model: "large",
    messages: [{ role: "user", content: \`\${text} for $5\` }],
  });
}
`;
const AGENT = 'import { streamText } from "ai";\n\nexport const run = (job) => streamText(job.request());\n';

describe("refactorings, Scan Workspace and Protect All", () => {
  let folder;
  const read = (name) => fs.readFileSync(path.join(folder, name), "utf8");
  const session = useWorkbench(async () => {
    folder = scratch({
      "package.json": { type: "module", dependencies: { "llm-recourse": "*" } },
      ".gitignore": "generated\n",
      "one.ts": caller("./src/other.js"),
      "src/other.ts": CLIENT,
      "src/client.ts": CLIENT_AS_SAVED,
      "two.ts": caller("./src/client.js"),
      "src/jobs/three.ts": caller("../client.js"),
      "src/agent.ts": AGENT,
      "generated/four.ts": caller("../src/client.js"),
    });
    return { folder };
  });

  it("adds fallback models to a bare call in one edit, with the new name selected for typing", async () => {
    const { workbench } = session;
    const editor = await workbench.openFile("one.ts");
    await editor.locator(".squiggly-error").waitFor();
    await workbench.chooseAction(editor, "completions", "Add fallback models");
    await editor.locator(".snippet-placeholder, .finish-snippet-placeholder").first().waitFor();
    await workbench.page.keyboard.press("ControlOrMeta+z");
    await editor.locator(".view-line", { hasText: "llm" }).first().waitFor({ state: "detached" });
    await workbench.chooseAction(editor, "completions", "Add fallback models");
    await editor.locator(".snippet-placeholder, .finish-snippet-placeholder").first().waitFor();
    await workbench.page.keyboard.type("small");
    await workbench.page.keyboard.press("ControlOrMeta+s");
    await until("the file to be saved", () => read("one.ts").includes("small"));
    assert.equal(
      read("one.ts").split("string) {\n")[1],
      `  return llm.run(
    ({ signal, model }) =>
      openai.chat.completions.create(
        {
          model,
          messages: [{ role: "user", content: \`\${text} for $5\` }],
        },
        { signal, maxRetries: 0 },
      ),
    {
      name: "ask",
      target: [openai, "large"],
      models: ["large", "small"],
    },
  );
}
`,
    );
  });

  it("lists the findings of unopened files, leaving out ignored ones", async () => {
    const { workbench } = session;
    await workbench.command("LLM Recourse: Scan Workspace");
    await workbench.notification("Found 3 problems in 3 files").waitFor();
    await workbench.page.locator(".markers-panel").getByText("three.ts").waitFor();
  });

  it("offers the client's edit at a call, and makes it in the client's file", async () => {
    const { workbench } = session;
    await workbench.chooseAction(
      await workbench.openFile("two.ts"),
      "completions",
      "with protectedFetch, in src/client.ts",
    );
    await workbench
      .editor("client.ts")
      .locator(".view-line", { hasText: /fetch:\sprotectedFetch\(llm/ })
      .waitFor();
    await workbench.command("View: Revert and Close Editor");
  });

  it("previews the edits, and changes nothing if they are discarded", async () => {
    const { workbench } = session;
    await workbench.command("Protect All LLM Calls in the Workspace");
    await workbench.pick("Declare a policy in each file");
    const row = workbench.ticks.filter({ hasText: "three.ts:4" });
    await row.hover();
    await row.getByLabel("Preview the edits").click();
    const diff = workbench.page.locator(".monaco-diff-editor");
    await diff
      .locator(".view-line", { hasText: /protectedFetch\(llm/ })
      .first()
      .waitFor();
    await workbench.screenshot("protect-all");
    await workbench.page.locator(".quick-input-box input").press("Escape");
    await diff.waitFor({ state: "hidden" });
    assert.equal(read("src/client.ts"), CLIENT_AS_SAVED);
  });

  it("creates the shared policy, protects the calls and says what it left alone", async () => {
    const { workbench } = session;
    await workbench.command("Protect All LLM Calls in the Workspace");
    await workbench.pick("Create src/llm-policy.ts");
    await workbench.acceptTicks();
    await workbench
      .notification("Protected 2 LLM calls. Left 1 alone.")
      .getByRole("button", { name: "Show why" })
      .click();
    await workbench.page
      .locator(".output-view .view-lines")
      .getByText(/not\swritten/)
      .waitFor({ state: "attached" });

    await until("the client to be saved", () => read("src/client.ts").includes("protectedFetch("));
    assert.match(
      read("src/client.ts"),
      /^\uFEFF(import .*\r\n){2}import \{ llm \} from "\.\/llm-policy\.js";\r\n(.*\r\n)+$/,
    );
    assert.match(read("src/llm-policy.ts"), /export const llm = policy\(\);/);
    assert.deepEqual(["two.ts", "src/agent.ts", "generated/four.ts"].map(read), [
      caller("./src/client.js"),
      AGENT,
      caller("../src/client.js"),
    ]);
  });

  it("adds a fallback model to the policy, and says what to install and to set", async () => {
    const { workbench } = session;
    await workbench.dismissNotifications();
    await workbench.command("LLM Recourse: Add a Fallback Model");
    await workbench.pick("anthropic");
    await workbench.page.getByText("The id of the model at anthropic").waitFor();
    await workbench.page.keyboard.type("claude-test");
    await workbench.page.keyboard.press("Enter");
    await workbench
      .notification(/fallback for 2 of 4 calls.*ANTHROPIC_API_KEY.*@ai-sdk\/anthropic@3/)
      .waitFor();
    await workbench
      .editor("llm-policy.ts")
      .locator(".view-line", { hasText: /fallbackModels:\s\[anthropic/ })
      .waitFor();
  });
});
