import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { applyEdits, lint, protect, sourceFiles } from "../../eslint-plugin/standalone/index.js";
import { cliInProcess } from "../support/cli.js";
import { scratch } from "../support/files.js";

const CLIENT = 'import OpenAI from "openai";\nexport const api = new OpenAI();\n';
const GEMINI = 'import { GoogleGenAI } from "@google/genai";\nexport const api = new GoogleGenAI({});\n';
const USES = 'import { api } from "./client";\n';
const CHAT = 'api.responses.create({ model: "m", input })';
const CONTENT = 'api.models.generateContent({ model: "m", contents: input })';
const asks = (call, name = "ask") => `${USES}export const ${name} = async (input) => (await ${call}).text;\n`;
const LOOP = (work) => `for (let n = 1; ; n++) {
    try {
      return await ${work};
    } catch (error) {
      if (n === 3 || error.status < 500) throw error;
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  }`;

/** What a bulk fix writes, by file, and why it leaves the rest. */
async function fixed(files, options = {}) {
  const cwd = scratch({ "package.json": {}, ...files });
  const requests = sourceFiles({ folder: cwd }).map((file) => ({
    file,
    cwd,
    text: fs.readFileSync(file, "utf8"),
  }));
  const { changes, left } = await protect({ files: requests, allRules: true, isTrusted: false, ...options });
  const nameOf = (file) => path.relative(cwd, file).replaceAll(path.sep, "/");
  return {
    texts: Object.fromEntries(changes.map(({ file, text }) => [nameOf(file), text])),
    edited: changes.flatMap(({ file, before }) => (before === undefined ? [] : nameOf(file))).sort(),
    reasons: left.map(({ reason }) => reason),
  };
}

