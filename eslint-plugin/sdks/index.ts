import { aiSdk, aiSdkAgent, aiSdkAgentStream } from "./ai-sdk.js";
import { anthropic } from "./anthropic.js";
import { azureInference } from "./azure-inference.js";
import { bedrock } from "./bedrock.js";
import { cohere } from "./cohere.js";
import { genkit } from "./genkit.js";
import { genai, genaiChat, genaiInteractions, generativeAi, generativeAiChat } from "./google.js";
import { groq } from "./groq.js";
import { HTTP_CLIENTS } from "./http.js";
import { langchain, langchainEmbeddings, unmeasuredEmbeddings } from "./langchain.js";
import { llamaIndex } from "./llamaindex.js";
import { mastra } from "./mastra.js";
import { mistral } from "./mistral.js";
import { ollama } from "./ollama.js";
import { openai, openaiRemix, openaiThreads, openaiV3 } from "./openai.js";
import { openaiAgents } from "./openai-agents.js";
import { openRouter } from "./openrouter.js";
import { others } from "./others.js";
import { RETRY_LIBRARIES } from "./retry-libraries.js";
import type { Sdk } from "./sdk.js";
import { tanstackAi } from "./tanstack.js";
import { workersAi } from "./workers-ai.js";

export const SDKS: readonly Sdk[] = [
  openai,
  openaiRemix,
  ...openaiThreads,
  openaiV3,
  anthropic,
  groq,
  genai,
  genaiChat,
  genaiInteractions,
  generativeAi,
  generativeAiChat,
  aiSdk,
  aiSdkAgent,
  aiSdkAgentStream,
  langchain,
  langchainEmbeddings,
  unmeasuredEmbeddings,
  bedrock,
  mistral,
  cohere,
  ollama,
  openaiAgents,
  ...mastra,
  ...genkit,
  ...llamaIndex,
  openRouter,
  workersAi,
  tanstackAi,
  azureInference,
  ...others,
];

const SENDERS = SDKS.flatMap(({ assembly }) => assembly?.senders ?? []);
const KNOWN = new RegExp(
  [
    /^(llm-recourse|cockatiel|axios-retry|@ai-sdk)(\/|$)/,
    ...new Set([...SDKS, ...SENDERS, ...HTTP_CLIENTS, ...RETRY_LIBRARIES].map(({ modules }) => modules)),
  ]
    .map(({ source }) => source)
    .join("|"),
);

/** Whether a table describes the package, so that there is no need to look for it on disk. */
export function isKnownPackage(name: string): boolean {
  return KNOWN.test(name);
}
