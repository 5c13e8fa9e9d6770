import { OPENAI } from "../support/lint.js";

const ASK = "chat.completions.create({ model, messages })";
const IMPORT = 'import OpenAI from "openai";\n';
const LANGCHAIN =
  'import { ChatOpenAI, OpenAIEmbeddings } from "@langchain/openai";\nconst model = new ChatOpenAI();\n';
const BEDROCK =
  'import * as aws from "@aws-sdk/client-bedrock-runtime";\nconst client = new aws.BedrockRuntimeClient();\n';
const GENAI = 'import { GoogleGenAI } from "@google/genai";\n';
const AI = 'import { generateText, streamText, wrapLanguageModel } from "ai";\n';
const OURS = 'import { policy, protectedFetch } from "llm-recourse";\nconst llm = policy();\n';
const inTry = (handler) =>
  `${OPENAI}export async function f(draft, res) {\n  try {\n    return await openai.${ASK};\n  } catch (error) {\n    ${handler}\n  }\n}`;

/** Each has exactly one unprotected call. */
export const UNPROTECTED = {
  "openai chat": `${OPENAI}openai.${ASK};`,
  "openai responses on Azure":
    'import { AzureOpenAI as Client } from "openai";\nnew Client().responses.create(request);',
  "openai v3":
    'const { OpenAIApi } = require("openai");\nnew OpenAIApi(config).createChatCompletion(request);',
  "openai from Deno's npm:": `import OpenAI from "npm:openai@4.2";\nnew OpenAI().${ASK};`,
  anthropic: 'import Claude from "@anthropic-ai/sdk";\nnew Claude().messages.create(request);',
  genai: `${GENAI}new GoogleGenAI({}).models.generateContent(request);`,
  "a genai chat": `${GENAI}const chat = new GoogleGenAI({}).chats.create({ model });\nchat.sendMessage({ message });`,
  "the older Google SDK":
    'import { GoogleGenerativeAI } from "@google/generative-ai";\nnew GoogleGenerativeAI(key).getGenerativeModel({ model }).generateContent(text);',
  "the AI SDK, renamed": 'import { generateObject as extract } from "ai";\nextract({ model, prompt });',
  "the AI SDK, as a namespace": 'import * as ai from "ai";\nai.embed({ model, value });',
  "a LangChain model": `${LANGCHAIN}model.withStructuredOutput(schema).invoke(text);`,
  "a LangChain pipe": `${LANGCHAIN}prompt.pipe(model).pipe(parser).stream(input);`,
  "a LangChain sequence": `${LANGCHAIN}import { RunnableSequence } from "@langchain/core/runnables";\nRunnableSequence.from([prompt, { answer: model }]).invoke(input);`,
  "a LangChain agent": `${LANGCHAIN}import { createReactAgent } from "@langchain/langgraph/prebuilt";\ncreateReactAgent({ llm: model, tools }).invoke(input);`,
  "LangChain embeddings": `${LANGCHAIN}new OpenAIEmbeddings().embedQuery(text);`,
  bedrock: `${BEDROCK}const command = new aws.ConverseCommand(input);\nclient.send(command);`,
  mistral: 'import { Mistral } from "@mistralai/mistralai";\nnew Mistral().chat.complete(request);',
  cohere: 'import { CohereClientV2 } from "cohere-ai";\nnew CohereClientV2().chat(request);',
  groq: `import Groq from "groq-sdk";\nnew Groq().${ASK};`,
  ollama: 'import ollama from "ollama";\nollama.chat(request);',
  "fetch with an assembled URL":
    'const base = process.env.BASE ?? "https://api.openai.com";\nfetch(`${base}/v1/` + "chat/completions", { method: "POST", body });',
  "fetch with a URL object":
    'fetch(new URL("/api/chat", host), { method: "POST", body: JSON.stringify({ model }) });',
  "a body whose model is set later":
    'const body = { messages };\nbody.model = id;\nfetch(`${host}/api/chat`, { method: "POST", body: JSON.stringify(body) });',
  "axios with a base URL":
    'import axios from "axios";\nconst http = axios.create({ baseURL: "https://api.anthropic.com/v1/messages" });\nhttp.post("", body);',
  "an alias of a resource": `${OPENAI}const { completions } = openai.chat;\ncompletions.create(request);`,
  "a client assigned late": `${IMPORT}let client;\nif (key) client = new OpenAI();\nclient.embeddings.create(request);`,
  "a client or null": `${IMPORT}const client = key ? new OpenAI() : null;\nclient?.embeddings.create(request);`,
  "a private field": `${IMPORT}export class A {\n  #api;\n  init() {\n    this.#api = new OpenAI();\n  }\n  ask = () => this.#api.embeddings.create(request);\n}`,
  "a getter": `${IMPORT}export class A {\n  get api() {\n    return (this.made ??= new OpenAI());\n  }\n  ask() {\n    return this.api.embeddings.create(request);\n  }\n}`,
  "a factory": `${IMPORT}const make = async () => new OpenAI();\n(await make()).embeddings.create(request);`,
  "a dynamic import":
    'const { default: OpenAI } = await import("openai");\nnew OpenAI().embeddings.create(request);',
  "an untyped parameter with a telling path": `export const f = (client) => client.${ASK};`,
  "retries turned off": `${OPENAI}openai.embeddings.create(request, { maxRetries: 0 });`,
  "maxRetries in the request, where it does nothing": `${OPENAI}openai.embeddings.create({ model, maxRetries: 5 });`,
  "a catch that logs": inTry("console.error(error);"),
  "a catch that records the failure": inTry("await db.failures.create({ model, messages });"),
  "a catch that rethrows": inTry('throw new Error("no", { cause: error });'),
  "a catch that answers with an error": inTry("return res.status(500).json({ message: error.message });"),
  "a catch that apologises": inTry('return "Sorry, please try again.";'),
  "a catch that gives nothing": inTry("return { tags: [], title: null };"),
  "streamText in a try with a fallback": `${AI}export function f(draft) {\n  try {\n    return streamText({ model, prompt });\n  } catch {\n    return draft;\n  }\n}`,
  "a loop over items": `${OPENAI}for (const input of inputs) {\n  try {\n    await openai.embeddings.create({ model, input });\n  } catch {\n    continue;\n  }\n}`,
  "one caller that is not wrapped": `${OPENAI}const ask = () => openai.${ASK};\nwithRetry(ask);\nask();`,
  "a call on each item of a protected call's result": `${OPENAI}${OURS}const plan = await llm.run(makePlan);\nplan.steps.map((step) => openai.${ASK});`,
  "a model that a retried call has chosen": `${AI}import pRetry from "p-retry";\nconst plan = await pRetry(choose, { randomize: true });\ngenerateText({ model: plan.model });`,
  "a call that only has a context": `${OPENAI}import { AsyncLocalStorage } from "node:async_hooks";\nnew AsyncLocalStorage().run(user, () => openai.${ASK});`,
  "a helper of a recursion over depth": `${OPENAI}const ask = () => openai.${ASK};\nexport async function dig(depth) {\n  try {\n    notes.push(await ask());\n  } catch (error) {\n    console.warn(error);\n  }\n  if (depth > 0) await dig(depth - 1);\n}`,
  "functions that only call each other": `${OPENAI}const odd = () => even();\nconst even = () => (done ? openai.${ASK} : odd());`,
  "a swallowed error, and an apology": `${OPENAI}export async function f(text) {\n  try {\n    text = await openai.${ASK};\n  } catch {}\n  if (!text) return "Sorry.";\n  return text;\n}`,
  "a catch that only notes the time": `${OPENAI}try {\n  await openai.${ASK};\n  stats.ms = Date.now() - start;\n} catch {\n  stats.ms = Date.now() - start;\n}`,
  "speech from ElevenLabs":
    'fetch(`https://api.elevenlabs.io/v1/text-to-speech/${voice}`, { method: "POST", body: JSON.stringify({ text }) });',
  "a call after an unrelated one that is swallowed": `${OPENAI}const isSpam = async () => Boolean(await openai.moderations.create(request, { maxRetries: 3 }));\nexport async function f() {\n  try {\n    if (await isSpam()) return;\n  } catch {}\n  await openai.${ASK};\n}`,
  "an AI SDK call with options that cannot be seen": `${AI}export const f = (more) => streamText({ model, ...more });`,
  "an agent with provider options that cannot be seen":
    'import { ToolLoopAgent } from "ai";\nexport const f = (providerOptions) => new ToolLoopAgent({ model, providerOptions }).stream(input);',
  "a LangChain model with options that cannot be seen":
    'import { ChatOpenAI } from "@langchain/openai";\nexport const f = (more) => new ChatOpenAI({ model, ...more }).invoke(text);',
  "a lock's run": `${OPENAI}import { mutex } from "@team/locks";\nmutex.run(() => openai.${ASK});`,
  "a tracker's track": `${OPENAI}import meter from "./missing.js";\nmeter.track(() => openai.${ASK});`,
  "a provider's request to an unknown path":
    'fetch("https://x.test/openai", { method: "POST", body: JSON.stringify({ model, messages, max_tokens: 9 }) });',
  "a request that a helper builds, with a key, to any address":
    'const bodyOf = (messages) => JSON.stringify({ model, messages });\nexport const f = (url) => fetch(url, { method: "POST", headers: { Authorization: key }, body: bodyOf(log) });',
  "node-fetch's default, with its options in a variable":
    'const fetch = require("node-fetch").default;\nconst init = { method: "POST" };\nfetch(`${base}/chat/completions`, init);',
  "a call whose result is handed to a retry": `${OPENAI}withRetry(await openai.${ASK});`,
};

