import { type Assembly, methods, type Sdk, UNMEASURED } from "./sdk.js";

const MODULES = /^(llamaindex|@llamaindex\/(?!cloud|chat-ui|readers|ui|env)[\w-]+)(\/[\w/-]+)?$/;
const MODELS =
  "(Azure)?OpenAI(Responses)?|Anthropic|Gemini|Groq|Ollama|MistralAI|TogetherLLM|DeepSeekLLM|Bedrock|Perplexity|openai(Responses)?|anthropic|gemini|groq|ollama|mistral|deepseek";

/** `models` matches the classes and factories that send. Of those, OpenAI's have been measured. */
function assemblyOf(models: string, option: string): Assembly {
  return {
    options: [option, "agents", "responseSynthesizer", "serviceContext"],
    senders: [
      {
        modules: /^(llamaindex|@llamaindex\/openai)$/,
        path: new RegExp(`^(?=openai)(${models})\\(\\)$`, "i"),
        facts: {
          attempts: 11,
          alone:
            "retries an OpenAI model up to ten times by itself, even an exhausted quota, then throws with no fallback",
        },
      },
      { modules: MODULES, path: new RegExp(`^(${models})\\(\\)$`) },
    ],
    defaults: [`Settings.${option}`],
  };
}

const model: Sdk = {
  ...UNMEASURED,
  name: "LlamaIndex",
  modules: MODULES,
  client: new RegExp(`^((${MODELS}|LLM|ToolCallLLM)\\(\\)|Settings\\.llm)$`),
  methods: { ...methods("promise", "chat complete"), exec: "agent" },
  assembly: assemblyOf(MODELS, "llm"),
  retries: { client: "maxRetries", counts: "retries" },
  wrapsWithoutSignal: true,
  clientIsModel: true,
  overloaded: /^/,
  // The waits of the OpenAI client inside it.
  patience: { maxAttempts: 11, baseMs: 1000, maxMs: 16_000 },
  defaultTimeout: "60 s",
};

const embedding: Sdk = {
  ...model,
  client: /^((?!HuggingFace|Clip)\w+Embedding\(\)|Settings\.embedModel)$/,
  methods: methods("promise", "getTextEmbedding getTextEmbeddings getTextEmbeddingsBatch getQueryEmbedding"),
  assembly: assemblyOf("\\w+Embedding", "embedModel"),
  batches: /Batch$/,
};

const indexing: Sdk = {
  ...embedding,
  client: /^VectorStoreIndex$/,
  methods: { fromDocuments: "promise" },
  assembly: { ...embedding.assembly!, arguments: [1] },
  noWrap: "it stores what it embeds, and a retry of the whole could store that twice",
  remedy: "Give its embedding model `protectedFetch`, in `additionalSessionOptions`, with `maxRetries: 0`.",
};

const AT_THE_MODEL = "Give its model `protectedFetch`, in `additionalSessionOptions`, with `maxRetries: 0`.";

const engine: Sdk = {
  ...model,
  client: /(Query|Chat)Engine(\.fromDefaults)?\(\)$/,
  methods: methods("promise", "query chat"),
  noWrap: "it takes several steps, and a retry of the whole would repeat them",
  remedy: AT_THE_MODEL,
};

const agent: Sdk = {
  ...model,
  client: /^(agent|multiAgent|AgentWorkflow|\w+Agent)\(\)$/,
  methods: methods("agent", "run runStream chat"),
  remedy: AT_THE_MODEL,
};

export const llamaIndex: readonly Sdk[] = [model, embedding, indexing, engine, agent];
