import assert from "node:assert/strict";
import { scratch } from "../../support/files.js";
import { autofix, autowrap, fix, lint, OPENAI, rulesBroken } from "../../support/lint.js";

const ASK = 'openai.embeddings.create({ model: "m", input })';
const STREAM = 'await openai.chat.completions.create({ model: "m", stream: true })';
const BEDROCK = 'import { BedrockRuntimeClient, ConverseCommand } from "@aws-sdk/client-bedrock-runtime";\n';
const SEND = "send(new ConverseCommand(request))";
const LANGCHAIN = 'import { ChatMistralAI } from "@langchain/mistralai";\n';
const AI = 'import { generateText, streamText } from "ai";\nimport { openai } from "@ai-sdk/openai";\n';
const titlesOf = (code, options) =>
  lint(code, options).map(({ suggestions = [] }) => suggestions.map(({ desc }) => desc));
const withPackages = (dependencies) => ({ cwd: scratch({ "package.json": { dependencies } }) });

describe("a wrap", () => {
  it("follows the file: require, quotes, no semicolons, CRLF, a shebang, a directive and a clashing name", () => {
    const head = "#!/usr/bin/env node\n'use strict'\nconst OpenAI = require('openai')\n";
    const crlf = (text) => text.replaceAll("\n", "\r\n");
    assert.equal(
      fix(crlf(`${head}\nconst llm = new OpenAI()\nllm.embeddings.create(b)\n`), /Wrap/, { file: "a.cjs" }),
      crlf(
        `${head}const { policy } = require('llm-recourse')\n\nconst llmPolicy = policy()\n\nconst llm = new OpenAI()\nconst request = b\nllmPolicy.run(\n  ({ signal }) => llm.embeddings.create(request, { signal, maxRetries: 0 }),\n  { name: 'a', target: [llm, request.model] }\n)\n`,
      ),
    );
  });

  const TARGETS = {
    "the client and the model": [`${OPENAI}await openai.embeddings.create({ model: "m" });`, '[openai, "m"]'],
    "the model of a request that is made ahead": [`${OPENAI}await ${ASK};`, "[openai, request.model]"],
    "the client alone, where no model is named": [
      `${OPENAI}await openai.moderations.create({ input: "a" });`,
      "openai",
    ],
    "an AI SDK model, which knows its provider": [
      `${AI}await generateText({ model: openai(job.modelId) });`,
      "request.model",
    ],
    "the address and the model in an HTTP body": [
      'await fetch("https://llm.example/v1/chat/completions", { method: "POST", body: JSON.stringify({ model: "m" }) });',
      '["https://llm.example/v1/chat/completions", "m"]',
    ],
    "an address in a list, where the log leaves out its key": [
      'await fetch("https://llm.example/v1/chat/completions?key=secret", { method: "POST" });',
      '["https://llm.example/v1/chat/completions?key=secret"]',
    ],
  };
  for (const [title, [code, target]] of Object.entries(TARGETS))
    it(`takes as its target ${title}`, () =>
      assert.equal(/target: (\[.*?\]|[\w.]+)/.exec(fix(code, /Wrap/))[1], target));

  it("hands the run a signal that the call is given only if there is one", () => {
    const fixed = fix(
      `${OPENAI}await openai.embeddings.create({ model: "m" }, signal ? { signal } : undefined);`,
      /^Wrap/,
    );
    assert.match(
      fixed,
      /const options = \(signal \? \{ signal \} : undefined\)[^]*\{ \.\.\.options, maxRetries: 0 \}\),\s+\{ name: "file", target: \[openai, "m"\], signal \}/,
    );
  });

  it("evaluates awaited arguments once, in their order", () => {
    assert.match(
      fix(
        `${OPENAI}await openai.embeddings.create({ user: nextId(), input: await load(), model: "m" });`,
        /^Wrap/,
      ),
      /const request = \{ user: nextId\(\), input: await load\(\), model: "m" \}.*;\nawait llm\.run/,
    );
  });

  it("offers llm.stream, as a suggestion, only where nothing can tell that the request is sent later", () => {
    const read = "for await (const chunk of stream) show(chunk);";
    const methods = [
      `const stream = ${STREAM};\n${read}`,
      `const stream = ${STREAM};\nres.writeHead(200);\n${read}`,
      `const stream = ${STREAM};\ntry { ${read} } catch {}`,
      `const stream = ${STREAM};\n${read}\nstream.controller.abort();`,
      `const stream = ${STREAM};\nlater(async () => { ${read} });`,
    ].map((code) => [
      /llm\.(\w+)/.exec(autowrap(OPENAI + code))[1],
      titlesOf(OPENAI + code)[0].some((title) => /^Wrap the stream.*check that/.test(title)),
    ]);
    assert.deepEqual(methods, [["run", true], ...Array(4).fill(["run", false])]);
  });
});

