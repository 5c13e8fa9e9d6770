import { methods, type Sdk } from "./sdk.js";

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
  alone: "retries up to six times by itself, which can take over a minute, then throws with no fallback",
  retries: { client: "maxRetries", call: "maxRetries", counts: "retries" },
  options: { argument: 1, signal: "signal", timeout: "timeout" },
};

export const langchainEmbeddings: Sdk = {
  ...langchain,
  client: /^(?!Fake|Synthetic|HuggingFaceTransformers|TensorFlow|CacheBacked)\w+Embeddings\(\)$/,
  methods: methods("promise", "embedQuery embedDocuments"),
  retries: { client: "maxRetries", counts: "retries" },
  options: undefined,
  wrapsWithoutSignal: true,
};
