import { aiSdk, aiSdkAgent } from "./ai-sdk.js";
import { anthropic } from "./anthropic.js";
import { bedrock } from "./bedrock.js";
import { cohere } from "./cohere.js";
import { genai, genaiChat, genaiInteractions, generativeAi } from "./google.js";
import { groq } from "./groq.js";
import { HTTP_CLIENTS } from "./http.js";
import { langchain, langchainEmbeddings, unmeasuredEmbeddings } from "./langchain.js";
import { mistral } from "./mistral.js";
import { ollama } from "./ollama.js";
import { openai, openaiV3 } from "./openai.js";
import { others } from "./others.js";
import { RETRY_LIBRARIES } from "./retry-libraries.js";
import type { Sdk } from "./sdk.js";

export const SDKS: readonly Sdk[] = [
  openai,
  openaiV3,
  anthropic,
  groq,
  genai,
  genaiChat,
  genaiInteractions,
  generativeAi,
  aiSdk,
  aiSdkAgent,
  langchain,
  langchainEmbeddings,
  unmeasuredEmbeddings,
  bedrock,
  mistral,
  cohere,
  ollama,
  ...others,
];

const KNOWN = [...SDKS, ...HTTP_CLIENTS, ...RETRY_LIBRARIES].map(({ modules }) => modules);

/** Whether a table describes the package, so that there is no need to look for it on disk. */
export function isKnownPackage(name: string): boolean {
  return (
    /^(llm-recourse|cockatiel|axios-retry|@ai-sdk)(\/|$)/.test(name) ||
    KNOWN.some((modules) => modules.test(name))
  );
}
