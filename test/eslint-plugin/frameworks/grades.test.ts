// Where a framework's edit is held back, and what differs between its releases.
import assert from "node:assert/strict";
import { scratch } from "../../support/files.js";
import { fix, lint } from "../../support/lint.js";
import * as heads from "./heads.js";

const { MESSAGES, REQUEST, ENDPOINT, GEMINI } = heads;
const WORKER = (call) => `export const f = (env, stream) => env.AI.run(model, ${call});`;
const MASTRA = `${heads.mastra()}\nagent.generate("hi");`;
const ROUTED = `${heads.openRouter()}\nclient.chat.send(${REQUEST});`;
const retried = (call) =>
  `import pRetry from "p-retry";\npRetry(() => ${call}, { retries: 2, randomize: true, shouldRetry });`;

/** The code, what one of its messages says, and the project's packages. */
const MESSAGES_OF = {
  "a LlamaIndex stream whose model is not seen": [
    `import { Settings } from "llamaindex";\nSettings.llm.chat({ ${MESSAGES}, stream: true });`,
    /Choose the retries of its model/,
  ],
  "a LlamaIndex request that may be a stream": [
    `${heads.llamaIndex()}\nexport const f = (request) => model.chat(request);`,
    /check that it is not given `stream`/,
    // Too old for `protectedFetch`, which would be an automatic way round it.
    { "@llamaindex/openai": "0.4.14" },
  ],
  "a LlamaIndex stream whose model sends once": [
    `${heads.llamaIndex("maxRetries: 0")}\nmodel.chat({ ${MESSAGES}, stream: true });`,
    /check that its timeout of 60 s is long enough/,
  ],
  "LlamaIndex on openai 4": [
    `${heads.llamaIndex()}\nmodel.exec({ ${MESSAGES} }).then(use);`,
    /in `additionalSessionOptions`.*No edit/,
    { "@llamaindex/openai": "0.4.14" },
  ],
  "an engine on a model with no `additionalSessionOptions`": [
    'import { SimpleChatEngine } from "llamaindex";\nimport { gemini } from "@llamaindex/google";\nnew SimpleChatEngine({ llm: gemini() }).chat({ message });',
    /Choose the retries of its model/,
  ],
  "Genkit with a second plugin that may send": [
    'import { genkit } from "genkit";\nimport { googleAI } from "@genkit-ai/google-genai";\nimport { anthropic } from "@genkit-ai/anthropic";\ngenkit({ plugins: [googleAI(), anthropic()] }).generate({ model: "anthropic/m" });',
    /leaves retries to its model's plugin.*check that its model's plugin does not retry/,
  ],
  "Genkit with tools": [
    `${heads.GENKIT_GOOGLE}\nconst look = ai.defineTool({ name: "look" }, async () => save());\nai.generate({ ${GEMINI}, tools: [look] });`,
    /`retry\(\)`.*because it runs tools/,
  ],
  "Genkit with tools that cannot be seen": [
    `${heads.GENKIT_GOOGLE}\nai.generate({ ${GEMINI}, tools: [look] });`,
    /`retry\(\)`.*because it may run tools/,
  ],
  "Mastra with a function for its model": [
    `${heads.mastra("", '() => provider.chat("m")')}\nagent.generate("hi");`,
    /because its model is an id, a function or a set of options/,
    { ai: "7.1.5" },
  ],
  "Mastra with options for its model": [
    `${heads.mastra("", '{ id: "a/b", url }')}\nagent.generate("hi");`,
    /because its model is an id, a function or a set of options/,
    { ai: "7.1.5" },
  ],
  "Mastra's legacy methods": [
    `${heads.mastra()}\nagent.generateLegacy("hi");`,
    /with `maxRetries`, in the call's options\. No edit/,
    { ai: "7.1.5" },
  ],
  "Mastra 0.24": [
    MASTRA,
    /retries twice.*to fall back on\. No edit/,
    { ai: "5.0.0", "@mastra/core": "0.24.9" },
  ],
  "Mastra 0.24, under a retry": [
    `${heads.mastra()}\n${retried('agent.generate("hi")')}`,
    /sends 9 requests.*`modelSettings\.maxRetries: 0`/,
    { "@mastra/core": "0.24.9" },
  ],
  "Mastra 1.71": [
    MASTRA,
    /Mastra does not retry.*`policyMiddleware`\.$/,
    { ai: "6.0.0", "@mastra/core": "1.71.0" },
  ],
  "OpenRouter 0.11": [
    ROUTED,
    /does not retry.*Wrap it in a retry policy\.$/,
    { "@openrouter/sdk": "0.11.2" },
  ],
  "OpenAI Agents with no client, under a retry": [
    `import { Agent, run } from "@openai/agents";\n${retried('run(new Agent({ name }), "hi")')}`,
    /sends 9 requests.*because the framework makes its client/,
  ],
  "got with a listener": [
    `${heads.GOT}\ngot.post(${ENDPOINT}, { json }).on("uploadProgress", show).json();`,
    /because methods of the SDK's own promise/,
  ],
  "got as a stream": [
    `${heads.GOT}\ngot.post(${ENDPOINT}, { json, isStream: true });`,
    /because it returns a stream/,
  ],
  "Obsidian, told not to throw": [
    `import { requestUrl } from "obsidian";\nrequestUrl({ url: ${ENDPOINT}, method: "POST", body, throw: false });`,
    /Remove `throw: false`/,
  ],
  "Workers AI with a stream": [
    WORKER("{ audio: { body: stream, contentType } }"),
    /because it uploads a stream/,
  ],
  "Workers AI with a socket": [WORKER("{}, { websocket: true }"), /because it opens a socket/],
  "a video from a stream": [
    `import fs from "node:fs";\n${heads.openai()}\nexport const video = fs.createReadStream(name);\nclient.videos.edit({ prompt, video });`,
    /because it uploads a stream/,
    { openai: "4.0.0" },
  ],
  "a video whose client sends once": [
    `${heads.openai("maxRetries: 0")}\nclient.videos.create({ prompt });`,
    /check that it may be done twice/,
  ],
};

