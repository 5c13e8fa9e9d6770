import { methods, type Sdk } from "./sdk.js";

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
  protectedBy: ["models", "chatRequest.models", "chatGenerationParams.models"],
  options: { argument: 1, signal: "signal", timeout: "timeoutMs" },
  signalEndsTimeout: true,
  unverified: "a few attempts will do, where the SDK would go on for an hour",
  overloaded: /^/,
};
