import assert from "node:assert/strict";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { applyEdits, TAB_STOP } from "../../../eslint-plugin/fixes/edit.js";
import { nameOfFile } from "../../../eslint-plugin/fixes/run-names/file-name.js";
import { refactorings } from "../../../eslint-plugin/standalone/index.js";
import { scratch, scratchApp } from "../../support/files.js";
import { applySuggestion, autofix, autowrap, fix, lint, OPENAI } from "../../support/lint.js";

const ASK = 'openai.embeddings.create({ model: "m", input: "a secret prompt" })';
const POST = 'fetch("https://llm.example/v1/chat/completions", { method: "POST", body })';
const POLICY = 'import { policy, protectedFetch } from "llm-recourse";\nconst llm = policy();\n';
const AI = 'import { openai } from "@ai-sdk/openai";\nimport { streamText, ToolLoopAgent } from "ai";\n';
const STREAM_TEXT = 'streamText({ model: openai("m"), prompt })';
const LOOP = `for (let n = 1; ; n++) {\n  try {\n    return await ${ASK};\n  } catch (error) {\n    if (n === 3) throw error;\n  }\n}`;
const ROUTE = "src/app/(shop)/api/chat/route.ts";

const summarize = (body) => `export async function summarize(prompt, body) {\n${body}\n}\n`;
const namesIn = (code) => [...code.matchAll(/\bname: (["'])(.*?)(?<!\\)\1/g)].map((match) => match[2]);

describe("the name that an edit gives a run", () => {
  const IN_CODE = {
    "a function": [summarize(`return ${ASK};`), "summarize"],
    "an arrow function": [`export const classify = () => ${ASK};`, "classify"],
    "a default export with a name": [`export default function draft() { return ${ASK}; }`, "draft"],
    "a method": [`export class Support { reply() { return ${ASK}; } }`, "Support.reply"],
    "a private method": [`export class Support { #reply() { return ${ASK}; } }`, "Support.reply"],
    "a field": [`export const Support = class { reply = () => ${ASK}; };`, "Support.reply"],
    "a plain method of a named class": [`export class Judge { run() { return ${ASK}; } }`, "Judge.run"],
    "a constructor": [`export class Index { constructor() { this.ready = ${ASK}; } }`, "Index"],
    "an object's method": [`export const support = { reply() { return ${ASK}; } };`, "support.reply"],
    "a CommonJS export": [`module.exports.translate = () => ${ASK};`, "translate"],
    "a wrapped function": [`export const translate = traced(cached(() => ${ASK}));`, "translate"],
    "a tool": [`export const weather = tool({ execute: () => ${ASK} });`, "weather.execute"],
    "a callback": [summarize(`const all = body.map(() => ${ASK});`), "summarize"],
    "a callback among options": [
      summarize(`const s = new ReadableStream({ start: () => ${ASK} });`),
      "summarize",
    ],
    "an inner function": [summarize(`const shorten = () => ${ASK};`), "shorten"],
    "an inner function that says nothing": [summarize(`const run = () => ${ASK};`), "summarize"],
    "a route": [`export async function POST() { return ${ASK}; }`, "api/chat POST"],
    "a wrapped route": [`export const GET = withAuth(() => ${ASK});`, "api/chat GET"],
    "a callback in a route": [
      `export const POST = () => respond({ execute: () => ${ASK} });`,
      "api/chat POST",
    ],
    "a worker": [`export default { fetch() { return ${ASK}; } };`, "api/chat fetch"],
    "a handler": [`exports.handler = () => ${ASK};`, "api/chat"],
    main: [`async function main() { await ${ASK}; }`, "api/chat"],
    "an anonymous default export": [`export default () => ${ASK};`, "api/chat"],
    "top-level code": [`await ${ASK};`, "api/chat"],
    "a top-level callback": [`const results = texts.map(() => ${ASK});`, "api/chat"],
    "a key that is prose": [`export const jobs = { "Sum up this text": () => ${ASK} };`, "jobs"],
    "a computed key": [`export class Support { [key]() { return ${ASK}; } }`, "Support"],
  };
  for (const [place, [code, name]] of Object.entries(IN_CODE))
    it(`is "${name}" in ${place}`, () => {
      assert.deepEqual(namesIn(fix(OPENAI + code, /^Wrap/, { file: ROUTE })), [name]);
    });

  const IN_EDITS = {
    "a stream": [
      OPENAI +
        summarize(
          'for await (const part of await openai.responses.create({ model: "m", stream: true })) log(part);',
        ),
      /^Wrap the stream/,
      "summarize",
    ],
    "a replaced loop": [OPENAI + summarize(LOOP), /^Replace the loop/, "summarize"],
    "a request": [summarize(`return ${POST};`), /^Send the request/, "summarize"],
    "the middleware": [AI + summarize(`return ${STREAM_TEXT};`), /middleware/, "summarize"],
    "an agent": [
      `${AI}const planner = new ToolLoopAgent({ model: openai("m") });\nplanner.generate({});\nplanner.stream({});`,
      /middleware/,
      "planner",
    ],
    "a client": [OPENAI + summarize(`return ${ASK};`), /^Protect every/, "openai"],
    "a client whose variable says nothing": [
      (OPENAI + summarize(`return ${ASK};`)).replace(/openai(?!")/g, "client"),
      /^Protect every/,
      "file",
    ],
    "a function's own client": [
      `import OpenAI from "openai";\n${summarize(`const openai = new OpenAI();\nreturn ${ASK};`)}`,
      /^Protect every/,
      "summarize",
    ],
    "a class's client": [
      `import OpenAI from "openai";\nexport class Support {\n#openai = new OpenAI();\nreply() { return this.#${ASK}; }\n}`,
      /^Protect every/,
      "Support.openai",
    ],
  };
  for (const [edit, [code, title, name]] of Object.entries(IN_EDITS))
    it(`is "${name}" for ${edit}`, () => assert.deepEqual(namesIn(fix(code, title)), [name]));

  describe("from the file's path", () => {
    const FILES = {
      "app/api/chat/route.ts": "api/chat",
      "src/pages/api/chat.ts": "api/chat",
      "src/routes/api/[id]/+server.ts": "api/[id]",
      "scripts/embed-docs.mjs": "scripts/embed-docs",
      "src/index.ts": "index",
      "app.js": "app",
      "../elsewhere/me/job.ts": "job",
      "<input>": "input",
    };
    for (const [file, name] of Object.entries(FILES))
      it(`is "${name}" for ${file}, on Windows too`, () => {
        const on = (paths, root) => nameOfFile(root, paths.resolve(root, file), paths);
        assert.deepEqual(
          [on(path.posix, "/home/me/shop"), on(path.win32, "C:\\Users\\me\\shop")],
          [name, name],
        );
      });

    it("has no folders where they would be the machine's", () => {
      assert.equal(nameOfFile("C:\\shop", "D:\\Users\\me\\job.ts", path.win32), "job");
      assert.equal(nameOfFile("/", "/home/me/job.ts", path.posix), "job");
    });

    it("starts at the file's package, wherever ESLint runs", () => {
      const cwd = scratch({ "apps/web/package.json": {} });
      assert.deepEqual(namesIn(autowrap(`${OPENAI}await ${ASK};`, { cwd, file: "apps/web/jobs/a.ts" })), [
        "jobs/a",
      ]);
    });

    it("is escaped, in the file's quotes", () => {
      const code = `${OPENAI}await ${ASK};`;
      const file = `it's "$&".ts`;
      assert.ok(autowrap(code, { file }).includes(String.raw`name: "it's \"$&\""`));
      assert.ok(autowrap(code.replaceAll('"', "'"), { file }).includes(String.raw`name: 'it\'s "$&"'`));
    });

    it("keeps the end of a long path", () => {
      const file = `${"department/".repeat(9)}chat/route.ts`;
      assert.deepEqual(namesIn(autowrap(`${OPENAI}export const POST = () => ${ASK};`, { file })), [
        `${"department/".repeat(5)}chat POST`,
      ]);
    });
  });

  describe("among others in the file", () => {
    const THREE = OPENAI + summarize(`await ${ASK};\nconst title = await ${ASK};\nawait ${POST};`);
    const NAMES = ["summarize", "summarize title", "summarize 2"];

    it("differs when all are fixed together", () => {
      assert.deepEqual(namesIn(autowrap(THREE)), NAMES);
      assert.deepEqual(namesIn(autowrap(POLICY + THREE)), NAMES);
    });

    it("differs when they are fixed in turn, in either order", () => {
      for (const end of [0, -1]) {
        let code = THREE;
        for (let left = 3; left; left--) {
          const { suggestions } = lint(code).at(end);
          code = applySuggestion(
            code,
            suggestions.find(({ desc }) => /^(Wrap|Send)/.test(desc)),
          );
        }
        assert.deepEqual(namesIn(code), NAMES);
      }
    });

    it("differs among the calls that one edit wraps", () => {
      const send = 'await client.send(new ConverseCommand({ modelId: "m" }));';
      const code = `import { BedrockRuntimeClient, ConverseCommand } from "@aws-sdk/client-bedrock-runtime";\nconst client = new BedrockRuntimeClient({});\n${summarize(`${send}\n${send}`)}`;
      assert.deepEqual(namesIn(fix(code, /2 calls/)), ["summarize", "summarize 2"]);
    });

    it("differs within the 64 characters that the log keeps", () => {
      const long = "a".repeat(70);
      const code = `${OPENAI}export async function ${long}() {\nawait ${ASK};\nawait ${ASK};\n}`;
      assert.deepEqual(namesIn(autowrap(code)), [long.slice(0, 64), `${long.slice(0, 62)} 2`]);
      const used = `${POLICY}llm.run(work, { name: "${long}" });\n${code}`;
      assert.deepEqual(namesIn(autowrap(used)).slice(1), [
        `${long.slice(0, 62)} 2`,
        `${long.slice(0, 62)} 3`,
      ]);
    });

    const USES = {
      "a run": 'llm.run(work, { name: "summarize" });',
      "a run of a policy that cannot be traced": "deps.llm.track(work, { name: `summarize` });",
      "a constant": 'const name = "summarize";\nconst options = { name };\nllm.stream(work, { ...options });',
      protectedFetch: 'protectedFetch(llm, { name: "summarize" });',
      "the middleware":
        'import { policyMiddleware as guard } from "llm-recourse/ai-sdk";\nguard(llm, { name: "summarize" });',
      "a request's own options": 'ask({ providerOptions: { recourse: { name: "summarize" } } });',
    };
    for (const [user, use] of Object.entries(USES))
      it(`differs from the name in ${user}`, () => {
        const code = `${POLICY}${OPENAI}${use}\n${summarize(`return ${ASK};`)}`;
        assert.equal(namesIn(autowrap(code)).at(-1), "summarize 2");
      });

    it("may be the name of something that is no run", () => {
      const code = `${OPENAI}register(tool, { name: "summarize" });\n${summarize(`return ${ASK};`)}`;
      assert.deepEqual(namesIn(autowrap(code)), ["summarize", "summarize"]);
    });
  });

  describe("under a refactoring", () => {
    const CHAT =
      'openai.chat.completions.create({ model: "m", messages: [{ role: "user", content: prompt }] })';
    const CODE = {
      "a bare call gets one": [CHAT, ["summarize"]],
      "a run keeps its own": [`llm.run(() => ${CHAT}, { name: "mine" })`, ["mine"]],
      "a run keeps one on a line of its own": [`llm.run(() => ${CHAT}, {\n  name: "mine",\n})`, ["mine"]],
      "a run without one gets none": [`llm.run(() => ${CHAT})`, []],
    };
    for (const [title, [call, names]] of Object.entries(CODE))
      it(title, () => {
        const text = POLICY + OPENAI + summarize(`return ${call};`);
        const offers = refactorings({
          text,
          file: "/project/a.ts",
          cwd: "/project",
          offset: text.indexOf(CHAT),
        });
        const results = offers.map(({ edits }) => applyEdits(text, edits));
        // A fallback has a name too, which is left to fill in.
        const ofRuns = results.map((code) => namesIn(code).filter((name) => !name.includes(TAB_STOP)));
        assert.deepEqual(ofRuns, Array(6).fill(names));
      });
  });

  it("reaches the log", async () => {
    const head = `import { policy } from "llm-recourse";\nexport const records = [];\nconst llm = policy({ onEvent: (record) => records.push(record) });\n`;
    const code = autofix(
      head + summarize(`return ${POST.replace("https://llm.example", "http://127.0.0.1:1")};`),
    );
    // The edited code is given a `fetch` of its own, so nothing is sent.
    const stubbed = code.replace('name: "summarize"', "$&, fetch: async () => Response.json({})");
    const app = await import(pathToFileURL(path.join(scratchApp({ "a.js": stubbed }), "a.js")).href);
    assert.notEqual(stubbed, code);
    await app.summarize();
    assert.deepEqual([...new Set(app.records.map(({ name }) => name))], ["summarize"]);
  });
});
