// Small programs on the real SDKs. `BASE` stands for the fake provider's address, and `stop` is the caller's signal.
const KEY = 'apiKey: "fake"';
const MESSAGES = 'messages: [{ role: "user", content: "hi" }]';
const REQUEST = `{ model: "m", ${MESSAGES} }`;
const STREAM = `{ model: "m", ${MESSAGES}, stream: true }`;

const openai = `import OpenAI, { APIError as Own } from "openai";\nconst client = new OpenAI({ baseURL: "BASE/v1", ${KEY} });`;
const anthropic = `import Anthropic, { APIError as Own } from "@anthropic-ai/sdk";\nconst client = new Anthropic({ baseURL: "BASE", ${KEY} });`;
const groq = `import Groq, { APIError as Own } from "groq-sdk";\nconst client = new Groq({ baseURL: "BASE", ${KEY} });`;
const genai = `import { ApiError as Own, GoogleGenAI } from "@google/genai";\nconst client = new GoogleGenAI({ ${KEY}, httpOptions: { baseUrl: "BASE" } });`;
const oldGoogle = `import { GoogleGenerativeAI, GoogleGenerativeAIFetchError as Own } from "@google/generative-ai";\nconst model = new GoogleGenerativeAI("fake").getGenerativeModel({ model: "m" }, { baseUrl: "BASE" });`;
const mistral = `import { Mistral } from "@mistralai/mistralai";\nimport { MistralError as Own } from "@mistralai/mistralai/models/errors";\nconst client = new Mistral({ serverURL: "BASE", ${KEY} });`;
const cohere = `import { CohereClientV2, CohereError as Own } from "cohere-ai";\nconst client = new CohereClientV2({ token: "fake", environment: "BASE" });`;
const ollama = `import { Ollama } from "ollama";\nconst Own = Error;\nconst client = new Ollama({ host: "BASE" });`;
const bedrock = `import { BedrockRuntimeClient, BedrockRuntimeServiceException as Own, ConverseCommand } from "@aws-sdk/client-bedrock-runtime";
const client = new BedrockRuntimeClient({ endpoint: "BASE", region: "us-east-1", credentials: { accessKeyId: "fake", secretAccessKey: "fake" } });`;
const converse =
  'client.send(new ConverseCommand({ modelId: "m", messages: [{ role: "user", content: [{ text: "hi" }] }] }), { abortSignal: stop })';
const ai = (names) =>
  `import { createOpenAI } from "@ai-sdk/openai";\nimport { APICallError as Own, ${names} } from "ai";\nconst provider = createOpenAI({ baseURL: "BASE/v1", ${KEY} });`;
const langchain = (more = "") =>
  `import { ChatOpenAI, OpenAIEmbeddings } from "@langchain/openai";\n${more}const Own = Error;\nconst connection = { ${KEY}, model: "m" };`;
const chatModel = 'const model = new ChatOpenAI({ ...connection, configuration: { baseURL: "BASE/v1" } });';
const READ_PARTS =
  'for await (const part of result.fullStream) {\n  if (part.type === "error") throw part.error;\n  if (part.type === "abort") throw stop.reason;\n}';
const tools = "tools: { look: tool({ inputSchema: jsonSchema({}), execute: async () => 1 }) }";

const chat = `client.chat.completions.create(${REQUEST}, { signal: stop })`;
const once = chat.replace("stop }", "stop, maxRetries: 0 }");
const SLEEP = "await new Promise((resolve) => setTimeout(resolve, 10));";
const OURS = 'import { isPermanent, withJitter } from "llm-recourse";\n';
const JITTERED = SLEEP.replace("10", "withJitter(10)");
const loop = (head, call, ...handler) =>
  `${head} {\n  try {\n    return await ${call};\n  } catch (error) {\n    ${handler.join("\n    ")}\n  }\n}`;
const COUNTED = "for (let attempt = 1; ; attempt++)";

const WRAP = /^Wrap the call/;
const STREAMED = /^Wrap the stream/;
const FETCH = /protectedFetch/;
const MIDDLEWARE = /middleware/;
const REPLACE = /^Replace the loop/;

