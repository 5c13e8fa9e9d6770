// Small programs on the real frameworks, in the manner of ../fixes/apps.ts.
import path from "node:path";
import { answer } from "../../support/fake-provider.js";
import * as heads from "./heads.js";

const { MESSAGES, REQUEST, ENDPOINT, GEMINI } = heads;
const WRAP = /^Wrap the call in a retry policy$/;
const FETCH = /^Protect every call of this client with protectedFetch$/;
const MIDDLEWARE = /^Retry each model step with the policy middleware$/;
const checked = (title, check) => new RegExp(`${title.source.slice(0, -1)} \\(check that ${check}`);

const mistral = `import { Mistral } from "@mistralai/mistralai";
import { MistralError as Own } from "@mistralai/mistralai/models/errors";
const client = new Mistral({ serverURL: "BASE", apiKey: "fake" });`;
const genai = `import { ApiError as Own, GoogleGenAI } from "@google/genai";
const client = new GoogleGenAI({ vertexai: true, apiKey: "fake", httpOptions: { baseUrl: "BASE" } });`;

const ROUTED_ANSWER = answer("hello", { edit: [/"created":1/, '$&,"system_fingerprint":null'] });
const ROUTED_RESPONSE = {
  ...{ id: "r", object: "response", created_at: 1, completed_at: 1, model: "m", status: "completed" },
  ...{
    error: null,
    incomplete_details: null,
    instructions: null,
    metadata: null,
    temperature: null,
    top_p: null,
  },
  ...{
    presence_penalty: null,
    frequency_penalty: null,
    tools: [],
    tool_choice: "auto",
    parallel_tool_calls: false,
  },
  output: [
    { type: "message", id: "1", role: "assistant", content: [{ type: "output_text", text: "hello" }] },
  ],
};
const routed = (options) => `client.chat.send({ chatRequest: ${REQUEST} }, { ${options} })`;
const FOR_AN_HOUR = checked(WRAP, "a few attempts will do");
const A_SECOND_JOB = checked(WRAP, "it may be done twice");

const OURS = 'import { isPermanent, withJitter } from "llm-recourse";\n';
/** An author's own retry, with nothing wrong but the framework's retries under it. */
const underLoop = (head, work) => ({
  head: OURS + head,
  body: `for (let attempt = 1; ; attempt++) {
  try {
    ${work}
  } catch (error) {
    if (attempt === 3 || isPermanent(error)) throw error;
    await new Promise((resolve) => setTimeout(resolve, withJitter(10)));
  }
}`,
  fix: /^Turn the SDK's own retries off/,
});

