import assert from "node:assert/strict";
import { scratch } from "../../support/files.js";
import { autofix, autowrap, lint } from "../../support/lint.js";

const OPENAI = 'import OpenAI from "openai";\nexport const openai = new OpenAI();\n';
const GENAI =
  'import { GoogleGenAI, mcpToTool } from "@google/genai";\nexport const ai = new GoogleGenAI({});\n';
const AI =
  'import { embedMany, generateText, streamText } from "ai";\nimport { openai } from "@ai-sdk/openai";\n';
const AXIOS = 'import axios from "axios";\nconst URL = "https://llm.example/v1/chat/completions";\n';
const ASK = 'openai.embeddings.create({ model: "m", input: "a" })';
const fn = (body, params = "") => `export async function f(${params}) {\n  ${body}\n}\n`;
const chat = (messages) => `openai.chat.completions.create({ model: "m", messages: ${messages} })`;
const upload = (request, before = "", params = "") =>
  `import fs from "node:fs";\n${OPENAI}${fn(`${before}\n  return openai.audio.transcriptions.create(${request});`, params)}`;
const withTools = (config, before = "") =>
  GENAI +
  fn(
    `${before}\n  return ai.models.generateContent({ model: "m", contents: "a", config: ${config} });`,
    "tools",
  );
const packages = (dependencies) => ({ "package.json": { dependencies } });
const VEC = `${OPENAI}export const embed = () => ${ASK};\n`;
const RETRIER = 'import pRetry from "p-retry";\n';

