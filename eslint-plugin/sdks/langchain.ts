import { methods, NO_RETRY, type Sdk } from "./sdk.js";

/** A chat model or an older completion model, and whatever is derived from it. */
export const langchain: Sdk = {
  name: "LangChain",
  modules: /^(@langchain\/|langchain($|\/))/,
  client:
    /^((Azure|Base|PromptLayer)?Chat(?!Prompt|Message|Generation|VectorDB)\w+|\w+Chat|(Azure)?OpenAI|Ollama|Bedrock|Cohere|\w*VertexAI|Replicate|HuggingFaceInference|TogetherAI|Fireworks|BaseLanguageModel|BaseLLM|initChatModel)\(\)(\.\w+\(\))*$/,
  methods: {
    ...methods("promise", "invoke batch call run predict predictMessages generate"),
    ...methods("stream", "stream"),
    ...methods("helper", "streamEvents streamLog"),
  },
  attempts: 7,
  alone:
    "retries a 5xx up to six times by itself, which can take over a minute, may not retry a 429 that names no wait, and has no fallback",
  retries: { client: "maxRetries", call: "maxRetries", counts: "retries" },
  options: { argument: 1, signal: "signal", timeout: "timeout" },
  // Its waits double from between 1 s and 2 s.
  patience: { maxAttempts: 7, baseMs: 2000, maxMs: 64_000 },
  timeoutSpansRetries: true,
  isRunnable: true,
  clientIsModel: true,
};

/** The packages whose models have been seen to obey `maxRetries`. */
const OBEDIENT = /^(@langchain\/|langchain\/\w+\/)(openai|anthropic|groq|google-genai|mistralai|deepseek)$/;
const UNVERIFIED = "its model obeys `maxRetries: 0`, which some ignore";

const unmeasuredModel: Sdk = { ...langchain, unverified: UNVERIFIED };

const ollamaModel: Sdk = {
  ...langchain,
  name: "LangChain's ChatOllama",
  attempts: 1,
  alone: NO_RETRY,
  retries: { counts: "retries", strategies: ["maxRetries"] },
  patience: undefined,
};

const bedrockModel: Sdk = {
  ...langchain,
  name: "LangChain's ChatBedrockConverse",
  attempts: 3,
  alone:
    "leaves it to the AWS SDK, which retries twice, even an exhausted quota, then throws with no fallback",
  // It ignores `maxRetries`, but an author who set that has made a choice.
  retries: { client: "clientOptions.maxAttempts", counts: "attempts", strategies: ["maxRetries", "client"] },
  patience: undefined,
};

/** The facts that hold for a runnable with these models in it. Each class does its own retrying. */
export function langchainWith(models: readonly { module: string; path: string }[]): Sdk {
  const allAre = (name: string): boolean =>
    models.length > 0 && models.every(({ path }) => path.startsWith(`${name}(`));
  if (allAre("ChatOllama")) return ollamaModel;
  if (allAre("ChatBedrockConverse")) return bedrockModel;
  return models.every(({ module }) => OBEDIENT.test(module)) ? langchain : unmeasuredModel;
}

export const langchainEmbeddings: Sdk = {
  ...langchain,
  modules: /^(@langchain\/|langchain\/embeddings\/)(openai|google-genai|ollama)$/,
  client: /^(?!Fake|Synthetic|HuggingFaceTransformers|TensorFlow|CacheBacked)\w+Embeddings\(\)$/,
  methods: methods("promise", "embedQuery embedDocuments"),
  retries: { client: "maxRetries", counts: "retries" },
  options: undefined,
  wrapsWithoutSignal: true,
  isRunnable: false,
  batches: /^embedDocuments$/,
};

export const unmeasuredEmbeddings: Sdk = {
  ...langchainEmbeddings,
  modules: langchain.modules,
  unverified: UNVERIFIED,
};
