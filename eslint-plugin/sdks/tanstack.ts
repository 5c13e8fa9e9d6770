import { methods, type Sdk, STAINLESS, UNMEASURED } from "./sdk.js";

export const tanstackAi: Sdk = {
  ...UNMEASURED,
  name: "TanStack AI",
  modules: /^@tanstack\/ai$/,
  client: /^$/,
  methods: {
    chat: "quiet-stream",
    ...methods("promise", "summarize embed generateImage generateSpeech generateTranscription"),
  },
  assembly: {
    arguments: [0],
    options: ["adapter"],
    senders: [
      {
        modules: /^@tanstack\/ai-openai$/,
        path: /^\w+\(\)$/,
        facts: {
          attempts: STAINLESS.attempts,
          alone: `leaves it to its adapter's client, which ${STAINLESS.alone}`,
          remedy: "Give its adapter `protectedFetch`.",
          yieldsToFetch: true,
        },
      },
      { modules: /^@tanstack\/ai-/, path: /^\w+\(\)$/ },
    ],
  },
  retries: { client: "maxRetries", counts: "retries" },
  // Adapters differ in which argument holds their settings.
  protectedBy: ["maxRetries"],
  toolOptions: ["tools"],
  noWrap: "its errors may arrive inside a stream, past a policy",
  remedy: "Choose the retries of its adapter, with `maxRetries` where that takes it.",
};