/** Code, a pattern, and the project's other files. The pattern is of the edited code, or of the message. */
const AUTOMATIC = {
  "protectedFetch leaves the SDK to renew its token": [
    `import Anthropic from "@anthropic-ai/sdk";\nconst api = new Anthropic({ credentials });\napi.beta.messages.toolRunner({});`,
    /\{ credentials, fetch: protectedFetch\(llm, \{ name: "file" \}\) \}/,
  ],
  "protectedFetch leaves the SDK to retry after its timeout": [
    'import OpenAI from "openai";\nconst api = new OpenAI({ timeout: 5000 });\napi.chat.completions.runTools({});',
    /\{ timeout: 5000, fetch: protectedFetch\(llm, \{ name: "file" \}\) \}/,
  ],
  "its model has a signal bound to it, which a second would replace": [
    'import { ChatOpenAI } from "@langchain/openai";\nconst model = new ChatOpenAI({ maxRetries: 0 }).withConfig({ signal });\nawait model.invoke("a");',
    /llm\.run\(\(\) => model\.invoke\("a"\)/,
  ],
  "one caller only sets a context": [
    `import { AsyncLocalStorage } from "node:async_hooks";\n${VEC}embed();\nnew AsyncLocalStorage().run(1, embed);`,
    /llm\.run/,
  ],
  "Google's request is a variable with no config": [
    GENAI +
      fn('const request = { model: "m", contents: "a" };\n  return ai.models.generateContent(request);'),
    /\.\.\.request, config: \{ abortSignal: signal \}/,
  ],
  "ChatOpenAI asked again for an answer that failed its schema": [
    `import { ChatOpenAI } from "@langchain/openai";\n${fn('return new ChatOpenAI().withStructuredOutput(schema).invoke("a");')}`,
    /maxAttempts: \{ unlessPermanent: 7, token_limit: 1 \}/,
  ],
  "axios has its key in a variable": [
    AXIOS +
      fn("const config = { headers: { Authorization: key } };\n  return axios.post(URL, {}, config);", "key"),
    /target: \[URL, config\.headers\]/,
  ],
  "a shared list may be absent": [
    `${OPENAI}let stop;\nexport const add = (word) => (stop ??= []) && stop.push(word);\n${fn('return openai.completions.create({ model: "m", stop });')}`,
    /stop: stop && \[\.\.\.stop\]/,
  ],
  "a shared list that may be absent has a default": [
    OPENAI +
      fn('await openai.completions.create({ model: "m", stop: stop ?? [] });\n  stop?.push("a");', "stop"),
    /stop: \(stop && \[\.\.\.stop\]\) \?\? \[\]/,
  ],
  "a list is shared by way of a parameter": [
    `${OPENAI}const log = [];\n${fn(`return ${chat("all")};`, "all")}export const say = (m) => log.push(m) && f(log);`,
    /\[\.\.\.all\]/,
  ],
  "a list comes from a store": [
    OPENAI + fn(`const log = store.get(id);\n  log.push(id);\n  return ${chat("log")};`, "id"),
    /\[\.\.\.log\]/,
  ],
  "a list is destructured": [
    `${OPENAI}export class A {\n  add(m) { this.state.log.push(m); }\n  ask() {\n    const { log } = this.state;\n    return ${chat("log")};\n  }\n}`,
    /\[\.\.\.log\]/,
  ],
  "a list that grows is turned into text": [
    `${OPENAI}const log = [];\nexport const add = (m) => log.push(m);\n${fn(`return ${ASK.replace('"a"', "`${log}`")};`)}`,
    /const request/,
  ],
  "tools are added by Object.assign": [
    AI +
      fn(
        'const request = { model: openai("m") };\n  Object.assign(request, { tools });\n  return generateText(request);',
        "tools",
      ),
    /policyMiddleware/,
  ],
  "a model is assigned in thirty branches": [
    AI +
      fn(
        `let model;\n${Array.from({ length: 30 }, (_, n) => `if (id === ${n}) model = openai("m${n}");`).join("\n")}\n  return streamText({ model });`,
        "id",
      ),
    /policyMiddleware/,
  ],
  "the AI SDK's timeout is for all attempts": [
    AI + fn('return generateText({ model: openai("m"), timeout: 300 });'),
    /policyMiddleware/,
  ],
  "a signal would end Mistral's timeout": [
    `import { Mistral } from "@mistralai/mistralai";\n${fn('return new Mistral({ timeoutMs: 200 }).chat.complete({ model: "m" });')}`,
    /\(\) => client\.chat\.complete\(\{ model: "m" \}\)/,
  ],
  "a timeout may be longer than an attempt's": [
    OPENAI.replace("OpenAI()", "OpenAI({ timeout: +process.env.MS })") + `await ${ASK};`,
    /attemptMs: Infinity/,
  ],
  "axios is told which statuses are good, and whose key to use": [
    `import axios from "axios";\n${fn('return axios.post("https://llm.example/v1/chat/completions", JSON.stringify({ model: "m" }), { validateStatus: (s) => s < 500, headers: { Authorization: user.key } });', "user")}`,
    /target: \["https:[^"]+", options\.headers, "m"\]/,
  ],
  "a method is cast to take anything": [
    OPENAI + fn("return (openai.embeddings as any).create({ model: job.model, extra: 1 });", "job"),
    /extra: 1 \};/,
  ],
  "a shared list is copied": [
    `${OPENAI}const log = [];\n${fn(`log.push(m);\n  return ${chat("log")};`, "m")}`,
    /messages: \[\.\.\.log\]/,
  ],
  "a shared list is copied inside its cast": [
    `${OPENAI}const log = [];\n${fn(`log.push(m);\n  return ${chat("log as Turn[]")};`, "m")}`,
    /messages: \[\.\.\.log\] as Turn\[\]/,
  ],
  "a list that may be absent is copied inside its cast": [
    GENAI +
      fn(
        'await ai.models.generateContent({ model: "m", contents: log as unknown as Part[] });\n  log.push(1);',
        "log",
      ),
    /contents: \(log && \[\.\.\.log\]\) as unknown as Part\[\]/,
  ],
  "a list from a method that is only named like a copy is copied": [
    `${OPENAI}const all = [];\nconst store = { slice: () => all };\n${fn(`const log = store.slice();\n  log.push(m);\n  return ${chat("log")};`, "m")}`,
    /messages: \[\.\.\.log\]/,
  ],
  "a list of the call's own is not": [
    OPENAI + fn(`const log = [m];\n  log.push(m);\n  return ${chat("log")};`, "m"),
    /messages: log \}/,
  ],
  "a client that is replaced is read once": [
    `${OPENAI}export class A {\n  api = openai;\n  reset() { this.api = new OpenAI(); }\n  ask() { return this.${ASK.replace("openai", "api")}; }\n}`,
    /const api = this\.api;[^]*api\.embeddings[^]*target: \[api, "m"\]/,
  ],
  "a file is opened by each attempt": [
    upload("{ model: job.model, file: fs.createReadStream(job.path) }", "", "job"),
    /const filePath = job\.path;[^]*=>[^]*createReadStream\(filePath\)/,
  ],
  "a file object is uploaded": [upload('{ model: "m", file }', "", "file: File"), /llm\.run/],
  "an upload that cannot be seen goes through the client's fetch": [
    upload("{ model: 'm', file }", "", "file").replace("export const", "const"),
    /fetch: protectedFetch\(llm, \{ name: "openai" \}\)/,
  ],
  "Google's tools are only declared": [withTools("{ tools: [{ functionDeclarations: tools }] }"), /llm\.run/],
  "Google's tools are mapped to declarations, and more are pushed": [
    withTools(
      "{ tools: all }",
      "const all = [...tools.map((tool) => ({ functionDeclarations: [tool] }))];\n  all.push({ googleSearch: {} });",
    ),
    /llm\.run/,
  ],
  "an old release takes no signal": [
    `import { GoogleGenerativeAI } from "@google/generative-ai";\nconst model = new GoogleGenerativeAI("k").getGenerativeModel({});\nawait model.generateContent("a");`,
    /\(\) => model\.generateContent\("a"\)/,
    packages({ "@google/generative-ai": "0.14.1" }),
  ],
  "a comment stays above the request that it describes": [
    OPENAI + fn(`// Be brief.\n  return ${chat("job.log")};`, "job"),
    /Be brief\.\s+const request/,
  ],
  "a directive stays above the statement that it is for": [
    OPENAI + fn(`// prettier-ignore\n  return ${chat("job.log")};`, "job"),
    /const request.*\s+\/\/ prettier-ignore\s+return/,
  ],
  "Google's tools are not called for it": [
    withTools("{ tools, automaticFunctionCalling: { disable: true } }"),
    /llm\.run/,
  ],
  "an AI SDK call with a callback gets the middleware": [
    AI + fn('return generateText({ model: openai("m"), onStart });', "onStart"),
    /policyMiddleware\(llm, \{ name: "file" \}\)\.wrap\(openai\("m"\)\), onStart \}/,
  ],
  "the model may be an id": [
    AI + fn("return streamText({ model });", "model: string"),
    /policyMiddleware.*\.wrap\(model, gateway\)/,
  ],
  "an address that is a parameter is in the target": [
    `import axios from "axios";\n${fn('return axios.post(`${base}/chat/completions`, { model: "m" });', "base")}`,
    /target: \[`\$\{base\}\/chat\/completions`, "m"\]/,
  ],
  "a Bedrock client made for each call is not the target": [
    `import { BedrockRuntimeClient, ConverseCommand } from "@aws-sdk/client-bedrock-runtime";\n${fn("return new BedrockRuntimeClient().send(new ConverseCommand(input));", "input")}`,
    /new BedrockRuntimeClient\(\{ maxAttempts: 1 \}\)[^]*target: command\.input\.modelId/,
  ],
  "ChatBedrockConverse is told in the way that it obeys": [
    `import { ChatBedrockConverse } from "@langchain/aws";\n${fn('return new ChatBedrockConverse({ model: "m" }).invoke("a");')}`,
    /model: "m", clientOptions: \{ maxAttempts: 1 \} \}[^]*\{ name: "file", target: model \}/,
  ],
  "LangChain's attempts and waits are carried over": [
    `import { ChatGroq } from "@langchain/groq";\n${fn('return new ChatGroq().invoke("a");')}`,
    /maxAttempts: 7,\s+backoff: \{ baseMs: 2000, maxMs: 64000 \}/,
  ],
  "TypeScript is too old for satisfies": [
    OPENAI + fn(`return ${chat('[{ role: "user", content: m.text }]')};`, "m"),
    /role: "user" as const, content: m\.text \}\] \};/,
    packages({ typescript: "4.8.4" }),
  ],
  "two statements share the import's line": [
    `import OpenAI from "openai"; const openai = new OpenAI()\nconst a = 1\nconst b = 2\nawait ${ASK}`,
    /const llm = policy\(\);\s+const openai/,
  ],
  "a retry in a test is no caller": [
    VEC,
    /llm\.run/,
    { "a.test.ts": `${RETRIER}import { embed } from "./file";\npRetry(embed);` },
  ],
  "another function of the same name is retried": [
    VEC,
    /llm\.run/,
    { "b.ts": `${RETRIER}import { embed } from "other";\npRetry(embed);` },
  ],
};

