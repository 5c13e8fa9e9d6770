import { buildSync } from "esbuild";
import assert from "node:assert/strict";
import path from "node:path";
import ts from "typescript";
import { answer, startProvider } from "../support/fake-provider.js";
import { ROOT, scratchApp } from "../support/files.js";
import { markedLines, NODE, reportOf, start, stopAll, underDrill } from "./support/command.js";

const IMPORTS = `import Anthropic from "@anthropic-ai/sdk";
import axios from "axios";
import OpenAI from "openai";
`;
const REQUIRES = IMPORTS.replace(/import (\w+) from (".+");/g, "const $1 = require($2);");

/** What a compiler drops or expands, so that no later line stays where it was. */
const TYPES = `
interface Message {
  role: "user";

  content: string;
}

type Ask = (
  prompt: string,
) => Promise<Message>;

enum Tone { Calm, Brisk }
`;

const CALLS = `
/*
 * A comment of some lines,
 *
 * and blank ones after it.
 */



const url = process.env.VENDOR_URL, apiKey = "fake";
const openai = new OpenAI({ baseURL: url + "/v1", apiKey });
const anthropic = new Anthropic({ baseURL: url, apiKey, openTelemetry: false });
const body = (content) => ({ model: "m", max_tokens: 9, messages: [{ role: "user", content }] });

async function afterAWait() {
  await new Promise((resolve) => setTimeout(resolve, 1));
  const completion = await openai.chat.completions.create({ // line: afterAWait
    model: "m",
    messages: body("one").messages,
  });
  return completion.id;
}

// It is not awaited here, so no async stack leads back to it.
function returned() {
  return anthropic.messages.create(body("two")); // line: returned
}

class Helper {
  async stream() {
    const stream = anthropic.messages.stream(body("three")); // line: stream

    return await stream.finalText();
  }
}

const overHttp = () =>
  axios.post(url + "/v1/chat/completions", body("four")); // line: overHttp

async function raw() {
  const request = { method: "POST", body: JSON.stringify(body("five")) };
  await fetch(url + "/v1/chat/completions", request); // line: raw
}

const run = () => Promise.allSettled([afterAWait(), returned(), new Helper().stream(), overHttp(), raw()]);
`;

const ESM = `${IMPORTS}${CALLS}run();\n`;
const COMMON_JS = `${REQUIRES}${CALLS}run();\n`;
const TYPESCRIPT = `${IMPORTS}${TYPES}${CALLS}run();\n`;
const EXPORTED = `${IMPORTS}${TYPES}${CALLS}export { run };\n`;

const bin = (name) => path.join(ROOT, name);
const compile = (compilerOptions) =>
  ts.transpileModule(TYPESCRIPT, {
    fileName: "calls.ts",
    compilerOptions: { target: "es2022", removeComments: true, esModuleInterop: true, ...compilerOptions },
  });
const compiled = compile({ module: "es2022", sourceMap: true, sourceRoot: "../src" });
const downleveled = compile({ module: "commonjs", target: "es2016", inlineSourceMap: true });

const bundled = buildSync({
  stdin: {
    contents: `import OpenAI from "openai";
const openai = new OpenAI({ baseURL: process.env.VENDOR_URL + "/v1", apiKey: "fake" });
openai.chat.completions.create({ model: "m", messages: [] }).catch(() => {});`,
    resolveDir: import.meta.dirname,
  },
  bundle: true,
  platform: "node",
  write: false,
});

const jestTransformer = (hasMap) => `const { transformSync } = require("esbuild");
exports.process = (text, sourcefile) =>
  transformSync(text, { loader: "ts", format: "cjs", sourcefile, sourcemap: ${hasMap && '"both"'} });`;

const FILES = {
  "esm/calls.mjs": ESM,
  "commonjs/calls.cjs": COMMON_JS,
  "tsx/calls.ts": TYPESCRIPT,
  "tsx/calls.cts": TYPESCRIPT,
  "tsx/main.ts": 'import "./calls.js";\nimport "./calls.cjs";',
  "compiled/src/calls.ts": TYPESCRIPT,
  "compiled/dist/calls.js": compiled.outputText,
  "compiled/dist/calls.js.map": compiled.sourceMapText,
  "inline/calls.ts": TYPESCRIPT,
  "inline/calls.cjs": downleveled.outputText,
  "bundle/calls.cjs": bundled.outputFiles[0].text,
  "worker/calls.mjs": ESM,
  "worker/main.mjs": `import { Worker } from "node:worker_threads";
new Worker(new URL("calls.mjs", import.meta.url));`,

  "vitest/calls.ts": EXPORTED,
  "vitest/calls.test.ts": `import { test } from "vitest";
import { run } from "./calls";
test("calls", async () => void (await run()), 120_000);`,

  "jest/package.json": {
    jest: {
      transform: { "unmapped\\.ts$": "./unmapped.cjs", "\\.ts$": "./mapped.cjs", "\\.js$": "babel-jest" },
      cacheDirectory: "<rootDir>/node_modules/.cache",
      testTimeout: 120_000,
      watchman: false,
    },
  },
  "jest/mapped.cjs": jestTransformer(true),
  "jest/unmapped.cjs": jestTransformer(false),
  "jest/typed.ts": EXPORTED,
  "jest/unmapped.ts": EXPORTED,
  "jest/plain.js": `${REQUIRES}${CALLS}exports.run = run;\n`,
  "jest/calls.test.js": `for (const file of ["./typed.ts", "./unmapped.ts", "./plain.js"])
  test(file, async () => void (await require(file).run()));`,
};

