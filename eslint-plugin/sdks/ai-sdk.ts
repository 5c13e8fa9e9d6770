import { methods, type Sdk } from "./sdk.js";

export const aiSdk: Sdk = {
  name: "The AI SDK",
  modules: /^ai$/,
  client: /^$/,
  methods: {
    ...methods(
      "promise",
      `generateText generateObject embed embedMany rerank generateImage generateSpeech transcribe
       experimental_generateImage experimental_generateSpeech experimental_transcribe`,
    ),
    ...methods("quiet-stream", "streamText streamObject"),
  },
  hasNoClient: true,
  toolOptions: ["tools", "stopWhen", "maxSteps"],
  attempts: 3,
  alone: "retries twice by itself, with no jitter and even an exhausted quota, then fails with no fallback",
  retries: { call: "maxRetries", counts: "retries" },
  protectedBy: ["providerOptions.gateway.models"],
  options: { argument: 0, signal: "abortSignal", timeout: "timeout" },
  defaultTimeoutMs: Infinity,
  // It waits 2 s and then 4 s, and a policy's jitter takes off up to half.
  patience: { baseMs: 4000 },
  timeoutSpansRetries: true,
  exhaustedError: "RetryError",
  needsModel: /./,
  takesMiddleware: /^(generate|stream)(Text|Object)$/,
  takesModelObject: true,
  codeFields: /^(model|schema|tools|output|experimental_\w+)$/,
  messagesAreOptional: true,
  batches: /^embedMany$/,
  overloaded: /^generateObject$/,
};

export const aiSdkAgent: Sdk = {
  ...aiSdk,
  client: /^(ToolLoopAgent|Experimental_Agent)\(\)$/,
  methods: methods("agent", "generate stream"),
  hasNoClient: false,
  takesMiddleware: /./,
  retries: { client: "maxRetries", counts: "retries" },
};

/** The functions that run an agent which they are given. */
export const aiSdkAgentStream: Sdk = {
  ...aiSdkAgent,
  client: /^$/,
  methods: methods("agent", "createAgentUIStream createAgentUIStreamResponse pipeAgentUIStreamToResponse"),
  assembly: {
    arguments: [0],
    options: ["agent"],
    senders: [{ modules: aiSdk.modules, path: aiSdkAgent.client }],
  },
};