const SUGGESTED = {
  "a caller's loop repeats it until it gives something": [
    `${VEC}for (let attempt = 0; attempt < 3; attempt++) if (await quietly()) break;\nconst quietly = () => embed().catch(() => null);`,
    /the retry at file\.ts:4/,
  ],
  "a caller's loop waits, and repeats it until it gives something": [
    `${VEC}const quietly = async () => { try { return await embed(); } catch { return null; } };\nfor (let n = 0; n < 3; n++) {\n  if (await quietly()) break;\n  await new Promise((resolve) => setTimeout(resolve, Math.random()));\n}`,
    /the retry at file\.ts:5/,
  ],
  "TanStack Query retries it": [`${OPENAI}useQuery({ queryFn: () => ${ASK} });`, /the retry at file\.ts:3/],
  "axios has a response interceptor": [
    `${AXIOS}axios.interceptors.response.use(undefined, again);\naxios.post(URL, {});`,
    /interceptors neither retry/,
  ],
  "axios takes every status for an answer": [
    `${AXIOS}axios.post(URL, {}, { validateStatus: () => true });`,
    /`validateStatus` rejects/,
  ],
  "it is retried under another name": [
    VEC,
    /retry at b\.ts/,
    {
      "index.ts": 'export { embed as vector } from "./file";',
      "b.ts": `${RETRIER}import { vector } from "./index";\npRetry(vector);\nvector();`,
    },
  ],
  "it is retried as a default export": [
    `${OPENAI}const embed = () => ${ASK};\nexport default embed;`,
    /retry at b\.ts/,
    { "b.ts": `${RETRIER}import work from "./file";\npRetry(work.bind(null));\nwork();` },
  ],
  "it is retried through require": [
    `const OpenAI = require("openai");\nconst openai = new OpenAI();\nmodule.exports = () => ${ASK};`,
    /retry at b\.js/,
    { "b.js": 'const work = require("./file");\nwithRetry(() => work());\nwork();' },
  ],
  "it is retried inside a wrapper": [
    `${OPENAI}export const embed = memo(() => ${ASK});`,
    /retry at b\.ts/,
    { "b.ts": `${RETRIER}import { embed } from "./file";\npRetry(embed);` },
  ],
  "it is retried out of a table": [
    `${OPENAI}export const table = { a: () => ${ASK} };`,
    /retry at b\.ts/,
    { "b.ts": `${RETRIER}import { table } from "./file";\npRetry(() => table[name]());\ntable.a();` },
  ],
  "RxJS retries it": [OPENAI + fn(`return defer(() => ${ASK}).pipe(retry(3));`), /the retry at file\.ts:4/],
  "a message in a shared list is changed": [
    `${OPENAI}const log = [{}];\n${fn(`log[0].content = m;\n  return ${chat("log")};`, "m")}`,
    /`log` is not changed while/,
  ],
  "a list grows as soon as the call has started": [
    OPENAI + fn(`const reply = ${chat("log")};\n  log.push(1);\n  return reply;`, "log"),
    /`log` is not changed while/,
  ],
  "a shared request is changed": [
    `${OPENAI}const request = {};\n${fn("request.input = m;\n  return openai.embeddings.create(request);", "m")}`,
    /`request` is not changed/,
  ],
  "nothing can go ahead of a conditional call": [
    OPENAI + fn(`return job.done ?? ${chat("job.log")};`, "job"),
    /arguments come out the same/,
  ],
  "a type error is silenced": [
    OPENAI + fn(`// @ts-expect-error\n  return ${chat("job.log")};`, "job"),
    /`@ts-` comment/,
  ],
  "an upload is a parameter": [upload('{ model: "m", file }', "", "file"), /not a stream/],
  "Google's tools cannot be seen": [withTools("{ tools }"), /no callable tools/],
  "Google's tools are collected": [
    withTools("{ tools: all }", "const all = [];\n  all.push(...tools);"),
    /no callable tools/,
  ],
  "the call is many requests": [
    AI + fn('return embedMany({ model: openai.embedding("m"), values });', "values"),
    /few requests/,
  ],
  "the file expects a RetryError": [
    `${AI}import { RetryError } from "ai";\n${fn('return generateText({ model: openai("m") });')}`,
    /nothing needs `RetryError`/,
  ],
  "a LangChain model has not been measured": [
    `import { ChatCohere } from "@langchain/cohere";\n${fn('return new ChatCohere().invoke("a");')}`,
    /obeys `maxRetries: 0`/,
  ],
  "protectedFetch would share one timeout": [
    'import OpenAI from "openai";\nconst api = new OpenAI({ timeout: 5000, maxRetries: 0 });\napi.chat.completions.runTools({});',
    /timeout is long enough/,
    packages({}),
  ],
  "one of two callers retries": [
    `${RETRIER}${VEC}embed();\npRetry(embed, options);`,
    /the retry at file\.ts:6/,
  ],
  "a caller's caller retries, in another file": [
    VEC,
    /the retry at job\.ts:2/,
    {
      "index.ts":
        'import { embed as e } from "./file";\nexport default async function index() { await e(); }',
      "jobs/job.ts": `import index from "../index"; ${RETRIER}pRetry(index);\nindex();`,
    },
  ],
  "a method is retried through its interface": [
    `${OPENAI}export class A implements Embedder {\n  vectorOf() { return ${ASK}; }\n}`,
    /the retry at b\.ts:1/,
    { "b.ts": "export const f = (embedder) => [withRetry(() => embedder.vectorOf()), embedder.vectorOf()];" },
  ],
  "a caller races it": [`${VEC}await Promise.race([embed(), late]);`, /aborted when the race at file\.ts:4/],
};

