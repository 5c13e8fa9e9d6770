import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { wrapLanguageModel } from "ai";
import { memoryCache, policy } from "llm-recourse";
import { policyMiddleware } from "llm-recourse/ai-sdk";

// Unless told otherwise, both providers are the stand-in of `npm run stand-in`.
const STAND_IN = "http://127.0.0.1:4010/v1";
const { env } = process;
const openai = createOpenAI({
  baseURL: env.CHAT_OPENAI_URL ?? STAND_IN,
  apiKey: env.CHAT_OPENAI_KEY ?? "fake-openai-key",
});
const anthropic = createAnthropic({
  baseURL: env.CHAT_ANTHROPIC_URL ?? STAND_IN,
  apiKey: env.CHAT_ANTHROPIC_KEY ?? "fake-anthropic-key",
});

// One policy for all requests, so that each benefits from what the others have found out.
const llm = policy({ name: "chat", failoverAfterMs: 1000 });

export const model = wrapLanguageModel({
  model: openai.chat("gpt-4.1-mini"),
  middleware: policyMiddleware(llm, {
    fallbackModels: [anthropic("claude-haiku-4-5")],
    // Well below the route's deadline, so that a provider that hangs leaves time for the other.
    timeout: { firstChunkMs: 5000 },
    cache: { store: memoryCache(), ttlMs: 60 * 60_000 },
    degrade: () => "I cannot answer right now. Please try again in a minute.",
  }),
});
