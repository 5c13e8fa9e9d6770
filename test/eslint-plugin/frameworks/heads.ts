// How each framework is set up against the fake provider, whose address `BASE` stands for. `more` is added to the
// settings of the part that sends the requests. `Own` is the class of error that the bare framework throws.
const KEY = 'apiKey: "fake"';
const join = (...parts) => `{ ${parts.filter(Boolean).join(", ")} }`;

export const MESSAGES = 'messages: [{ role: "user", content: "hi" }]';
export const REQUEST = `{ model: "m", ${MESSAGES} }`;
export const ENDPOINT = '"BASE/v1/chat/completions"';

export const AI_PROVIDER = `import { createOpenAI } from "@ai-sdk/openai";
const provider = createOpenAI({ baseURL: "BASE/v1", ${KEY} });`;

export const openai = (more = "") => `import OpenAI, { APIError as Own } from "openai";
const client = new OpenAI(${join('baseURL: "BASE/v1"', KEY, more)});`;

export const agents = (
  more = "",
  agent = "",
) => `import { Agent, OpenAIChatCompletionsModel, run } from "@openai/agents";
${openai(more)}
const agent = new Agent(${join('name: "a"', 'model: new OpenAIChatCompletionsModel(client, "m")', agent)});`;

export const agentsOnAiSdk = (model = 'provider.chat("m")') => `import { Agent, run } from "@openai/agents";
import { aisdk } from "@openai/agents-extensions/ai-sdk";
import { APICallError as Own } from "ai";
${AI_PROVIDER}
const agent = new Agent({ name: "a", model: aisdk(${model}) });`;

export const mastra = (
  more = "",
  model = 'provider.chat("m")',
) => `import { Agent } from "@mastra/core/agent";
import { APICallError as Own } from "ai";
${AI_PROVIDER}
const agent = new Agent(${join('id: "a", name: "a", instructions: "Help."', `model: ${model}`, more)});`;

export const GENKIT_GOOGLE = `import { genkit, GenkitError as Own } from "genkit";
import { googleAI } from "@genkit-ai/google-genai";
const ai = genkit({ plugins: [googleAI({ ${KEY}, baseUrl: "BASE" })] });`;
export const GEMINI = 'model: googleAI.model("gemini-2.5-flash")';

export const genkitOpenai = (more = "") => `import { genkit, GenkitError as Own } from "genkit";
import { openAICompatible } from "@genkit-ai/compat-oai";
const ai = genkit({ plugins: [openAICompatible(${join('name: "local", baseURL: "BASE/v1"', KEY, more)})] });`;

export const llamaIndex = (more = "", kind = "OpenAI") => `import { ${kind} } from "@llamaindex/openai";
const Own = Error;
const model = new ${kind}(${join('model: "gpt-4o", baseURL: "BASE/v1"', KEY, more)});`;

export const openRouter = (more = "") => `import { OpenRouter } from "@openrouter/sdk";
import { OpenRouterError as Own } from "@openrouter/sdk/models/errors";
const client = new OpenRouter(${join('serverURL: "BASE/v1"', KEY, more)});`;

export const tanstack = (more = "") => `import { chat } from "@tanstack/ai";
import { createOpenaiChatCompletions } from "@tanstack/ai-openai";
class Own extends Error {}
const adapter = createOpenaiChatCompletions("gpt-4o", "fake", ${join('baseURL: "BASE/v1"', more)});`;
export const READ_EVENTS = `let text = "";
for await (const event of events) {
  if (event.type === "RUN_ERROR") throw new Own(event.message);
  if (event.type === "TEXT_MESSAGE_CONTENT") text += event.delta;
}`;

export const azure = (more = "") => `import ModelClient, { isUnexpected } from "@azure-rest/ai-inference";
const Own = Object;
const client = ModelClient("BASE", { key: "fake" }, ${join("allowInsecureConnection: true", more)});`;
export const AZURE_CALL = `client.path("/chat/completions").post({ body: ${REQUEST} })`;

export const langchain = (more = "") => `import { ChatOpenAI } from "@langchain/openai";
const Own = Error;
const model = new ChatOpenAI(${join('model: "m", configuration: { baseURL: "BASE/v1" }', KEY, more)});`;

export const KY = 'import ky, { HTTPError as Own } from "ky";';
export const GOT = 'import got, { HTTPError as Own } from "got";';
export const OFETCH = 'import { FetchError as Own, ofetch } from "ofetch";';