/** `fix` is the whole title of the edit, and so its grade. `has` must be in the result. `good` is a good reply. */
export const APPS = {
  "Genkit, with Google's plugin": {
    head: heads.GENKIT_GOOGLE,
    body: `return (await ai.generate({ ${GEMINI}, prompt: "hi", abortSignal: stop })).text;`,
    fix: WRAP,
    has: /target: \[ai, "gemini-2.5-flash"\]/,
  },
  "Genkit, a bare prompt": {
    head: heads.GENKIT_GOOGLE.replace("] });", `], ${GEMINI} });`),
    body: 'return (await ai.generate("hi")).text;',
    fix: WRAP,
    has: /\(\) => ai\.generate\("hi"\)/,
    takesNoSignal: true,
  },
  "Genkit, a prompt": {
    head: `${heads.GENKIT_GOOGLE}\nconst greeting = ai.definePrompt({ name: "greeting", ${GEMINI}, prompt: "hi {{name}}" });`,
    body: 'return (await greeting({ name: "you" }, { abortSignal: stop })).text;',
    fix: WRAP,
    has: /abortSignal: signal/,
  },
  "Genkit, a prompt with no input": {
    head: `${heads.GENKIT_GOOGLE}\nconst greeting = ai.definePrompt({ name: "greeting", ${GEMINI}, prompt: "hi" });`,
    body: "return (await greeting()).text;",
    fix: WRAP,
    takesNoSignal: true,
  },
  "Genkit, an embedding": {
    head: heads.GENKIT_GOOGLE,
    body: 'return await ai.embed({ embedder: googleAI.embedder("gemini-embedding-001"), content: "hi" });',
    fix: WRAP,
    has: /target: \[ai, "gemini-embedding-001"\]/,
    good: { body: { embedding: { values: [0.5] } } },
    takesNoSignal: true,
  },
  "Genkit, with compat-oai": {
    head: heads.genkitOpenai(),
    body: 'return (await ai.generate({ model: "local/m", prompt: "hi", abortSignal: stop })).text;',
    fix: WRAP,
    has: /apiKey: "fake", maxRetries: 0[^]*target: \[ai, "local\/m"\]/,
  },
  "LlamaIndex, a model": {
    head: heads.llamaIndex(),
    body: `return (await model.chat({ ${MESSAGES} })).message;`,
    fix: WRAP,
    takesNoSignal: true,
    attempts: 11,
  },
  "LlamaIndex, an embedding": {
    head: heads.llamaIndex("", "OpenAIEmbedding"),
    body: 'return await model.getTextEmbedding("hi");',
    fix: WRAP,
    takesNoSignal: true,
    attempts: 11,
  },
  "LlamaIndex, a stream": {
    head: heads.llamaIndex(),
    body: `for await (const chunk of await model.chat({ ${MESSAGES}, stream: true })) void chunk.delta;`,
    fix: FETCH,
    isOnlyFix: true,
    takesNoSignal: true,
    attempts: 11,
  },
  "LlamaIndex, the Responses API's client": {
    head: heads.llamaIndex("", "OpenAIResponses"),
    body: `return (await model.chat({ ${MESSAGES} })).message;`,
    fix: FETCH,
    takesNoSignal: true,
    attempts: 11,
  },
  OpenRouter: {
    head: heads.openRouter(),
    body: `return await ${routed("signal: stop")};`,
    fix: FOR_AN_HOUR,
    has: /retries: \{ strategy: "none" \}[^]*target: \[client, "m"\]/,
    good: ROUTED_ANSWER,
  },
  "OpenRouter, a request that is made once": {
    head: `${heads.openRouter()}\nconst pick = () => String(Math.ceil(Math.random()));`,
    body: `return await ${routed("signal: stop").replace('"m"', "pick()")};`,
    fix: FOR_AN_HOUR,
    has: /target: \[client, request\.chatRequest\.model\]/,
    good: ROUTED_ANSWER,
  },
  "OpenAI Agents": {
    head: heads.agents(),
    body: 'return (await run(agent, "hi", { signal: stop })).finalOutput;',
    fix: FETCH,
    isOnlyFix: true,
  },
  "OpenAI Agents, a stream": {
    head: heads.agents(),
    body: 'const result = await run(agent, "hi", { stream: true });\nfor await (const event of result) void event.type;\nawait result.completed;',
    fix: FETCH,
    takesNoSignal: true,
  },
  Mastra: {
    head: heads.mastra(),
    body: 'const { text } = await agent.generate("hi", { abortSignal: stop });\nstop.throwIfAborted();\nreturn text;',
    fix: checked(MIDDLEWARE, "no processor"),
    has: /\.wrap\(provider\.chat\("m"\)\), maxProcessorRetries: 0/,
    isOnlyFix: true,
  },
  "Mastra, a stream": {
    head: heads.mastra(),
    body: 'for await (const part of (await agent.stream("hi")).fullStream) if (part.type === "error") throw part.payload.error;',
    fix: checked(MIDDLEWARE, "no processor"),
    takesNoSignal: true,
  },
  "TanStack AI": {
    head: heads.tanstack(),
    body: `const abortController = new AbortController();\nstop.onabort = () => abortController.abort();\nconst events = chat({ adapter, threadId: "t", ${MESSAGES}, abortController });\n${heads.READ_EVENTS}\nstop.throwIfAborted();\nreturn text;`,
    fix: FETCH,
    isOnlyFix: true,
  },
  "the AI SDK's agent stream": {
    head: `import { createAgentUIStream, ToolLoopAgent } from "ai";\n${heads.AI_PROVIDER}\nclass Own extends Error {}\nconst agent = new ToolLoopAgent({ model: provider.chat("m") });`,
    body: `const uiMessages = [{ id: "1", role: "user", parts: [{ type: "text", text: "hi" }] }];
for await (const part of await createAgentUIStream({ agent, uiMessages })) if (part.type === "error") throw new Own();`,
    fix: MIDDLEWARE,
    takesNoSignal: true,
  },
  ky: {
    head: heads.KY,
    body: `return (await ky.post(${ENDPOINT}, { json: ${REQUEST}, signal: stop }).json<{ id: string }>()).id;`,
    fix: WRAP,
    has: /signal \}\)\.json<\{ id: string \}>\(\),/,
  },
  "ky, an instance whose response is read later": {
    head: `${heads.KY}\nconst api = ky.create({ baseUrl: "BASE/v1/" });`,
    body: `const response = await api.post("chat/completions", { json: ${REQUEST}, signal: stop });\nreturn await response.json<object>();`,
    fix: WRAP,
  },
  got: {
    head: heads.GOT,
    body: `return (await got.post(${ENDPOINT}, { json: ${REQUEST}, signal: stop }).json<{ id: string }>()).id;`,
    fix: WRAP,
  },
  "got, an instance with the caller's signal": {
    head: heads.GOT,
    body: `const api = got.extend({ signal: stop });\nreturn (await api.post(${ENDPOINT}, { json: { model: String(stop.aborted) }, responseType: "json" })).body;`,
    fix: WRAP,
  },
  ofetch: {
    head: heads.OFETCH,
    body: `return (await ofetch<{ id: string }>(${ENDPOINT}, { method: "POST", body: ${REQUEST}, signal: stop })).id;`,
    fix: WRAP,
  },
  "ofetch, an instance with the caller's signal": {
    head: heads.OFETCH,
    body: `const api = ofetch.create({ signal: stop });\nreturn await api(${ENDPOINT}, { method: "POST", body: { model: String(stop.aborted) } });`,
    fix: WRAP,
  },
  "Obsidian, on a stand-in": {
    head: 'import { requestUrl } from "obsidian";\nconst Own = Error;',
    body: `return (await requestUrl({ url: ${ENDPOINT}, method: "POST", body: JSON.stringify(${REQUEST}) })).json;`,
    fix: WRAP,
    alias: { obsidian: path.join(import.meta.dirname, "obsidian-stand-in.ts") },
    takesNoSignal: true,
    // Its error has no body, so a used-up quota looks like a rate limit.
    quotaAttempts: 13,
  },
  "openai, the beta of responses": {
    head: heads.openai(),
    body: 'return await client.beta.responses.create({ model: "m", input: "hi" }, { signal: stop });',
    fix: WRAP,
  },
  "openai, a video": {
    head: heads.openai(),
    body: 'return await client.videos.create({ prompt: "hi" }, { signal: stop });',
    fix: WRAP,
  },
  "openai, a video's remix": {
    head: heads.openai(),
    body: 'return await client.videos.remix("v", { prompt: String(stop.aborted) }, { signal: stop });',
    fix: WRAP,
    has: /remix\("v", request, \{ signal, maxRetries: 0 \}\)/,
  },
  "openai, an assistant's streamed run": {
    head: heads.openai(),
    body: 'await client.beta.threads.runs.stream("t", { assistant_id: "a" }, { signal: stop }).finalRun();',
    fix: FETCH,
    isOnlyFix: true,
    good: {
      headers: { "content-type": "text/event-stream" },
      body: 'event: thread.run.completed\ndata: {"id":"r","object":"thread.run","status":"completed"}\n\nevent: done\ndata: [DONE]\n\n',
    },
  },
  "Mistral, a conversation": {
    head: mistral,
    body: 'return await client.beta.conversations.append({ conversationId: "c", conversationAppendRequest: { inputs: "hi" } }, { signal: stop });',
    fix: A_SECOND_JOB,
    good: { body: { conversation_id: "c", outputs: [], usage: {} } },
  },
  "Mistral, speech": {
    head: mistral,
    body: 'return await client.audio.speech.complete({ model: "m", input: "hi" }, { signal: stop });',
    fix: WRAP,
    good: { body: { audio_data: "aGk=" } },
  },
  "genai, an image's edit": {
    head: genai,
    body: 'return await client.models.editImage({ model: "m", prompt: "hi", referenceImages: [], config: { abortSignal: stop } });',
    fix: WRAP,
  },
  "genai, an image's enlargement": {
    head: genai,
    body: 'return await client.models.upscaleImage({ model: "m", image: { imageBytes: "aGk=" }, upscaleFactor: "x2", config: { abortSignal: stop } });',
    fix: WRAP,
  },
  "genai, a video": {
    head: genai,
    body: 'return await client.models.generateVideos({ model: "m", source: { prompt: "hi" }, config: { abortSignal: stop } });',
    fix: A_SECOND_JOB,
    good: { body: { name: "operations/1" } },
  },

  "a loop round OpenAI Agents": underLoop(
    heads.agents(),
    'return (await run(agent, "hi", { signal: stop })).finalOutput;',
  ),
  "a loop round Mastra": {
    ...underLoop(heads.mastra(), 'return (await agent.generate("hi")).text;'),
    takesNoSignal: true,
    // Its processor waits 3 s even when it may not retry.
    isHurried: true,
  },
  "a loop round Genkit": underLoop(
    heads.genkitOpenai(),
    'return (await ai.generate({ model: "local/m", prompt: "hi", abortSignal: stop })).text;',
  ),
  "a loop round LlamaIndex": {
    ...underLoop(heads.llamaIndex(), `return (await model.chat({ ${MESSAGES} })).message;`),
    takesNoSignal: true,
  },
  "a loop round OpenRouter": {
    ...underLoop(heads.openRouter(), `return await ${routed("signal: stop")};`),
    good: ROUTED_ANSWER,
  },
  "a loop round Azure's client": underLoop(
    heads.azure(),
    `const response = await ${heads.AZURE_CALL.replace(/ \}\)$/, ", abortSignal: stop })")};\n    if (isUnexpected(response)) throw response;\n    return response.body;`,
  ),
};