export const TYPED_UNPROTECTED = {
  "Workers AI, whose type is global": "export const f = (ai: Ai) => ai.run(model, input);",
  "a typed parameter":
    'import type OpenAI from "openai";\nexport const f = (client: OpenAI | undefined) => client!.embeddings.create(request);',
  "a field of a typed parameter": `${IMPORT}interface Deps {\n  api: OpenAI;\n}\nexport const f = ({ api }: Deps) => api.embeddings.create(request);`,
  "an injected field, under decorators": `${IMPORT}@Injectable()\nexport class A {\n  constructor(@Inject() private readonly api: OpenAI) {}\n  @Get() ask() {\n    return this.api.embeddings.create(request);\n  }\n}`,
};

/** None of these is reported by any rule. */
export const PROTECTED = {
  "a policy": `${OPENAI}${OURS}llm.run(({ signal }) => openai.embeddings.create(request, { signal, maxRetries: 0 }));`,
  "a fallback of a run": `${OPENAI}${OURS}llm.run(first, { fallbacks: [{ call: ({ signal }) => openai.embeddings.create(request, { signal, maxRetries: 0 }) }] });`,
  "a run of what a function returns": `${OPENAI}${OURS}const via = (model) => ({ signal }) => openai.embeddings.create({ model }, { signal, maxRetries: 0 });\nllm.run(via("a"), { fallbacks: [{ call: via("b") }] });`,
  "a policy that cannot be traced, by its name": `${OPENAI}import { llm } from "@team/ai";\nllm.run(() => openai.${ASK});`,
  "a policy that cannot be traced, by its signal": `${OPENAI}import { shared } from "@team/ai";\nshared.run(({ signal }) => openai.embeddings.create(request, { signal }));`,
  "a gateway's list of models": `${AI}generateText({ model, providerOptions: { gateway: { models } } });`,
  "one of several LangChain models with retries": `${LANGCHAIN}(cheap ? model : new ChatOpenAI({ maxRetries: 2 })).invoke(text);`,
  "a protected client": `${IMPORT}${OURS}new OpenAI({ fetch: protectedFetch(llm), maxRetries: 0 }).${ASK};`,
  "the middleware": `${AI}${OURS}import { policyMiddleware } from "llm-recourse/ai-sdk";\nconst model = wrapLanguageModel({ model: base, middleware: [policyMiddleware(llm)] });\nstreamText({ model, maxRetries: 0 });`,
  "maxRetries on the client": `${IMPORT}const options = { maxRetries: Number(process.env.N) };\nnew OpenAI(options).${ASK};`,
  "maxRetries on the call": `${AI}generateText({ model, maxRetries: 4 });`,
  "a gateway that is asked to retry": `${IMPORT}new OpenAI({ defaultHeaders: { "Helicone-Retry-Enabled": "true" } }).${ASK};`,
  withOptions: `${OPENAI}openai.withOptions({ maxRetries: 4 }).${ASK};`,
  "genai's retryOptions": `${GENAI}new GoogleGenAI({ httpOptions: { retryOptions: {} } }).models.generateContent(request);`,
  "options that cannot be seen": `${IMPORT}export const f = (options) => new OpenAI(options).${ASK};`,
  withFallbacks: `${LANGCHAIN}prompt.pipe(model.withFallbacks([other])).invoke(input);`,
  "an imported helper": `${OPENAI}import { callWithBackoff } from "./missing.js";\ncallWithBackoff(() => openai.${ASK});`,
  "every caller wrapped": `${OPENAI}function ask() {\n  return openai.${ASK};\n}\nwithRetry(ask);\nwithRetry(async () => await ask());`,
  "a catch that supplies the draft": inTry("return draft;"),
  "a catch that tries another model": inTry(
    'return openai.chat.completions.create({ model: "small", messages });',
  ),
  "a second model after a catch that swallows": `${OPENAI}export async function f(text) {\n  try {\n    text = await openai.${ASK};\n  } catch {}\n  if (!text) text = await openai.responses.create(smaller);\n  return text;\n}`,
  "a helper that tries each model in turn": `${OPENAI}async function onAny(ask) {\n  for (const model of models) {\n    try {\n      return await ask(model);\n    } catch {}\n  }\n}\nonAny((model) => openai.${ASK});`,
  "a helper that asks a second model in its catch": `${OPENAI}const onBoth = (ask) => ask(big).catch(() => ask(small));\nonBoth((model) => openai.${ASK});`,
  "a promise's catch that supplies data": `${OPENAI}openai.${ASK}.catch(() => cached);`,
  "a loop over models": `${OPENAI}export async function f() {\n  for (const model of models) {\n    try {\n      return await openai.${ASK};\n    } catch {\n      continue;\n    }\n  }\n}`,
  "axios-retry":
    'import axios from "axios";\nimport axiosRetry from "axios-retry";\naxiosRetry(axios, { retryDelay: axiosRetry.exponentialDelay, retryCondition: (error) => error.response?.status === 429 });\naxios.post("https://x.test/v1/chat/completions", body);',
};