describe("a bulk fix", () => {
  const AT_THE_CLIENT = {
    "is exported": { "client.ts": CLIENT, "a.ts": asks(CHAT), "b.ts": asks(CHAT) },
    "has a stream helper's call": {
      "client.ts": CLIENT,
      "a.ts": `${USES}export const ask = (input) => api.responses.stream({ model: "m", input });\n`,
    },
    "has a call that gives the SDK's own promise": {
      "client.ts": CLIENT,
      "a.ts": `${USES}export const ask = (input): APIPromise<unknown> => ${CHAT};\n`,
    },
    "comes from a factory with two branches": {
      "client.ts":
        'import OpenAI, { AzureOpenAI } from "openai";\nexport const make = (isAzure) => (isAzure ? new AzureOpenAI() : new OpenAI());\n',
      "a.ts": `import { make } from "./client";\nexport const ask = (input) => make(input.isAzure).responses.create({ model: "m", input });\n`,
    },
    "is handed to its user": {
      "client.ts": CLIENT,
      "a.ts": `import type OpenAI from "openai";\nexport const ask = (api: OpenAI, input) => ${CHAT};\n`,
    },
    "is Together's": {
      "client.ts": CLIENT.replace('"openai"', '"together-ai"'),
      "a.ts": asks('api.chat.completions.create({ model: "m", messages: input })'),
    },
    "is openai 4's": {
      "package.json": { dependencies: { openai: "^4.104.0" } },
      "client.ts": CLIENT,
      "a.ts": asks(CHAT),
    },
    "is @google/genai 2.23's": {
      "package.json": { dependencies: { "@google/genai": "2.23.0" } },
      "client.ts": GEMINI,
      "a.ts": asks(CONTENT),
    },
  };
  for (const [title, files] of Object.entries(AT_THE_CLIENT))
    it(`edits only a client that ${title}`, async () => {
      const { edited, texts, reasons } = await fixed(files);
      assert.deepEqual([edited, reasons], [["client.ts"], []]);
      assert.equal(
        texts["client.ts"].match(/fetch: protectedFetch\(llm, /g).length,
        texts["client.ts"].match(/new /g).length,
      );
    });

  const OTHER_VENDOR = `${USES}import Anthropic from "@anthropic-ai/sdk";
export async function either(input) {
  try {
    return await ${CHAT};
  } catch {
    return new Anthropic().messages.create({ model: "m", max_tokens: 9, messages: input });
  }
}
`;
  const WRAPPED = {
    "a probe": { "client.ts": CLIENT, "b.ts": asks(CHAT, "testApiKey") },
    "a call under the app's own fallback": { "client.ts": CLIENT, "b.ts": OTHER_VENDOR },
    "a call that is sent once, with an answer in reserve": {
      "client.ts": GEMINI,
      "a.ts": asks(CONTENT),
      "b.ts": `${USES}export const title = (input) => ${CONTENT}.catch(() => "Untitled");\n`,
    },
    "a call that chooses its retries": {
      "client.ts": CLIENT,
      "b.ts": asks(CHAT.replace("})", "}, { maxRetries: 8 })")),
    },
    "an upload, in a release built on node-fetch": {
      "package.json": { dependencies: { openai: "4.104.0" } },
      "client.ts": CLIENT,
      "b.ts": `${USES}export const send = (file) => api.files.create({ file });\n`,
    },
  };
  for (const [title, files] of Object.entries(WRAPPED))
    it(`wraps a call whose client also serves ${title}`, async () => {
      const { edited, texts } = await fixed({ "a.ts": asks(CHAT), ...files });
      assert.deepEqual([edited, /llm\.run/.test(texts["a.ts"])], [["a.ts"], true]);
    });

  it("offers the client's edit and the wrap for one call, each for its own file", () => {
    const cwd = scratch({ "package.json": {}, "client.ts": CLIENT });
    const [{ offers }] = lint({ file: path.join(cwd, "a.ts"), cwd, text: asks(CHAT) }).problems;
    const [{ file, text, edits }] = offers[0].elsewhere;
    assert.deepEqual(
      [file, offers[0].edits, offers[1].title],
      [path.join(cwd, "client.ts"), [], "Wrap the call in a retry policy"],
    );
    assert.match(applyEdits(text, edits), /new OpenAI\(\{ fetch: protectedFetch\(llm/);
  });

  it("gives a client's options a line each, if they no longer fit on one", async () => {
    const client = CLIENT.replace("()", "({ apiKey: process.env.THE_KEY_OF_THE_VENDOR, project })");
    const { texts } = await fixed({ "client.ts": client, "a.ts": asks(CHAT) });
    assert.match(
      texts["client.ts"],
      /OpenAI\(\{\n {2}apiKey: \S+,\n {2}project,\n {2}fetch: protectedFetch\(llm, \{ name: "client" \}\)\n\}\);/,
    );
  });

  it("keeps to the files that the command is given", async () => {
    const cwd = scratch({ "package.json": {}, "client.ts": CLIENT, "a.ts": asks(CHAT) });
    const { stdout } = await cliInProcess(cwd, ["fix", "a.ts"]);
    assert.match(stdout, /a\.ts\n +Wrap the call/);
    assert.equal(fs.readFileSync(path.join(cwd, "client.ts"), "utf8"), CLIENT);
  });

  const MODELS = {
    "a provider's model": ['provider("m")', 'wrap(provider("m"))'],
    "a model that a call makes": ["job.pick()", "wrap(job.pick())"],
    "an id": ['"vendor/m"', 'wrap("vendor/m", gateway)'],
    "what may be an id": ["job.model", "wrap(job.model, gateway)"],
  };
  for (const [title, [model, written]] of Object.entries(MODELS))
    it(`gives the middleware to ${title}, and changes nothing else in the call`, async () => {
      const call = (given) => `streamText({ model: ${given}, prompt: job.text })`;
      const { texts } = await fixed({
        "package.json": { dependencies: { ai: "6", "@ai-sdk/openai": "3" } },
        "a.ts": `import { openai as provider } from "@ai-sdk/openai";\nimport { streamText } from "ai";\nexport const chat = (job) => ${call(model)};\n`,
      });
      assert.ok(
        texts["a.ts"].includes(call(`policyMiddleware(llm, { name: "chat" }).${written}`)),
        texts["a.ts"],
      );
    });

  const OWN = `${CLIENT}export const ask = (input) => ${CHAT};\n`;
  const probe = (body) => `${CLIENT}export async function run(input) {\n${body}\n}\n`;
  const LEFT = {
    "a test": [{ "src/ask.test.ts": OWN }, /in a test/],
    "a test's helper": [{ "src/__tests__/ask.ts": OWN }, /in a test/],
    "an eval": [{ "evals/tone.ts": OWN }, /an eval/],
    "a script that uses a test runner": [{ "tone.ts": `import "vitest";\n${OWN}` }, /in a test/],
    "a function that checks a key": [{ "a.ts": OWN.replace("ask", "validateOpenAIKey") }, /a probe/],
    "a route that checks one": [{ "app/api/test-key/route.ts": OWN.replace("ask", "POST") }, /a probe/],
    "a call that is only timed": [
      { "a.ts": probe(`const start = Date.now();\nawait ${CHAT};\nreturn Date.now() - start;`) },
      /a probe/,
    ],
    "a call that only has to work": [
      { "a.ts": probe(`await ${CHAT};\nreturn { isValid: true };`) },
      /a probe/,
    ],
    "a retry of no model": [
      { "a.ts": `export async function save(db) {\n  ${LOOP("db.insert()")}\n}\n` },
      /no call to a model/,
    ],
  };
  for (const [title, [files, reason]] of Object.entries(LEFT))
    it(`leaves ${title}, and makes no policy for it`, async () => {
      const { texts, reasons } = await fixed(files);
      assert.deepEqual(texts, {});
      assert.match(reasons[0], reason);
    });

  const EDITED = {
    "a call that is timed, and whose answer is read": probe(
      `const start = Date.now();\nconst reply = await ${CHAT};\nreturn [reply.output, Date.now() - start];`,
    ),
    "a function that checks something else": OWN.replace("ask", "checkOrderStatus"),
    "a call that is made for its effect": probe(`await ${CHAT};\ninput.isDone = true;`),
  };
  for (const [title, text] of Object.entries(EDITED))
    it(`edits ${title}`, async () =>
      assert.deepEqual((await fixed({ "latest.ts": text })).edited, ["latest.ts"]));

  it("edits files and routes that are only named after tests", async () => {
    const names = ["app/api/tests/route.ts", "src/blood-test.ts"];
    assert.deepEqual((await fixed(Object.fromEntries(names.map((name) => [name, OWN])))).edited, names);
  });

  const POLICY = 'import { policy } from "llm-recourse";\n';
  it("gives a client no policy that is declared after the client is made", async () => {
    const { texts } = await fixed({
      "a.ts": `${POLICY}import OpenAI from "openai";\nconst make = () => new OpenAI();\nconst api = make();\nconst llm = policy();\nexport const ask = (input) => ${CHAT};\n`,
    });
    assert.match(texts["a.ts"], /import \{ llm as (\w+) \}[^]*protectedFetch\(\1, /);
  });

  it("wraps a call whose client is imported by the policy's file", async () => {
    const { edited } = await fixed({
      "client.ts": CLIENT,
      "limits.ts": `${USES}export const rateLimit = limitsOf(api);\n`,
      "llm-policy.ts": `${POLICY}import { rateLimit } from "./limits";\nexport const llm = policy({ rateLimit });\n`,
      "a.ts": asks(CHAT),
    });
    assert.deepEqual(edited, ["a.ts"]);
  });

  it("makes one policy file in a folder, in its users' style", async () => {
    const plain = OWN.replaceAll('"', "'").replaceAll(";", "");
    const { texts } = await fixed({ "src/a.ts": plain, "src/b.ts": plain, "src/c.js": OWN });
    assert.deepEqual(
      Object.keys(texts).filter((name) => name.includes("llm-policy")),
      ["src/llm-policy.ts"],
    );
    assert.match(texts["src/llm-policy.ts"], /from 'llm-recourse'\n[^]*policy\(\)\n$/);
  });

  it("does not wrap a chat that cannot recover, nor hide a signal that its call is not given", async () => {
    const chat = `${GEMINI}const chat = api.chats.create({ model: "m" });\nexport const say = (message) => chat.sendMessage({ message });\n`;
    const { texts, reasons } = await fixed({
      "package.json": { dependencies: { "@google/genai": "1.0.0" } },
      "a.ts": chat,
      "b.ts": `${GEMINI}export const ask = (input, signal) => ${CONTENT};\n`,
    });
    assert.match(reasons.join(), /^in this release of the SDK, a chat that has failed once fails for good$/);
    assert.match(texts["b.ts"], /abortSignal: attemptSignal/);
  });

  it("mends a helper that another file retries a model with", async () => {
    const { texts } = await fixed({
      "client.ts": CLIENT,
      "again.ts": `export async function again(work) {\n  ${LOOP("work()")}\n}\n`,
      "a.ts": `${USES}import { again } from "./again";\nexport const ask = (input) => again(() => ${CHAT});\n`,
    });
    assert.match(texts["again.ts"], /withJitter/);
  });

  it("with --suggestions makes the other edits too, says what to check, and edits a test only if it is named", async () => {
    const endless = `${CLIENT}export async function ask(input) {\n  ${LOOP(CHAT).replace("n === 3 || ", "")}\n}\n`;
    const cwd = scratch({
      "package.json": {},
      "a.ts": endless,
      "a.test.ts": OWN,
      ...LEFT["a retry of no model"][0],
      "b.ts": endless,
    });
    const { stdout } = await cliInProcess(cwd, ["fix", "--suggestions"]);
    assert.match(
      stdout,
      /a\.ts\n +Add jitter[^]*b\.ts\n[^]*\(check that [^]*Left for you\n +a\.test\.ts.*\n.*\n\n/,
    );
    assert.match(
      (await cliInProcess(cwd, ["fix", "--suggestions", "a.test.ts"])).stdout,
      /Made 1 edit in 1 file\. 0 findings left/,
    );
  });

  const IMPORTS = {
    "as its neighbours do, where it imports no file": [
      { "tools/list.ts": 'import { names } from "./names.ts";\n' },
      "",
      '"./llm-policy.ts"',
    ],
    "as the rest of its package does": [
      { "src/a/b.ts": 'import { names } from "./names.js";\n' },
      "",
      '"./llm-policy.js"',
    ],
    "with its real ending, where Node runs the file": [
      { "package.json": { scripts: { go: "node tools/ask.ts" } } },
      "",
      '"./llm-policy.ts"',
    ],
    "whatever a type's import looks like": [
      {},
      '// node tools/ask.ts\nimport type { Job } from "./types";\n',
      '"./llm-policy.ts"',
    ],
    "with the ending that its aliased imports have": [
      { "src/a.ts": 'import { b } from "./b.js";\n' },
      'import { a } from "@/a.ts";\n',
      '"./llm-policy.ts"',
    ],
    "by the alias that the file uses": [
      { "tsconfig.json": { compilerOptions: { paths: { "@/*": ["./src/*"] } } }, "src/a.ts": OWN },
      'import "@/a";\n',
      '"@/llm-policy"',
    ],
  };
  for (const [title, [files, head, specifier]] of Object.entries(IMPORTS))
    it(`imports the policy ${title}`, async () => {
      const { texts } = await fixed({ ...files, "tools/ask.ts": head + OWN });
      assert.equal(/import \{ llm \} from (".*")/.exec(texts["tools/ask.ts"])?.[1], specifier);
    });

  it("does not give a function for Deno the policy of the app round it", async () => {
    const { edited, reasons } = await fixed({
      "src/llm-policy.ts": 'import { policy } from "llm-recourse";\nexport const llm = policy();\n',
      "supabase/functions/_shared/ask.ts": OWN,
      "edge.ts": OWN.replace('"openai"', '"npm:openai"'),
    });
    assert.deepEqual([edited, reasons.map((reason) => /import map/.test(reason))], [[], [true, true]]);
  });
});