const LOOKS = "let looks = 0;\nconst look = async () => String(++looks);\n";
const ZOD = 'import { z } from "zod";\n';

/** Each gives its text, and how often its tool has run. */
export const AGENTS_WITH_TOOLS = {
  "OpenAI Agents": {
    head: `${ZOD}import { tool } from "@openai/agents";\n${LOOKS}${heads.agents("", 'tools: [tool({ name: "look", description: "Looks.", parameters: z.object({}), execute: look })]')}`,
    body: 'return { text: (await run(agent, "hi")).finalOutput, looks };',
    fix: FETCH,
  },
  Mastra: {
    head: `${ZOD}import { createTool } from "@mastra/core/tools";\n${LOOKS}${heads.mastra('tools: { look: createTool({ id: "look", description: "Looks.", inputSchema: z.object({}), execute: look }) }')}`,
    body: 'return { text: (await agent.generate("hi")).text, looks };',
    fix: /middleware/,
  },
  LlamaIndex: {
    head: `import { agent } from "@llamaindex/workflow";\nimport { tool } from "llamaindex";\n${LOOKS}${heads.llamaIndex()}
const tools = [tool(look, { name: "look", description: "Looks.", parameters: { type: "object", properties: {}, required: [] } })];`,
    body: 'return { text: (await agent({ llm: model, tools }).run("hi")).data.result, looks };',
    fix: /protectedFetch/,
  },
  "TanStack AI": {
    head: `${ZOD}import { toolDefinition } from "@tanstack/ai";\n${LOOKS}${heads.tanstack()}
const tools = [toolDefinition({ name: "look", description: "Looks.", inputSchema: z.object({}) }).server(look)];`,
    body: `const events = chat({ adapter, threadId: "t", ${MESSAGES}, tools });\n${heads.READ_EVENTS}\nreturn { text, looks };`,
    fix: FETCH,
  },
  "Genkit, with the middleware that its message names": {
    head: `import { retry } from "genkit/model/middleware";\n${LOOKS}${heads.genkitOpenai("maxRetries: 0")}
const tools = [ai.defineTool({ name: "look", description: "Looks." }, look)];`,
    body: 'return { text: (await ai.generate({ model: "local/m", prompt: "hi", tools, use: [retry({ initialDelayMs: 1, noJitter: true })] })).text, looks };',
  },
};