const REFUSED = {
  "another file reads the answer from its client's promise": [
    'import ky from "ky";\nexport const post = () => ky.post("https://llm.example/v1/chat/completions", { json: {} });',
    /methods of the SDK's own promise/,
    { "b.ts": 'import { post } from "./file";\npost().json();' },
  ],
  "it is sent through a function of the project": [
    'import { timed } from "./b";\nawait timed("https://llm.example/v1/chat/completions", { method: "POST" });',
    /what the project's function does with a failure/,
    { "b.ts": "export const timed = (url, init) => fetch(url, init);" },
  ],
  "it is an agent whose tools cannot be seen": [
    'import { run } from "@openai/agents";\nawait run(agent, "a");',
    /it may run tools/,
  ],
  "a file is opened by its descriptor": [
    upload('{ model: "m", file: fs.createReadStream("a", { fd }) }', "", "fd"),
    /read only once/,
  ],
  "axios would make a form of a stream": [
    `import axios from "axios";\nimport fs from "node:fs";\n${fn('const file = fs.createReadStream("a");\n  return axios.post("https://llm.example/v1/audio/transcriptions", { file });')}`,
    /read only once/,
  ],
  "a helper races it": [
    `${OPENAI}const within = (work) => Promise.race([work, late]);\nawait within(${ASK});`,
    /in a race/,
  ],
  "it is collected for a race": [
    OPENAI + fn(`const all = [late];\n  all.push(${ASK});\n  return Promise.any(all);`),
    /in a race/,
  ],
  "a stream is in a request object": [
    upload("request", 'const request = { model: "m", file: fs.createReadStream("a") };'),
    /read only once/,
  ],
  "a Response is uploaded": [upload('{ model: "m", file: await fetch(url) }', "", "url"), /read only once/],
  "a stream is in a list": [
    upload('{ model: "m", image: [image] }', 'const image = fs.createReadStream("a");').replace(
      "audio.transcriptions.create",
      "images.edit",
    ),
    /read only once/,
  ],
  "Google's SDK calls a tool": [withTools("{ tools: [mcpToTool(tools)] }"), /runs tools/],
  "the call is in a race": [OPENAI + fn(`return Promise.race([${ASK}, late]);`), /in a race/],
  "its promise is given a timeout": [
    OPENAI + fn(`const reply = ${ASK};\n  return withTimeout(reply, 9);`),
    /in a race/,
  ],
  "a timer rejects in its place": [
    OPENAI + fn(`return new Promise((yes, no) => { setTimeout(no, 9); ${ASK}.then(yes, no); });`),
    /in a race/,
  ],
  "options end a comma expression": [
    'import { handleWhen, retry } from "cockatiel";\nretry(handleWhen(ok), (0, { maxAttempts: 2 })).execute(() => fetch(url));',
    /comma expression/,
  ],
};