/** Each runs in a child process of the drill's command, so that one drill serves all. */
const COMMANDS = [
  [bin("test/node_modules/jest/bin/jest.js"), "--rootDir=jest", "--config=jest/package.json"],
  [bin("test/node_modules/vitest/vitest.mjs"), "run", "--root=vitest"],
  [bin("node_modules/tsx/dist/cli.mjs"), "tsx/main.ts"],
  ["esm/calls.mjs"],
  ["commonjs/calls.cjs"],
  ["compiled/dist/calls.js"],
  ["--enable-source-maps", "inline/calls.cjs"],
  ["worker/main.mjs"],
  ["bundle/calls.cjs"],
];
const MAIN = `import { spawnSync } from "node:child_process";
for (const args of ${JSON.stringify(COMMANDS)})
  if (spawnSync(process.execPath, args, { stdio: "inherit" }).status !== 0) process.exitCode = 1;`;

const SOURCES = {
  "an ES module": "esm/calls.mjs",
  CommonJS: "commonjs/calls.cjs",
  "an ES module under tsx": "tsx/calls.ts",
  "CommonJS under tsx": "tsx/calls.cts",
  "TypeScript under Vitest": "vitest/calls.ts",
  "TypeScript under Jest": "jest/typed.ts",
  "JavaScript under Jest, which Babel reprints": "jest/plain.js",
  "compiled output with a source map beside it": "compiled/src/calls.ts",
  "output with no async functions, under --enable-source-maps": "inline/calls.ts",
  "a worker thread": "worker/calls.mjs",
};
const UNMAPPED = "jest/unmapped.ts";

describe("the lines of a drill's verdicts", function () {
  this.timeout(300_000);
  let vendor, ran;

  const linesOf = (source) => Object.values(markedLines(FILES[source]));
  const ranIn = (source) => ran.filter(({ file }) => file === source).sort((a, b) => a.line - b.line);

  before(async () => {
    vendor = await startProvider([answer()]);
    const app = scratchApp({ ...FILES, "main.mjs": MAIN });
    const result = await start(app, underDrill(["auth"], [NODE, "main.mjs"]), { VENDOR_URL: vendor.url })
      .ended;
    const { calls, exitCode } = reportOf(result);
    assert.equal(exitCode, 0, result.stderr);
    ran = calls.filter(({ runs }) => runs);
  });

  after(() => (stopAll(), vendor.close()));

  for (const [title, source] of Object.entries(SOURCES))
    it(`are right in ${title}`, () => {
      assert.deepEqual(
        ranIn(source).map(({ line, verdict, runs, lineInDoubt }) => [line, verdict, runs, lineInDoubt]),
        linesOf(source).map((line) => [line, "failed", 1, false]),
      );
    });

  it("are right or said to be in doubt in transformed code with no source map", () => {
    assert.equal(
      ranIn(UNMAPPED).reduce((sum, { runs }) => sum + runs, 0),
      linesOf(UNMAPPED).length,
    );
    const isWrong = ({ line, lineInDoubt }) => !lineInDoubt && !linesOf(UNMAPPED).includes(line);
    assert.deepEqual(ranIn(UNMAPPED).filter(isWrong), []);
  });

  it("are in doubt in a bundle that holds the SDK and has no source map", () => {
    assert.deepEqual(
      ranIn("bundle/calls.cjs").map(({ verdict, lineInDoubt }) => [verdict, lineInDoubt]),
      [["failed", true]],
    );
  });

  it("are in no other file, and no request escapes the drill", () => {
    const sources = [...Object.values(SOURCES), UNMAPPED, "bundle/calls.cjs"];
    assert.deepEqual(
      ran.filter(({ file }) => !sources.includes(file)),
      [],
    );
    assert.equal(vendor.requests.length, 0);
  });
});
