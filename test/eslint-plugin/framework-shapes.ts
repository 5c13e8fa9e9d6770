const OURS = 'import { policy, protectedFetch } from "llm-recourse";\nconst llm = policy();\n';
const AGENTS =
  'import OpenAI from "openai";\nimport { Agent, OpenAIProvider, OpenAIResponsesModel, run, Runner, setDefaultOpenAIClient } from "@openai/agents";\n';
const MASTRA = 'import { Mastra } from "@mastra/core";\nimport { Agent } from "@mastra/core/agent";\n';
const GENKIT =
  'import { genkit } from "genkit";\nimport { googleAI } from "@genkit-ai/google-genai";\nconst ai = genkit({ plugins: [googleAI()] });\n';
const LLAMA =
  'import { ContextChatEngine, Settings, VectorStoreIndex } from "llamaindex";\nimport { OpenAI, openai, OpenAIEmbedding } from "@llamaindex/openai";\n';
const ROUTER = 'import { OpenRouter } from "@openrouter/sdk";\n';
const TANSTACK = 'import { chat } from "@tanstack/ai";\nimport { openaiText } from "@tanstack/ai-openai";\n';
const AZURE = 'import ModelClient from "@azure-rest/ai-inference";\n';
const ENDPOINT = '"https://x.test/v1/chat/completions"';
const TWO_AGENTS = `${MASTRA}const bare = new Agent({ model: "a/b" });
const safe = new Agent({ model: [{ model: "a/b" }, { model: "c/d" }] });
const mastra = new Mastra({ agents: { bare, safe } });\n`;