/** Releases too old for `protectedFetch`, so that the grade of a wrap is not hidden behind that edit. */
const NO_CLIENT_FETCH = { openai: "4.0.0", "@google/genai": "1.0.0" };

describe("the grade of an edit", () => {
  const options = (files) => ({ cwd: scratch({ "package.json": {}, "file.ts": "", ...files }) });

  for (const [title, [code, edited, files]] of Object.entries(AUTOMATIC)) {
    it(`is automatic where ${title}`, () => {
      const preferred = autofix(code, options(files));
      const isBelowSdk = /protectedFetch|policyMiddleware/.test(edited.source);
      const fixed = isBelowSdk ? preferred : autowrap(code, options(files));
      assert.match(fixed, edited);
      for (const each of new Set([fixed, preferred])) assert.deepEqual(lint(each, options(files)), []);
    });
  }

  for (const [title, [code, check, files]] of Object.entries(SUGGESTED)) {
    it(`is a suggestion that says what to check where ${title}`, () => {
      const old = options({ ...packages(NO_CLIENT_FETCH), ...files });
      const [{ message, suggestions }] = lint(code, old);
      assert.match(message.split("Its edit is not automatic: check that")[1] ?? "", check, message);
      assert.match(suggestions[0].desc, check);
      assert.equal(autofix(code, old), code);
      assert.equal(autowrap(code, options(files)), code);
    });
  }

  for (const [title, [code, reason, files]] of Object.entries(REFUSED)) {
    it(`is no edit, with the reason, where ${title}`, () => {
      const [{ message, suggestions }] = lint(code, options({ ...packages(NO_CLIENT_FETCH), ...files }));
      assert.match(message.split("No edit is offered, because")[1] ?? "", reason, message);
      assert.equal(suggestions, undefined);
    });
  }
});

describe("a retry that is there already", () => {
  it("includes LangChain's middleware", () => {
    const code = (middleware) =>
      `import { ChatOpenAI } from "@langchain/openai";\nimport { createAgent, modelRetryMiddleware } from "langchain";\nawait createAgent({ model: new ChatOpenAI(), middleware: [${middleware}] }).invoke(input);`;
    assert.deepEqual([lint(code("")).length, lint(code("modelRetryMiddleware()")).length], [1, 0]);
  });

  it("has no guard in a shouldRetry that its release of p-retry ignores", () => {
    const code = `${RETRIER}${fn("return pRetry(work, { randomize: true, shouldRetry: (error) => error.status >= 500 });", "work")}`;
    const count = (version) => lint(code, { cwd: scratch(packages({ "p-retry": version })) }).length;
    assert.deepEqual([count("5.1.2"), count("6.2.0")], [1, 0]);
  });
});