/** `fix` is the title of the edit to apply, or else every preferred edit is. `has` must be in the result. */
export const APPS = {
  "openai, with withResponse inside and catch outside": {
    head: openai,
    body: `const { data } = await ${chat}.withResponse().catch((error) => { throw error; });\nreturn data.choices[0].message.content;`,
    fix: WRAP,
    has: /withResponse\(\),\s+\{ name: "ask", target: \[client, "m"\], signal: stop \},?\s+\)\.catch/,
  },
  "openai, a narrowed field and an awaited argument": {
    head: `${openai}\nconst state: { api?: OpenAI } = { api: client };`,
    body: `if (!state.api) throw new Error();\nreturn await state.api.chat.completions.create({ model: await Promise.resolve("m"), ${MESSAGES} }, { signal: stop, timeout: 9000 });`,
    fix: WRAP,
    has: /const api = state\.api;\s+const request = \{ model: await/,
  },
  "openai, options in a variable": {
    head: openai,
    body: `const options = { signal: stop };\nreturn await client.responses.create({ model: "m", input: "hi" }, options);`,
    fix: WRAP,
    has: /\.\.\.options, signal, maxRetries: 0/,
  },
  "openai, a stream that is only iterated": {
    head: openai,
    body: `const stream = await client.chat.completions.create(${STREAM}, { signal: stop });\nlet text = "";\nfor await (const chunk of stream) text += chunk.choices[0].delta.content;\nreturn text;`,
    fix: STREAMED,
    has: /const stream = llm\.stream\(/,
  },
  "openai, a stream that is handed on": {
    head: openai,
    body: `const stream = await client.chat.completions.create(${STREAM}, { signal: stop });\nreturn await new Response(stream.toReadableStream()).text();`,
    fix: WRAP,
    has: /const stream = await llm\.run\(/,
  },
  "openai, the client": { head: openai, body: `return await ${chat};`, fix: FETCH },
  "openai, a helper with listeners": {
    head: openai,
    body: `return await client.chat.completions.stream(${REQUEST}, { signal: stop }).on("content", () => {}).finalContent();`,
    has: FETCH,
  },
  anthropic: {
    head: anthropic,
    body: `return await client.messages.create({ model: "m", max_tokens: 9, ${MESSAGES} }, { signal: stop });`,
    fix: WRAP,
  },
  "anthropic, finalMessage": {
    head: anthropic,
    body: `return await client.messages.stream({ model: "m", max_tokens: 9, ${MESSAGES} }, { signal: stop }).finalMessage();`,
    fix: WRAP,
  },
  "anthropic, an iterated helper": {
    head: anthropic,
    body: `for await (const event of client.messages.stream({ model: "m", max_tokens: 9, ${MESSAGES} }, { signal: stop })) void event.type;`,
    fix: STREAMED,
    has: /of llm\.stream\(/,
  },
  "anthropic, the client": {
    head: anthropic,
    body: `return await client.messages.create({ model: "m", max_tokens: 9, ${MESSAGES} }, { signal: stop });`,
    fix: FETCH,
  },
  groq: { head: groq, body: `return await ${chat};`, fix: WRAP },
  "groq, the client": { head: groq, body: `return await ${chat};`, fix: FETCH },
  genai: {
    head: genai,
    body: 'return (await client.models.generateContent({ model: "m", contents: "hi", config: { abortSignal: stop } })).text;',
    fix: WRAP,
  },
  "genai, a stream": {
    head: genai,
    body: 'for await (const chunk of await client.models.generateContentStream({ model: "m", contents: "hi", config: { abortSignal: stop } })) void chunk.text;',
    fix: STREAMED,
    has: /of llm\.stream\(/,
  },
  "genai, the client": {
    head: genai,
    body: 'return (await client.models.generateContent({ model: "m", contents: "hi", config: { abortSignal: stop } })).text;',
    fix: FETCH,
  },
  "genai, a chat": {
    head: genai,
    body: 'const chat = client.chats.create({ model: "m" });\nawait chat.sendMessage({ message: "hi" });\nif (chat.getHistory().length !== 2) throw new Error();',
    takesNoSignal: true,
    fix: WRAP,
  },
  "the older Google SDK": {
    head: oldGoogle,
    body: 'return (await model.generateContent("hi", { signal: stop })).response.text();',
  },
  "the older Google SDK, a chat": {
    head: oldGoogle,
    body: 'const chat = model.startChat();\nawait chat.sendMessage("hi", { signal: stop });\nif ((await chat.getHistory()).length !== 2) throw new Error();',
  },
  mistral: {
    head: mistral,
    body: `return await client.chat.complete(${REQUEST}, { signal: stop });`,
  },
  cohere: { head: cohere, body: `return await client.chat(${REQUEST}, { abortSignal: stop });`, fix: WRAP },
  "cohere, the client": {
    head: cohere,
    body: `return await client.chat(${REQUEST}, { abortSignal: stop });`,
    fix: FETCH,
  },
  ollama: {
    head: ollama,
    body: `return (await client.chat(${REQUEST})).message;`,
    takesNoSignal: true,
    fix: WRAP,
  },
  "ollama, a stream": {
    head: ollama,
    body: `for await (const part of await client.chat(${STREAM})) void part.message;`,
    takesNoSignal: true,
    fix: STREAMED,
    has: /llm\.stream/,
  },
  "ollama, the client": {
    head: ollama,
    body: `return await client.chat(${REQUEST});`,
    takesNoSignal: true,
    fix: FETCH,
  },
  bedrock: {
    head: bedrock,
    body: `return (await ${converse}).output;`,
    protocol: "http2",
    has: /maxAttempts: 1/,
  },
  fetch: {
    head: "class Own extends Error {}",
    body: `const response = await fetch("BASE/v1/chat/completions", { method: "POST", body: JSON.stringify(${REQUEST}), signal: stop });\nif (!response.ok) throw new Own(await response.text());\nreturn await response.json();`,
  },
  axios: {
    head: 'import axios, { AxiosError as Own } from "axios";',
    body: `return (await axios.post<{ id: string }>("BASE/v1/chat/completions", ${REQUEST}, { signal: stop, proxy: false })).data.id;`,
  },
  "the AI SDK": {
    head: ai("generateText"),
    body: 'return (await generateText({ model: provider.chat("m"), prompt: "hi", abortSignal: stop })).text;',
    fix: WRAP,
  },
  "the AI SDK, tools": {
    head: ai("generateText, jsonSchema, tool"),
    body: `return (await generateText({ model: provider.chat("m"), prompt: "hi", abortSignal: stop, ${tools} })).text;`,
    fix: MIDDLEWARE,
  },
  "the AI SDK, streamText": {
    head: ai("streamText"),
    body: `const model = provider.chat("m");\nconst result = streamText({ model, prompt: "hi", abortSignal: stop, onError() {} });\n${READ_PARTS}`,
    fix: MIDDLEWARE,
  },
  "the AI SDK 6, a model of the wider type": {
    head: `${ai("type LanguageModel, streamText").replace(" as Own", "")}\nconst Own = { [Symbol.hasInstance]: APICallError.isInstance };\nconst getModel = (): LanguageModel => provider.chat("m");`,
    body: `const result = streamText({ model: getModel(), prompt: "hi", abortSignal: stop, onError() {} });\n${READ_PARTS}`,
    fix: MIDDLEWARE,
    aliases: { ai: "ai-v6", "@ai-sdk/openai": "ai-openai-v6" },
  },
  "the AI SDK, an agent": {
    head: `${ai("jsonSchema, tool, ToolLoopAgent")}\nconst agent = new ToolLoopAgent({ model: provider.chat("m"), ${tools} });`,
    body: 'return (await agent.generate({ prompt: "hi", abortSignal: stop })).text;',
    fix: MIDDLEWARE,
  },
  "a LangChain model, per call": {
    attempts: 7,
    head: `${langchain()}\nexport ${chatModel}`,
    body: 'return (await model.invoke("hi", { signal: stop })).content;',
    fix: WRAP,
    has: /signal, maxRetries: 0/,
  },
  "a LangChain chain": {
    attempts: 7,
    head: `${langchain('import { ChatPromptTemplate } from "@langchain/core/prompts";\n')}\n${chatModel}`,
    body: 'return await ChatPromptTemplate.fromTemplate("{text}").pipe(model).invoke({ text: "hi" }, { signal: stop });',
    fix: WRAP,
  },
  "a LangChain chain with a step of its own": {
    attempts: 7,
    head: `${langchain()}\n${chatModel}`,
    body: 'return await model.pipe((message) => message.text).invoke("hi", { signal: stop });',
    has: /configuration: \{.*fetch: protectedFetch/,
  },
  "a LangChain stream": {
    attempts: 7,
    head: `${langchain()}\n${chatModel}`,
    body: 'for await (const chunk of await model.stream("hi", { signal: stop })) void chunk.text;',
    fix: STREAMED,
    has: /llm\.stream/,
  },
  "LangChain's Anthropic model, the client": {
    attempts: 7,
    head: `import { ChatAnthropic } from "@langchain/anthropic";\nconst Own = Error;\nconst model = new ChatAnthropic({ ${KEY}, model: "m", anthropicApiUrl: "BASE" });`,
    body: 'return await model.invoke("hi", { signal: stop });',
    fix: FETCH,
  },
  "LangChain's Anthropic model, per call": {
    attempts: 7,
    head: `import { ChatAnthropic } from "@langchain/anthropic";\nconst Own = Error;\nconst model = new ChatAnthropic({ ${KEY}, model: "m", anthropicApiUrl: "BASE" });`,
    body: 'return await model.invoke("hi", { signal: stop });',
    fix: WRAP,
  },
  "LangChain embeddings": {
    attempts: 7,
    head: `${langchain()}\nconst embeddings = new OpenAIEmbeddings({ ...connection, configuration: { baseURL: "BASE/v1" }, encodingFormat: "float" });`,
    body: 'return await embeddings.embedQuery("hi");',
    takesNoSignal: true,
    fix: WRAP,
  },

  "a loop: guard, jitter and the SDK's retries": {
    head: openai,
    body: loop(COUNTED, chat, "if (attempt === 3) throw error;", SLEEP),
    has: /isPermanent[^]*withJitter\(10\)/,
  },
  "a loop: backoff": {
    head: OURS + openai,
    body: loop(COUNTED, once, "if (attempt === 3 || isPermanent(error)) throw error;"),
    fix: /^Wait between/,
  },
  "a loop: a cap": {
    head: OURS + openai,
    body: loop("while (true)", once, "if (isPermanent(error)) throw error;", JITTERED),
    fix: /^Give up/,
    attempts: 5,
  },
  "a loop round Bedrock": {
    head: OURS + bedrock,
    body: loop(COUNTED, converse, "if (attempt === 3 || isPermanent(error)) throw error;", JITTERED),
    protocol: "http2",
    has: /maxAttempts: 1/,
  },
  "a loop, replaced": {
    head: openai,
    body: loop(COUNTED, chat, "if (attempt === 3) throw error;", SLEEP),
    fix: REPLACE,
  },
  "a loop that keeps its last error, replaced": {
    head: `${openai}\nconst RETRIES = 2;`,
    body: `let lastError: unknown;\nfor (let n = 0; n <= RETRIES; n++) {\n  try {\n    const { choices } = await ${chat};\n    return choices[0].message;\n  } catch (error) {\n    lastError = error;\n    ${SLEEP}\n  }\n}\nthrow lastError;`,
    fix: REPLACE,
    has: /unlessPermanent: RETRIES \+ 1/,
  },
  "a recursion: a cap and backoff": {
    head: `${OURS}${openai}\nasync function send(stop: AbortSignal): Promise<unknown> {\n  try {\n    return await ${once};\n  } catch (error) {\n    if (isPermanent(error)) throw error;\n    return send(stop);\n  }\n}`,
    body: "return await send(stop);",
    attempts: 5,
  },
  "p-retry": {
    head: `import pRetry from "p-retry";\n${openai}`,
    body: `return await pRetry(() => ${chat}, { retries: 2, minTimeout: 5 });`,
  },
  "exponential-backoff": {
    head: `import { backOff } from "exponential-backoff";\n${openai}`,
    body: `return await backOff(() => ${chat}, { numOfAttempts: 3, startingDelay: 0 });`,
  },
  "p-retry 4": {
    head: `import pRetry from "p-retry";\n${openai}`,
    body: `return await pRetry(() => ${chat}, { retries: 2, minTimeout: 5 });`,
    has: /onFailedAttempt/,
    files: { "node_modules/p-retry/package.json": { version: "4.6.2" } },
    aliases: { "p-retry": "p-retry-v4" },
  },
  cockatiel: {
    head: `import { handleAll, retry } from "cockatiel";\n${openai}\nconst policy = retry(handleAll, { maxAttempts: 2 });`,
    body: `return await policy.execute(() => ${once});`,
  },
  "a protected client whose own retries are on": {
    head: `import { policy, protectedFetch } from "llm-recourse";\n${cohere.replace('"fake"', '"fake", fetch: protectedFetch(policy())')}`,
    body: `return await client.chat(${REQUEST}, { abortSignal: stop });`,
    has: /maxRetries: 0/,
  },
};

export function sourceOf({ head, body }) {
  return `${head}

export async function ask(stop: AbortSignal) {
  try {
${body.replace(/^/gm, "    ")}
  } catch (error) {
    throw Object.assign(new Error("caught", { cause: error }), { isOwn: error instanceof Own });
  }
}
`;
}