const OFETCH_CALL = (more) => `ofetch(${ENDPOINT}, { method: "POST", body: ${REQUEST}, ${more} })`;

export const WITH_TIMEOUTS = {
  ky: { head: heads.KY, body: `await ky.post(${ENDPOINT}, { json: ${REQUEST}, timeout: 1000 }).json();` },
  got: {
    head: heads.GOT,
    body: `await got.post(${ENDPOINT}, { json: ${REQUEST}, timeout: { request: 1000 } }).json();`,
  },
  ofetch: { head: heads.OFETCH, body: `await ${OFETCH_CALL("timeout: 1000")};` },
  "ofetch, with a signal that may be absent": {
    head: `${heads.OFETCH}\nexport const send = (signal?: AbortSignal) => ${OFETCH_CALL("timeout: 1000, signal")};`,
    body: "await [send][0](undefined);",
  },
  "ofetch, with options that are handed in": {
    head: `${heads.OFETCH}\nexport const send = (options: { timeout: number }) => ${OFETCH_CALL("...options")};`,
    body: "await Reflect.apply(send, undefined, [{ timeout: 1000 }]);",
  },
  OpenRouter: { head: heads.openRouter("timeoutMs: 1000"), body: `await ${routed("")};` },
};

const POLICY = 'import { policy } from "llm-recourse";\nconst llm = policy();\n';
const GENKIT_STREAM = (more) =>
  `const { stream, response } = ai.generateStream({ ${GEMINI}, prompt: "hi"${more} });\nfor await (const chunk of stream) void chunk.text;\nreturn (await response).text;`;
