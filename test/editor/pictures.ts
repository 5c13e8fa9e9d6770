// Takes the pictures in docs/images from the packaged extension, with the real OpenAI SDK on a flaky local provider.
import fs from "node:fs";
import path from "node:path";
import { findChromium, findEditor } from "../../scripts/editor-host.js";
import { answer, failure, startProvider } from "../support/fake-provider.js";
import { ROOT, scratch } from "../support/files.js";
import { until } from "../support/until.js";

process.env.CHROMIUM_PATH = findChromium() ?? "";
Object.assign(process.env, await findEditor());
const { Workbench } = await import("./ui/workbench.js");

const slowly = (count) => answer("Done.", { delayMs: 300 + ((count * 137) % 500) });
const busy = failure(503, { delayMs: 80 });
const limited = failure(429, { headers: { "retry-after": "1" }, delayMs: 60 });
const scriptOf = (count, trouble) =>
  Array.from({ length: count }, (_, index) => [...(trouble[index] ?? []), slowly(index)]).flat();
const chat = await startProvider(scriptOf(12, { 2: [limited], 5: [busy], 9: [limited], 10: [busy, busy] }));
const jobs = await startProvider(
  Array.from({ length: 24 }, (_, index) => (index % 4 === 1 ? busy : slowly(index))),
);

const SETUP = `import OpenAI from "openai";
import { policy } from "llm-recourse";

export const llm = policy({ name: "support" });
export const openai = new OpenAI({ baseURL: "${chat.url}/v1", apiKey: "fake" });
export const batch = new OpenAI({ baseURL: "${jobs.url}/v1", apiKey: "fake" });
`;
const TICKETS = `import { batch, llm, openai } from "./setup.js";

export const reply = (messages) =>
  llm.run(
    ({ signal, model }) => openai.chat.completions.create({ model, messages }, { signal, maxRetries: 0 }),
    { name: "reply", models: ["gpt-4o", "gpt-4o-mini"], maxAttempts: 2 },
  );

export const classify = (messages) =>
  llm.run(
    ({ signal }) => batch.chat.completions.create({ model: "gpt-4o-mini", messages }, { signal, maxRetries: 0 }),
    { name: "classify", maxAttempts: 1 },
  );
`;
const SUMMARY = `import OpenAI from "openai";

const openai = new OpenAI();

export async function summarise(ticket) {
  const completion = await openai.chat.completions.create({
    model: "gpt-4o-mini",
    messages: [{ role: "user", content: ticket }],
  });
  return completion.choices[0].message.content;
}
`;
const APP = `import { classify, reply } from "./tickets.js";

for (let count = 0; count < 12; count++) {
  await Promise.allSettled([classify([]), classify([])]);
  await reply([]);
}
console.log("All tickets are handled.");
`;

const parent = scratch({
  "support-desk/package.json": { type: "module", dependencies: { "llm-recourse": "*" } },
  "support-desk/setup.js": SETUP,
  "support-desk/tickets.js": TICKETS,
  "support-desk/summary.js": SUMMARY,
  "support-desk/app.js": APP,
});
fs.mkdirSync(path.join(parent, "node_modules"));
fs.symlinkSync(ROOT, path.join(parent, "node_modules/llm-recourse"), "junction");
fs.symlinkSync(path.join(ROOT, "node_modules/openai"), path.join(parent, "node_modules/openai"), "junction");

const workbench = await Workbench.open({ folder: path.join(parent, "support-desk") });
const { page, panel } = workbench;
async function take(name, height) {
  const { x, y, width } = await page.locator(".part.editor").boundingBox();
  await page.mouse.move(0, 0);
  await page.waitForTimeout(1500);
  await page.screenshot({
    path: path.join(ROOT, "docs/images", `${name}.png`),
    clip: { x, y, width, height },
  });
}

await page.setViewportSize({ width: 1280, height: 830 });
const summary = await workbench.openFile("summary.js");
await workbench.command("View: Toggle Primary Side Bar Visibility");
await summary.locator(".squiggly-error").waitFor();
await until("the menu", () =>
  workbench.openQuickFix(summary, "completions", "Protect every call of this client"),
);
await take("quick-fix", 480);
await page.keyboard.press("Escape");

await workbench.command("View: Toggle Primary Side Bar Visibility");
const tickets = await workbench.openFile("tickets.js");
await workbench.command("View: Toggle Primary Side Bar Visibility");
await (
  await workbench.runInTerminal("node app.js")
)
  .getByText(/tickets\sare\shandled/)
  .waitFor({ timeout: 120_000 });
await workbench.showPanel();
await workbench.resizePanel(400);
await tickets.locator(".squiggly-info").waitFor();
await workbench.rows.filter({ hasText: "fallback" }).locator(".time").click();
await take("panel", 770);
await panel.getByRole("button", { name: "By call" }).click();
await take("by-call", 620);

await Promise.all([workbench.close(), chat.close(), jobs.close()]);
