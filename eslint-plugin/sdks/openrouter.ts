import { methods, NO_RETRY, type Sdk } from "./sdk.js";

export const openRouter: Sdk = {
  name: "The OpenRouter SDK",
  modules: /^@openrouter\/(sdk|agent)$/,
  client: /^OpenRouter\(\)$/,
  methods: {
    ...methods(
      "promise",
      "chat.send responses.send beta.responses.send completions.generate embeddings.generate",
    ),
    callModel: "agent",
  },
  attempts: Infinity,
  alone: "retries a 5xx for up to an hour by itself, and never a 429",
  retries: { client: "retryConfig.strategy", call: "retries.strategy", counts: "retries", offWord: "none" },
  protectedBy: ["models", "chatRequest.models", "chatGenerationParams.models", "responsesRequest.models"],
  remedy:
    "Choose its retries with `retryConfig` on its client, or give it a list of `models` to fall back on.",
  options: { argument: 1, signal: "signal", timeout: "timeoutMs" },
  signalEndsTimeout: true,
  unverified: "a few attempts will do, where the SDK would go on for an hour",
  model: {
    paths: [
      "model",
      "chatRequest.model",
      "chatGenerationParams.model",
      "responsesRequest.model",
      "requestBody.model",
    ],
  },
  overloaded: /^/,
  // This goes by the source of those releases, and has not been measured.
  earlier: [
    {
      package: "@openrouter/sdk",
      before: "0.12",
      facts: { attempts: 1, alone: NO_RETRY, unverified: undefined },
    },
  ],
};