const kyCall = (more) => `ky.post(${ENDPOINT}, { json: ${REQUEST}${more} }).json<any>()`;
const CONTENT = "choices[0].message.content";

/** `after` is `before` with what the message `says` done to it. Each then gives the model's text. */
export const REMEDIES = {
  "OpenAI Agents, through aisdk()": {
    before: { head: heads.agentsOnAiSdk(), body: 'return (await run(agent, "hi")).finalOutput;' },
    says: /Give that model `policyMiddleware`/,
    after: {
      head: `import { wrapLanguageModel } from "ai";\nimport { policyMiddleware } from "llm-recourse/ai-sdk";\n${POLICY}${heads.agentsOnAiSdk('wrapLanguageModel({ model: provider.chat("m"), middleware: policyMiddleware(llm) })')}`,
    },
  },
  "Mastra, with a model's id": {
    // Only linted: an id would go to a gateway.
    before: { head: heads.mastra("", '"a/b"'), body: 'return (await agent.generate("hi")).text;' },
    says: /a list of models.*because its model is an id/,
    after: {
      head: heads.mastra("", '[{ model: provider.chat("m") }, { model: provider.chat("spare") }]'),
      isHurried: true,
    },
  },
  "Genkit, a stream": {
    before: { head: heads.GENKIT_GOOGLE, body: GENKIT_STREAM("") },
    says: /Genkit's `retry\(\)`.*because it returns a stream helper/,
    after: {
      head: `import { retry } from "genkit/model/middleware";\n${heads.GENKIT_GOOGLE}`,
      body: GENKIT_STREAM(", use: [retry({ initialDelayMs: 1, noJitter: true })]"),
    },
  },
  "OpenRouter, an agent": {
    before: {
      head: heads.openRouter(),
      body: 'return await client.callModel({ model: "m", input: "hi" }).getText();',
    },
    says: /`retryConfig`/,
    after: {
      head: heads.openRouter(
        'retryConfig: { strategy: "backoff", backoff: { initialInterval: 1, maxInterval: 9, exponent: 2, maxElapsedTime: 60_000 } }',
      ),
    },
    good: {
      headers: { "content-type": "text/event-stream" },
      body: `data: ${JSON.stringify({ type: "response.completed", sequence_number: 1, response: ROUTED_RESPONSE })}\n\n`,
    },
  },
  "Azure's client": {
    before: {
      head: heads.azure(),
      body: `const response = await ${heads.AZURE_CALL};\nif (isUnexpected(response)) throw response;\nreturn response.body.${CONTENT};`,
    },
    says: /throw the response if `isUnexpected\(response\)`.*because it returns a failure as an answer/,
    after: {
      head: POLICY + heads.azure("retryOptions: { maxRetries: 0 }"),
      body: `return await llm.run(async () => {\n  const response = await ${heads.AZURE_CALL};\n  if (isUnexpected(response)) throw response;\n  return response.body.${CONTENT};\n});`,
    },
  },
  "ky, told not to throw": {
    before: { head: heads.KY, body: `return (await ${kyCall(", throwHttpErrors: false")}).${CONTENT};` },
    says: /Remove `throwHttpErrors: false`, and wrap it in a retry policy/,
    after: {
      head: POLICY + heads.KY,
      body: `return (await llm.run(({ signal }) => ${kyCall(", signal")})).${CONTENT};`,
    },
  },
};
