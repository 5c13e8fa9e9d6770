import { methods, NO_RETRY, type Sdk } from "./sdk.js";

const RETRY_ATTEMPTS = "httpOptions.retryOptions.attempts";

export const genai: Sdk = {
  name: "The @google/genai SDK",
  modules: /^@google\/genai(\/\w+)?$/,
  client: /^GoogleGenAI\(\)$/,
  methods: {
    ...methods(
      "promise",
      `models.generateContent models.embedContent
       models.generateImages models.editImage models.upscaleImage models.generateVideos`,
    ),
    ...methods("stream", "models.generateContentStream"),
  },
  signatures: {
    "models.generateContent": ["model", "contents"],
    "models.generateContentStream": ["model", "contents"],
    "models.embedContent": ["model", "contents"],
  },
  attempts: 1,
  alone: "does not retry unless asked to, so one 429 or 503 fails the request",
  retries: {
    client: RETRY_ATTEMPTS,
    call: `config.${RETRY_ATTEMPTS}`,
    counts: "attempts",
    strategies: ["httpOptions.retryOptions", "config.httpOptions.retryOptions"],
  },
  options: { argument: 0, signal: "config.abortSignal", timeout: "config.httpOptions.timeout" },
  signalSince: { package: "@google/genai", release: "1" },
  needsModel: /./,
  jobs: /generateVideos/,
  callableTools: { list: "config.tools", offSwitch: "config.automaticFunctionCalling.disable" },
  hasOneSignature: true,
};

const FAILS_FOR_GOOD = { noWrap: "in this release of the SDK, a chat that has failed once fails for good" };

export const genaiChat: Sdk = {
  ...genai,
  client: /^(GoogleGenAI\(\)\.chats\.create|Chat)\(\)$/,
  methods: { sendMessage: "promise", sendMessageStream: "stream" },
  signatures: undefined,
  // A message's `config` replaces the chat's whole, so adding a signal there would drop the system prompt.
  options: undefined,
  wrapsWithoutSignal: true,
  clientIsModel: true,
  keepsTools: true,
  earlier: [{ package: "@google/genai", before: "1.2", facts: FAILS_FOR_GOOD }],
};

export const genaiInteractions: Sdk = {
  name: "The @google/genai interactions client",
  modules: genai.modules,
  client: genai.client,
  methods: { "interactions.create": "promise" },
  attempts: 5,
  alone: "retries four times by itself, then throws with no fallback",
  retries: { call: "maxRetries", counts: "retries" },
  options: { argument: 1, signal: "signal" },
  patience: { maxAttempts: 5 },
};

export const generativeAi: Sdk = {
  name: "The @google/generative-ai SDK",
  modules: /^@google\/generative-ai$/,
  client:
    /^(GoogleGenerativeAI\(\)\.getGenerativeModel\w*|GenerativeModel|ChatSession)\(\)(\.startChat\(\))?$/,
  methods: methods(
    "promise",
    "generateContent generateContentStream embedContent batchEmbedContents sendMessageStream",
  ),
  attempts: 1,
  alone: NO_RETRY,
  options: { argument: 1, signal: "signal", timeout: "timeout" },
  signalSince: { package: "@google/generative-ai", release: "0.16" },
  clientIsModel: true,
};

export const generativeAiChat: Sdk = {
  ...generativeAi,
  methods: { sendMessage: "promise" },
  earlier: [{ package: "@google/generative-ai", before: "0.24.1", facts: FAILS_FOR_GOOD }],
};
