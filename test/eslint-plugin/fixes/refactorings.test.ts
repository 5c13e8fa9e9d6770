import assert from "node:assert/strict";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { applyEdits, TAB_STOP } from "../../../eslint-plugin/fixes/edit.js";
import { refactorings } from "../../../eslint-plugin/standalone/index.js";
import { answer, failure } from "../../support/fake-provider.js";
import { scratchApp, writeFiles } from "../../support/files.js";
import { rulesBroken } from "../../support/lint.js";
import { useProviders } from "../../support/policies.js";
import { typeErrors } from "../../support/type-check.js";

const MESSAGES =
  '[\n      { role: "system", content: "Be kind." },\n      { role: "user", content: ticket.text },\n    ]';
const app = (head, call, read) =>
  `${head}\n\nexport async function ask(ticket: { text: string }) {\n  const result = await ${call};\n  return ${read};\n}\n`;
const APPS = {
  openai: app(
    'import OpenAI from "openai";\nconst client = new OpenAI({ baseURL: "BASE/v1", apiKey: "fake" });',
    `client.chat.completions.create({\n    model: "large",\n    messages: ${MESSAGES},\n  })`,
    "result.choices[0].message.content",
  ),
  anthropic: app(
    'import Anthropic from "@anthropic-ai/sdk";\nconst client = new Anthropic({ baseURL: "BASE", apiKey: "fake" });\nconst model = "large";',
    'client.messages.create({ model, max_tokens: 9, messages: [{ role: "user", content: ticket.text }] })',
    "result.content",
  ),
  ai: app(
    'import { createOpenAI } from "@ai-sdk/openai";\nimport { generateText } from "ai";\nconst { chat } = createOpenAI({ baseURL: "BASE/v1", apiKey: "fake" });',
    'generateText({ model: chat("large"), prompt: `Answer: ${ticket.text}` })',
    "result.text",
  ),
  genai: app(
    'import { GoogleGenAI } from "@google/genai";\nconst client = new GoogleGenAI({ apiKey: "fake", httpOptions: { baseUrl: "BASE" } });',
    'client.models.generateContent({ model: "large", contents: ticket.text })',
    "result.text",
  ),
};
const TITLES = [
  "Add fallback models",
  "Add a fallback prompt",
  "Add adaptive retry",
  "Add a cache fallback",
  "Add a degraded result",
  "Add breaker settings",
];

const offeredIn = (text) =>
  refactorings({ text, file: "/project/a.ts", cwd: "/project", offset: text.indexOf("await ") + 8 });

/** Applies refactorings in turn, leaving each tab stop at its default. */
function refactor(code, ...titles) {
  for (const title of titles) {
    const { edits } =
      offeredIn(code).find((offer) => offer.title === title) ??
      assert.fail(`"${title}" is not offered for\n${code}`);
    code = applyEdits(code, edits);
    assert.ok(code.includes(TAB_STOP));
    code = code.replaceAll(TAB_STOP, "");
  }
  return code;
}

describe("refactorings", function () {
  this.timeout(120_000);
  const provide = useProviders();

  it("compile and lint clean, each alone and all together in either order", () => {
    const chains = [
      ...TITLES.map((title) => [title]),
      TITLES,
      [TITLES[2], TITLES[0], ...TITLES.slice(3), TITLES[1]],
    ];
    const files = Object.fromEntries(
      Object.entries(APPS).flatMap(([name, code]) =>
        chains.map((titles, index) => [`${name}-${index}.ts`, refactor(code, ...titles)]),
      ),
    );
    assert.deepEqual(
      [
        typeErrors(scratchApp(files), Object.keys(files)),
        Object.values(files).flatMap((code) => rulesBroken(code)),
      ],
      [[], []],
    );
  });

  it("are each offered once", () => {
    assert.deepEqual(
      [offeredIn(APPS.openai).map(({ title }) => title), offeredIn(refactor(APPS.openai, ...TITLES))],
      [TITLES, []],
    );
  });

  async function askAfter(title, script, edit = (code) => code, code = APPS.openai) {
    const provider = await provide(script);
    const file = path.join(
      writeFiles(scratchApp(), { "a.ts": edit(refactor(code, title)).replace("BASE", provider.url) }),
      "a.ts",
    );
    const { ask } = await import(pathToFileURL(file).href);
    return { ask: (text = "Help") => ask({ text }), sent: (index) => provider.requests[index].json };
  }

  it("fall back to the second model", async () => {
    const { ask, sent } = await askAfter("Add fallback models", [failure(404), answer()]);
    assert.deepEqual([await ask(), sent(0).model, sent(1).model], ["hello", "large", "fallback-model"]);
  });

  it("fall back to the other prompt", async () => {
    const { ask, sent } = await askAfter("Add a fallback prompt", [failure(400), answer()]);
    assert.deepEqual(
      [await ask(), sent(1).messages],
      ["hello", [{ role: "user", content: "A shorter prompt" }]],
    );
  });

  it("ask for less after an answer was cut short", async () => {
    const { ask, sent } = await askAfter("Add adaptive retry", [
      { body: { choices: [{ finish_reason: "length", message: {} }] } },
      answer(),
    ]);
    assert.deepEqual([await ask(), JSON.stringify(sent(1)).includes("much shorter")], ["hello", true]);
  });

  const provider = (model) =>
    APPS.ai.replace("const { chat }", "const provider").replace('chat("large")', model);
  const CACHED = {
    ...APPS,
    "a field that is undefined": APPS.openai.replace('model: "large",', 'model: "large", user: ticket.user,'),
    "text in a variable called output": APPS.openai
      .replace("(ticket: {", "({ text: output }: {")
      .replace("ticket.text", "output"),
    "the model's id alone": provider("provider.chat(ticket.text)").replace(
      "`Answer: ${ticket.text}`",
      '"Hello"',
    ),
    "a provider's method": provider('provider.chat("large")'),
    "a model object and a constant request": provider("model")
      .replace("\nexport", '\nconst model = provider.chat("large");\nexport')
      .replace("(ticket: {", "({ text }: {")
      .replace("ticket.text", "text"),
  };
  for (const [title, code] of Object.entries(CACHED)) {
    it(`serve a cached answer for the same input alone: ${title}`, async () => {
      const { ask } = await askAfter("Add a cache fallback", [answer(), failure(401)], undefined, code);
      const first = await ask("a");
      assert.deepEqual([JSON.stringify(first).includes("hello"), await ask("a")], [true, first]);
      await assert.rejects(ask("b"), (error) => (error.status ?? error.statusCode) === 401);
    });
  }

  it("keep throwing the provider's error until the degraded result is filled in", async () => {
    await assert.rejects((await askAfter("Add a degraded result", [failure(401)])).ask(), { status: 401 });
    const filled = await askAfter("Add a degraded result", [failure(401)], (code) =>
      code.replace("throw failure.error", 'return { choices: [{ message: { content: "later" } }] }'),
    );
    assert.equal(await filled.ask(), "later");
  });
});