const projectWith = (dependencies = {}) => ({ cwd: scratch({ "package.json": { dependencies } }) });

describe("the frameworks' messages", () => {
  for (const [title, [code, says, dependencies]] of Object.entries(MESSAGES_OF)) {
    it(title, () => {
      const messages = lint(code, projectWith(dependencies)).map(({ message }) => message);
      assert.match(messages.join("\n"), new RegExp(says, "m"));
    });
  }

  it("a count on any of TanStack's adapters is the author's choice", () => {
    const code = (settings) =>
      `import { chat } from "@tanstack/ai";\nimport { anthropicText } from "@tanstack/ai-anthropic";\nchat({ adapter: anthropicText("m", { ${settings} }) });`;
    assert.match(lint(code(""))[0].message, /Choose the retries of its adapter/);
    assert.deepEqual(lint(code("maxRetries: 5")), []);
  });

  it("Genkit is given a signal only in a release that takes one", () => {
    const code = `${heads.GENKIT_GOOGLE}\nawait ai.generate({ prompt: "hi" });`;
    assert.match(fix(code, /^Wrap/, projectWith({ genkit: "1.17.0" })), /abortSignal: signal/);
    assert.doesNotMatch(fix(code, /^Wrap/, projectWith({ genkit: "1.8.0" })), /signal/i);
  });

  it("Genkit's target has the id that a plugin is given", () => {
    const code = `${heads.GENKIT_GOOGLE}\nexport const f = (modelId) => {\n  return ai.generate({ model: googleAI.model(modelId) });\n};`;
    assert.match(fix(code, /^Wrap/), /target: \[ai, modelId\]/);
  });
});