describe("the policy that an edit uses", () => {
  const shared = (from) => ({ settings: { policy: { name: "shared", from } }, file: "src/jobs/a.ts" });

  it("is the one in scope, ahead of the shared one", () => {
    const code = `import { policy } from "llm-recourse";\n${OPENAI}const mine = policy();\nawait ${ASK};`;
    assert.match(fix(code, /Wrap/, shared("./src/llm.js")), /await mine\.run/);
  });

  it("is imported from the setting, spelled as the file spells its imports", () => {
    const importOf = (head, from, cwd) =>
      /import \{ shared \} from "(.*)"/.exec(
        fix(`${head}${OPENAI}await ${ASK};`, /Wrap/, { ...shared(from), cwd }),
      )[1];
    const nodeNext = scratch({ "tsconfig.json": { compilerOptions: { module: "NodeNext" } } });
    assert.deepEqual(
      [
        importOf("", "@/llm"),
        importOf("", "./src/llm.js"),
        importOf('import "./b.js";\n', "./src/llm.ts"),
        importOf('import "./b";\n', "./src/llm.ts"),
        importOf("", "./src/llm.ts", nodeNext),
        importOf('import "./b.mjs";\n', "./src/llm.ts"),
      ],
      ["@/llm", "../llm.js", "../llm.js", "../llm", "../llm.js", "../llm.js"],
    );
  });
});

describe("a client that alone can turn its retries off", () => {
  const EDITED = {
    "a local one": `const client = new BedrockRuntimeClient();\nawait client.${SEND};\nawait client.${SEND};\nclient.destroy();`,
    "a private field": `export class A {\n  private client = new BedrockRuntimeClient();\n  a() { return this.client.${SEND}; }\n  b() { return this.client.${SEND}; }\n}`,
    "one from a local factory, handed to a local function": `const make = () => new BedrockRuntimeClient();\nasync function ask(client) {\n  await client.${SEND};\n  await client.${SEND};\n}\nask(make());`,
  };
  for (const [title, code] of Object.entries(EDITED)) {
    it(`is edited with all its calls: ${title}`, () => {
      const fixed = fix(BEDROCK + code, /2 calls/);
      assert.deepEqual(
        [fixed.match(/maxAttempts: 1|llm\.run/g), rulesBroken(fixed)],
        [["maxAttempts: 1", "llm.run", "llm.run"], []],
      );
    });
  }

  const made = "const client = new BedrockRuntimeClient();";
  const LEFT = {
    exported: `export ${made}\nawait client.${SEND};`,
    "exported by name": `${made}\nawait client.${SEND};\nexport { client };`,
    "in module.exports": `${made}\nawait client.${SEND};\nmodule.exports = { client };`,
    "handed to other code": `${made}\nawait client.${SEND};\nregister(client);`,
    "used for other commands": `${made}\nawait client.${SEND};\nawait client.send(other);`,
    "a public field of an exported class": `export class A {\n  client = new BedrockRuntimeClient();\n  a() { return this.client.${SEND}; }\n}`,
  };
  for (const [title, code] of Object.entries(LEFT)) {
    it(`is left to the author, with advice, if it is ${title}`, () => {
      const [{ suggestions, message }] = lint(BEDROCK + code);
      assert.equal(autofix(BEDROCK + code), BEDROCK + code);
      assert.doesNotMatch(suggestions[0].fix.text, /maxAttempts/);
      assert.match(
        message,
        /Set `maxAttempts: 1` on its client.*check that its client is made with `maxAttempts: 1`/,
      );
    });
  }

  it("includes LangChain's, before the release that obeys a call's option", () => {
    const code =
      'import { ChatOpenAI } from "@langchain/openai";\nconst model = new ChatOpenAI();\nawait model.invoke(text);';
    assert.match(
      fix(code, /Wrap/, withPackages({ "@langchain/openai": "^0.3.1" })),
      /new ChatOpenAI\(\{ maxRetries: 0 \}\)/,
    );
    assert.match(
      fix(code, /Wrap/, withPackages({ "@langchain/openai": "^1.10.0" })),
      /\{ signal, maxRetries: 0 \}/,
    );
  });
});

