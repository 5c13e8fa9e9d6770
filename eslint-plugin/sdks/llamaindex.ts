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
          remedy: "Give that model `protectedFetch` in `additionalSessionOptions`.",
          yieldsToFetch: true,
        },
      },
      { modules: MODULES, path: /^(HuggingFace|Clip)Embedding\(\)$/, isLocal: true },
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
  remedy: "Choose the retries of its model, with `maxRetries` where that takes it.",
  protectedBy: ["additionalSessionOptions.maxRetries"],
  wrapsWithoutSignal: true,
  obstacles: [
    {
      argument: 0,
      option: "stream",
      reason: "its stream sends nothing until it is read, and so fails past a policy",
      isCommon: true,
    },
  ],
  isKnownByIdentity: true,
  clientIsModel: true,
  overloaded: /^/,
  // The waits of the OpenAI client inside it.
  patience: { maxAttempts: 11, baseMs: 1000, maxMs: 16_000 },
  defaultTimeout: "60 s",
};

const embedding: Sdk = {
  ...model,
  client: /^(\w+Embedding\(\)|Settings\.embedModel)$/,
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
};

const engine: Sdk = {
  ...model,
  client: /(Query|Chat)Engine(\.fromDefaults)?\(\)$/,
  methods: methods("promise", "query chat"),
  noWrap: "it takes several steps, and a retry of the whole would repeat them",
};

const agent: Sdk = {
  ...model,
  client: /^(agent|multiAgent|AgentWorkflow|\w+Agent)\(\)$/,
  methods: methods("agent", "run runStream chat"),
};

export const llamaIndex: readonly Sdk[] = [model, embedding, indexing, engine, agent];
