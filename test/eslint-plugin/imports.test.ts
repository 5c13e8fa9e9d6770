import assert from "node:assert/strict";
import { scratch, writeFiles } from "../support/files.js";
import { rulesBroken, SLEEP } from "../support/lint.js";

const client = (options = "") =>
  `import OpenAI from "openai";\nexport const client = new OpenAI(${options});\n`;
const uses = (from) => `import { client } from "${from}";\nclient.embeddings.create(request);`;
const REPORTED = ["no-unprotected-call"];

const PROJECTS = {
  "a .js specifier for a .ts file": [uses("./client.js"), { "client.ts": client() }, REPORTED],
  "a folder's index, through export *": [
    uses("./lib"),
    { "lib/index.ts": 'export * from "zod";\nexport * from "./client";', "lib/client.ts": client() },
    REPORTED,
  ],
  "a client behind more `export *` than files are parsed": [
    uses("./lib"),
    {
      "lib/index.ts": [...Array(120).keys(), "last"].map((name) => `export * from "./${name}";`).join("\n"),
      ...Object.fromEntries([...Array(120).keys()].map((name) => [`lib/${name}.ts`, "export {};"])),
      "lib/last.ts": client(),
    },
    REPORTED,
  ],
  "a renamed re-export of a default": [
    uses("./a"),
    {
      "a.ts": 'export { default as client } from "./b";',
      "b.ts": 'import OpenAI from "openai";\nexport default new OpenAI();',
    },
    REPORTED,
  ],
  "tsconfig paths, with comments, a BOM and extends": [
    uses("@/client"),
    {
      "tsconfig.json": '\uFEFF{ // ours\r\n"extends": "./base.json", }',
      "base.json": { compilerOptions: { paths: { "@/*": ["./src/*"] } } },
      "src/client.ts": client(),
    },
    REPORTED,
  ],
  "package.json imports": [
    uses("#client"),
    { "package.json": { imports: { "#client": "./client.js" } }, "client.js": client() },
    REPORTED,
  ],
  "CommonJS exports": [
    'const { client } = require("./a");\nclient.embeddings.create(request);',
    { "a.js": 'const OpenAI = require("openai");\nmodule.exports = { client: new OpenAI() };' },
    REPORTED,
  ],
  "a file with a BOM, CRLF and a shebang": [
    uses("./a"),
    { "a.ts": `\uFEFF#!/usr/bin/env node\r\n${client().replaceAll("\n", "\r\n")}` },
    REPORTED,
  ],
  "a base class": [
    'import { Base } from "./a";\nexport class A extends Base {\n  ask() {\n    return this.api.embeddings.create(request);\n  }\n}',
    { "a.ts": `${client()}export class Base {\n  api = client;\n}` },
    REPORTED,
  ],
  "a client protected there": [uses("./a"), { "a.ts": client("{ maxRetries: 5 }") }, []],
  "built code": [uses("./dist/a.js"), { "dist/a.js": client() }, []],
  "a cycle": [uses("./a"), { "a.ts": 'export * from "./b";', "b.ts": 'export * from "./a";' }, []],
  "a file that does not parse": [uses("./a"), { "a.ts": "export const = ;" }, []],
  "a file past the size limit": [uses("./a"), { "a.ts": `${client()}//${"x".repeat(1_000_000)}` }, []],
  "a broken tsconfig": [uses("@/client"), { "tsconfig.json": '{ "extends": "missing" }' }, []],
  "a helper that retries, whatever its name": [
    `${client()}import { persist } from "./a";\npersist(() => client.embeddings.create(request));`,
    {
      "a.ts":
        "export async function persist(work) {\n  for (let n = 0; n < 3; n++) {\n    try {\n      return await work();\n    } catch {}\n  }\n}",
    },
    ["no-stacked-retries"],
  ],
  "a function that only other files call, each under a retry": [
    `${client()}export const think = () => client.embeddings.create(request);`,
    {
      "file.ts": "",
      "graph.ts": 'import { think } from "./file";\ngraph.addNode("think", think, { retryPolicy: {} });',
      "job.ts": 'import { think } from "./file";\nconst twice = () => think();\nwithRetry(twice);',
    },
    [],
  ],
  "a function that is retried here, and called bare there": [
    `${client()}export const think = () => client.embeddings.create(request);\nwithRetry(think);`,
    { "file.ts": "", "job.ts": 'import { think } from "./file";\nthink();' },
    REPORTED,
  ],
  "a workflow step that another file can stop": [
    'import { ask } from "./a";\nexport const run = (step) => step.do("ask", { retries: { limit: 3 } }, () => ask());',
    {
      "a.ts": `import { NonRetryableError } from "cloudflare:workflows";\n${client("{ maxRetries: 0 }")}export async function ask() {\n  try {\n    return await client.responses.create(request);\n  } catch (error) {\n    throw error.status < 500 ? new NonRetryableError() : error;\n  }\n}`,
    },
    [],
  ],
  "a function that another file calls in a try": [
    `${client()}export const think = () => client.embeddings.create(request);`,
    { "file.ts": "", "job.ts": 'import { think } from "./file";\nthink().catch(() => page);' },
    REPORTED,
  ],
  "a client that is handed in, where the project chooses its retries": [
    "export const ask = (services) => services.api.chat.completions.create(request);",
    { "a.ts": client("{ maxRetries: 5 }") },
    [],
  ],
  "a client that is handed in, where the project turns its retries off": [
    "export const ask = (services) => services.api.chat.completions.create(request);",
    { "a.ts": client("{ maxRetries: 0 }") },
    REPORTED,
  ],
  "a framework's default client": [
    'import { run } from "@openai/agents";\nrun(agent, text);',
    {
      "a.ts": `${client("{ maxRetries: 5 }")}import { setDefaultOpenAIClient } from "@openai/agents";\nsetDefaultOpenAIClient(client);`,
    },
    [],
  ],
  "a Temporal activity, handed to its worker": [
    `${client()}export const ask = () => client.embeddings.create(request);`,
    {
      "file.ts": "",
      "worker.ts":
        'import { Worker } from "@temporalio/worker";\nimport { ask } from "./file";\nWorker.create({ activities: { ask } });',
    },
    [],
  ],
  "a helper whose caller's hook stops it": [
    "export async function persist(work, onRetry) {\n  for (let n = 0; n < 3; n++) {\n    try {\n      return await work();\n    } catch (error) {\n      await onRetry({ error });\n    }\n  }\n}",
    {
      "file.ts": "",
      "a.ts":
        'import { persist } from "./file";\npersist(ask, ({ error }) => {\n  if (error.status < 500) throw error;\n});',
    },
    [],
  ],
  "a model's request, sent through the project's own fetch": [
    'import { timed } from "./a";\ntimed("https://x.test/v1/chat/completions", { method: "POST" });\ntimed("https://x.test/notes", { method: "POST" });',
    { "a.ts": "export const timed = (url, init) => fetch(url, { ...init, signal });" },
    REPORTED,
  ],
  "such a fetch that retries": [
    'import { send } from "./a";\nsend("https://x.test/v1/chat/completions", { method: "POST" });',
    { "a.ts": "export const send = (url, init) => fetch(url, init).catch(() => send(url, init));" },
    [],
  ],
  "such a fetch in a run": [
    'import { send } from "./a";\nsend("https://x.test/v1/chat/completions", { method: "POST" });',
    { "a.ts": "export const send = (url, init) => llm.run(() => fetch(url, init));" },
    [],
  ],
  "such a fetch in a loop": [
    'import { send } from "./a";\nsend("https://x.test/v1/chat/completions", { method: "POST" });',
    {
      "a.ts":
        "export async function send(url, init) {\n  for (const ms of waits) try { return await fetch(url, init); } catch {}\n}",
    },
    [],
  ],
  "a helper that does not": [
    `${client()}import { timed } from "./a";\ntimed(() => client.embeddings.create(request));`,
    { "a.ts": "export const timed = (work) => work();" },
    REPORTED,
  ],
  "a guard and a delay defined there": [
    `${SLEEP}import { fatal, delayFor } from "./a";\nexport async function f(work) {\n  for (let n = 0; n < 3; n++) {\n    try {\n      return await work();\n    } catch (error) {\n      if (fatal(error)) throw error;\n      await sleep(delayFor(n));\n    }\n  }\n}`,
    {
      "a.ts":
        "export const fatal = (error) => error.status === 404;\nexport const delayFor = (n) => n * 100;",
    },
    ["no-retry-on-permanent-error", "require-jitter"],
  ],
};

describe("following imports", () => {
  for (const [title, [code, files, expected]] of Object.entries(PROJECTS))
    it(title, () => assert.deepEqual(rulesBroken(code, { cwd: scratch(files) }), expected));

  it("works on espree, and can be turned off", () => {
    const options = { cwd: scratch({ "a.js": client() }), file: "main.js", parser: null };
    assert.deepEqual(
      [
        rulesBroken(uses("./a.js"), options),
        rulesBroken(uses("./a.js"), { ...options, settings: { followImports: false } }),
      ],
      [REPORTED, []],
    );
  });

  it("sees a file appear, and an edit of the same size, in one process", () => {
    const cwd = scratch();
    const after = (files) => rulesBroken(uses("./a"), { cwd: writeFiles(cwd, files) });
    assert.deepEqual(
      [
        after({}),
        after({ "a.ts": client("{ maxRetries: 0 }") }),
        after({ "a.ts": client("{ maxRetries: 5 }") }),
      ],
      [[], REPORTED, []],
    );
  });
});