describe("no edit is offered", () => {
  const REFUSED = {
    "may run tools": `${LANGCHAIN}import { createAgent } from "langchain";\nawait createAgent({ model: new ChatMistralAI(), tools }).invoke(input);`,
    "steps that a retry": `${LANGCHAIN}await new ChatMistralAI().pipe(sendEmail).invoke(input);`,
    "token callbacks": `${LANGCHAIN}await new ChatMistralAI({ callbacks: [{ handleLLMNewToken: show }] }).invoke(input);`,
    "read only once": `import type OpenAI from "openai";\nimport fs from "fs";\nconst file = fs.createReadStream(name);\nexport const f = (api: OpenAI) => api.audio.transcriptions.create({ file });`,
    "order of things": `import type OpenAI from "openai";\nexport const f = async (api: OpenAI) => cached ?? (await api.embeddings.create(await load(), {}));`,
  };
  for (const [reason, code] of Object.entries(REFUSED)) {
    it(`with the reason "${reason}"`, () => {
      const [{ suggestions = [], message }] = lint(code);
      assert.deepEqual([suggestions, message.split("No edit is offered")[1]?.includes(reason)], [[], true]);
    });
  }

  it("for a release that it would not suit", () => {
    assert.deepEqual(titlesOf(`${AI}streamText({ model: openai("m") });`, withPackages({ ai: "^4.3.0" })), [
      [],
    ]);
    assert.deepEqual(titlesOf(`${OPENAI}await ${ASK};`, withPackages({ openai: "4.62.1" })), [
      ["Wrap the call in a retry policy"],
    ]);
  });
});

describe("the edit below the SDK", () => {
  const CLIENT = "Protect every call of this client with protectedFetch";

  it("gives a model's id to the gateway", () => {
    assert.match(
      autofix(`${AI}streamText({ model: "vendor/m" });`),
      /streamText, gateway \} from "ai"[^]*\.wrap\("vendor\/m", gateway\)/,
    );
  });

  it("is a suggestion where another model may be chosen for each step", () => {
    const code = `${AI}streamText({ model: openai("m"), prepareStep: () => ({ model: other }) });`;
    assert.equal(autofix(code), code);
    assert.match(lint(code)[0].message, /check that the models that it chooses for a step/);
  });

  it("is a suggestion on a client that has a protected call already, if it adds attempts to that", () => {
    const calls = `await ${ASK};\nawait withRetry(() => ${ASK});`;
    assert.deepEqual(titlesOf(OPENAI + calls), [[CLIENT, "Wrap the call in a retry policy"]]);
    assert.deepEqual(titlesOf(OPENAI.replace("OpenAI()", "OpenAI({ maxRetries: 0 })") + calls), [
      [
        "Wrap the call in a retry policy",
        `${CLIENT} (check that the retry at file.ts:4 is meant to repeat the policy's attempts)`,
      ],
    ]);
  });
});

describe("autofix", () => {
  it("converges on 50 calls, with one import and one declaration", () => {
    const calls = Array.from(
      { length: 25 },
      (_, n) =>
        `export async function f${n}(load) {\n  await ${ASK.replace("input", "input: await load()")};\n  return ${ASK.replace("input", "input: await load()")};\n}\n`,
    );
    const fixed = autowrap(OPENAI + calls.join("\n"));
    const count = (pattern) => fixed.match(pattern).length;
    assert.deepEqual(
      [
        count(/llm\.run/g),
        count(/"llm-recourse"/g),
        count(/= policy\(\)/g),
        count(/const request =/g),
        count(/const llmRequest =/g),
      ],
      [50, 1, 1, 25, 25],
    );
    assert.deepEqual([rulesBroken(fixed), autofix(fixed)], [[], fixed]);
  });

  it("does not both wrap one call and protect its client for another", () => {
    const fixed = autofix(`${OPENAI}await ${ASK};\nopenai.chat.completions.runTools(request);`);
    assert.deepEqual(
      [fixed.match(/llm\.run|protectedFetch\(/g), rulesBroken(fixed)],
      [["protectedFetch("], []],
    );
  });

  it("edits an exported client", () => {
    const code = `${OPENAI}openai.chat.completions.runTools(request);\nexport { openai };`;
    assert.match(autofix(code), /new OpenAI\(\{ fetch: protectedFetch\(/);
  });

  it("leaves a Deno module to a suggestion", () => {
    const code = `${OPENAI}Deno.serve(() => ${ASK});`;
    assert.deepEqual([autofix(code), titlesOf(code)[0].length > 0], [code, true]);
  });

  it("is off unless asked for", () => assert.equal(lint(`${OPENAI}await ${ASK};`)[0].fix, undefined));
});