/** Each has exactly one unprotected call, and its message says this of the framework's own retries. */
export const FRAMEWORK_CALLS = {
  "OpenAI Agents": [`${AGENTS}run(new Agent({ name }), text);`, /its OpenAI client, which retries twice/],
  "OpenAI Agents, a runner": [`${AGENTS}new Runner().run(agent, text);`, /OpenAI Agents SDK/],
  "OpenAI Agents, on the AI SDK": [
    `${AGENTS}import { aisdk } from "@openai/agents-extensions";\nrun(new Agent({ model: aisdk(model) }), text);`,
    /does not retry/,
  ],
  "OpenAI Agents, a client with its retries off": [
    `${AGENTS}setDefaultOpenAIClient(new OpenAI({ maxRetries: 0 }));\nrun(new Agent({ name }), text);`,
    /turned off/,
  ],
  Mastra: [`${MASTRA}new Agent({ model: "a/b" }).generate(text);`, /Mastra retries twice/],
  "Mastra, an agent by its name": [`${TWO_AGENTS}mastra.getAgent("bare").stream(text);`, /Mastra/],
  "Mastra, inside a step": [
    'export const execute = ({ mastra }) => {\n  const agent = mastra?.getAgent("a");\n  return agent.generate(text);\n};',
    /Mastra/,
  ],
  Genkit: [`${GENKIT}ai.generate("Hello");`, /does not retry with Google's plugin/],
  "Genkit, a prompt in a flow": [
    `${GENKIT}const summary = ai.definePrompt({ prompt });\nai.defineFlow({ name }, (input) => summary(input));`,
    /Google's plugin/,
  ],
  "Genkit, a step of a flow": [`${GENKIT}ai.run("step", () => ai.embed({ embedder, content }));`, /Genkit/],
  "Genkit, on OpenAI": [
    'import { genkit } from "genkit";\nimport { openAI } from "@genkit-ai/compat-oai/openai";\ngenkit({ plugins: [openAI()] }).generate({ prompt });',
    /retries twice/,
  ],
  "LlamaIndex, a model": [`${LLAMA}openai({ model }).complete({ prompt });`, /up to ten times/],
  "LlamaIndex, embeddings": [`${LLAMA}new OpenAIEmbedding().getTextEmbedding(text);`, /up to ten times/],
  "LlamaIndex, an engine on the default model": [
    `${LLAMA}Settings.llm = new OpenAI();\n(await VectorStoreIndex.fromVectorStore(store)).asQueryEngine().query({ query });`,
    /up to ten times/,
  ],
  "LlamaIndex, an engine whose model is not seen": [
    `${LLAMA}new ContextChatEngine({ retriever }).chat({ message });`,
    /left to its defaults/,
  ],
  "LlamaIndex, an agent": [
    `${LLAMA}import { agent } from "@llamaindex/workflow";\nagent({ llm: openai(), tools }).run(text);`,
    /up to ten times/,
  ],
  OpenRouter: [`${ROUTER}new OpenRouter().chat.send({ model, messages });`, /up to an hour.*never a 429/],
  "Workers AI, by its binding": ["export const f = (c) => c.env.AI.run(model, input);", /does not retry/],
  "Workers AI, by its model": ['export const f = (ai) => ai.run("@cf/meta/llama", input);', /Workers AI/],
  "TanStack AI": [`${TANSTACK}chat({ adapter: openaiText("m"), messages });`, /retries twice/],
  "Azure inference": [
    `${AZURE}ModelClient(url, key).path("/chat/completions").post({ body });`,
    /three times.*returns the failure/,
  ],
  "ky, with a count that does not hold for a POST": [
    'import ky from "ky";\nconst api = ky.create({ prefixUrl: "https://x.test/v1", retry: 3 });\napi.post("chat/completions", { json }).json();',
    /only if `retry.methods`/,
  ],
  got: [`import got from "got";\ngot(${ENDPOINT}, { method: "POST", json });`, /^[^.]+\. got retries a POST/],
  "Nuxt's $fetch": [`$fetch(${ENDPOINT}, { method: "POST", body });`, /ofetch retries a POST only if/],
  Obsidian: [
    `import { requestUrl } from "obsidian";\nconst request = { url: ${ENDPOINT}, method: "POST", body };\nrequestUrl(request);`,
    /does not retry/,
  ],
  "axios-retry, which leaves a POST alone": [
    `import axios from "axios";\nimport axiosRetry from "axios-retry";\naxiosRetry(axios, { retryDelay: axiosRetry.exponentialDelay });\naxios.post(${ENDPOINT}, body);`,
    /axios does not retry/,
  ],
  "openai on Bedrock": [
    'import { BedrockOpenAI } from "openai";\nnew BedrockOpenAI().beta.responses.create(r);',
    /twice/,
  ],
  "an assistant's run": [
    'import OpenAI from "openai";\nnew OpenAI().beta.threads.runs.createAndPoll(id, r);',
    /twice/,
  ],
  "the AI SDK's agent response": [
    'import { createAgentUIStreamResponse, ToolLoopAgent } from "ai";\ncreateAgentUIStreamResponse({ agent: new ToolLoopAgent({ model }) });',
    /policyMiddleware/,
  ],
  "genai's videos": [
    'import { GoogleGenAI } from "@google/genai";\nnew GoogleGenAI({}).models.generateVideos(r);',
    /genai/,
  ],
  "Mistral's audio": [
    'import { Mistral } from "@mistralai/mistralai";\nnew Mistral().audio.transcriptions.complete(r);',
    /Mistral/,
  ],
};

/** None of these is reported by any rule. */
export const FRAMEWORK_SILENCES = {
  "OpenAI Agents, at the model's client": `${AGENTS}${OURS}const client = new OpenAI({ fetch: protectedFetch(llm), maxRetries: 0 });\nrun(new Agent({ model: new OpenAIResponsesModel(client, "m") }), text);`,
  "OpenAI Agents, at the provider": `${AGENTS}new Runner({ modelProvider: new OpenAIProvider({ openAIClient: new OpenAI({ maxRetries: 5 }) }) }).run(agent, text);`,
  "OpenAI Agents, at the default client": `${AGENTS}setDefaultOpenAIClient(new OpenAI({ maxRetries: 5 }));\nrun(agent, text);`,
  "OpenAI Agents, with its own policy": `${AGENTS}run(new Agent({ modelSettings: { retry: { maxRetries: 3, policy } } }), text);`,
  "Mastra, with a list of models": `${TWO_AGENTS}mastra.getAgent("safe").generate(text);`,
  "Mastra, inside a step, with a list of models": `${TWO_AGENTS}export const execute = ({ mastra }) => mastra.getAgent("safe").generate(text);`,
  "Mastra, with a count": `${MASTRA}new Agent({ model: "a/b", maxRetries: 4 }).generate(text);`,
  "Genkit's middleware": `${GENKIT}import { retry } from "genkit/model/middleware";\nai.generate({ prompt, use: [retry()] });`,
  "Genkit's middleware, on a prompt": `${GENKIT}import { fallback } from "genkit/model/middleware";\nconst prompt = ai.definePrompt({ use: [fallback(ai, { models })] });\nprompt(input);`,
  "Genkit, a flow whose only caller retries": `${GENKIT}const flow = ai.defineFlow({ name }, () => ai.generate({ prompt }));\nwithRetry(() => flow());`,
  "LlamaIndex, at the default model": `${LLAMA}Settings.llm = openai({ maxRetries: 3 });\nnew ContextChatEngine({ retriever }).chat({ message });`,
  "OpenRouter, with a list of models": `${ROUTER}new OpenRouter().chat.send({ models: ["a", "b"], messages });`,
  "OpenRouter, with a strategy": `${ROUTER}new OpenRouter({ retryConfig: { strategy: "backoff" } }).chat.send(request);`,
  "Workers AI, through a gateway that retries":
    "export const f = (env) => env.AI.run(model, input, { gateway: { id, retries: { maxAttempts: 3 } } });",
  "TanStack AI, at the adapter": `${TANSTACK}chat({ adapter: openaiText("m", { maxRetries: 5 }), messages });`,
  "Azure inference, with a count": `${AZURE}ModelClient(url, key, { retryOptions: { maxRetries: 5 } }).path("/embeddings").post({ body });`,
  "ky, told to retry a POST": `import ky from "ky";\nky.post(${ENDPOINT}, { json, retry: { methods: ["post"] } });`,
  "ofetch, with a count": `import { ofetch } from "ofetch";\nofetch(${ENDPOINT}, { method: "POST", body, retry: 3 });`,
  "the AI SDK, with a gateway's list of models":
    'import { generateText } from "ai";\ngenerateText({ model, providerOptions: { gateway: { models: ["a/b"] } } });',

  "a database statement": "export const f = (env) => env.DB.prepare(sql).run();",
  "an AI that a game hands in": "export const move = (unit) => unit.AI.run(world, seconds);",
  "an embedding model that runs in the process": `${LLAMA}import { HuggingFaceEmbedding } from "@llamaindex/huggingface";\nSettings.embedModel = new HuggingFaceEmbedding();\nVectorStoreIndex.fromDocuments(documents);`,
  "a game's own AI": "const game = { AI: { run() {} } };\ngame.AI.run(board);",
  "an agent of another registry": 'export const f = (team) => team.getAgent("a").generate(text);',
  "a retriever": `${LLAMA}(await VectorStoreIndex.fromVectorStore(store)).asRetriever().retrieve({ query });`,
  "a question to the user":
    'import prompt from "prompts";\nprompt({ type: "text" });\nwindow.prompt("Name?");',
  "a prompt that is only rendered": `${GENKIT}ai.definePrompt({ prompt }).render(input);`,
  "Azure's model information": `${AZURE}ModelClient(url, key).path("/info").get();`,
  "ky to another service": 'import ky from "ky";\nky.post("https://x.test/orders", { json: { model } });',
};