/** Nor are these, which only look like calls to a model. */
export const LOOK_ALIKES = {
  "an SMS client beside a real SDK": `${OPENAI}import twilio from "twilio";\ntwilio(id).messages.create({ to, body });`,
  "an SMS client that cannot be traced": "export const f = (client) => client.messages.create({ to, body });",
  "a local generateText": "function generateText() {}\ngenerateText({ model, prompt });",
  "a shadowed import": `${AI}export const f = (generateText) => generateText({ model });`,
  "a mock with the same path": `const client = { chat: { completions: { create() {} } } };\nclient.${ASK};`,
  "an agent on a mock model":
    'import { ToolLoopAgent } from "ai";\nimport { MockLanguageModelV3 } from "ai/test";\nnew ToolLoopAgent({ model: new MockLanguageModelV3() }).stream(input);',
  "a call of a mock model": `${AI}import { MockLanguageModelV3 as Mock } from "ai/test";\ngenerateText({ model: new Mock() });`,
  "LangChain's fakes":
    'import { createAgent } from "langchain";\nimport { FakeListChatModel } from "@langchain/core/utils/testing";\nconst model = new FakeListChatModel();\nmodel.invoke(text);\ncreateAgent({ model }).invoke(input);',
  "a chat that is posted to the application's own server":
    'export const f = (url) => [fetch(url, { method: "POST", body: JSON.stringify({ model, messages }) }), fetch(`${url}/ask`, { method: "POST", headers: { Authorization }, body: JSON.stringify({ model, messages }) })];',
  "listing models": `${OPENAI}openai.models.list();\nfetch("https://api.openai.com/v1/models");`,
  "pulling a model":
    'fetch("http://localhost:11434/api/pull", { method: "POST", body: JSON.stringify({ model }) });',
  "the application's own route": 'fetch("/api/chat", { method: "POST", body: JSON.stringify({ model }) });',
  "a chat service with no model":
    'fetch("https://x.test/v1/messages", { method: "POST", body: JSON.stringify({ text }) });',
  "a Bedrock status command": `${BEDROCK}client.send(new aws.GetAsyncInvokeCommand(input));`,
  "a prompt and a retriever": `${LANGCHAIN}import { PromptTemplate } from "@langchain/core/prompts";\nimport { MemoryVectorStore } from "langchain/vectorstores/memory";\nPromptTemplate.fromTemplate(text).invoke(input);\nnew MemoryVectorStore(new OpenAIEmbeddings()).asRetriever().invoke(text);`,
  "IPC and tabs": "ipcRenderer.invoke(name);\nchrome.tabs.sendMessage(id);\nbot.chat(text);\nfn.call(this);",
  "a client from a file that cannot be found": `import { client } from "./missing.js";\nclient.${ASK};`,
};
