import { methods, type Sdk, STAINLESS } from "./sdk.js";

const BY_MIDDLEWARE =
  "Give it Genkit's `retry()` or `fallback()` middleware, in `use`, and turn off any retries of its plugin.";

const generation: Sdk = {
  name: "Genkit",
  modules: /^genkit(\/beta)?$/,
  client: /^(genkit|Genkit(Beta)?)\(\)$/,
  methods: { generate: "promise", generateStream: "helper" },
  // Each plugin does its own retrying, or none.
  assembly: {
    arguments: [0],
    options: ["plugins", "model", "embedder"],
    senders: [
      {
        modules: /^@genkit-ai\/(google-genai|googleai|vertexai)$/,
        path: /^(googleAI|vertexAI|)\(\)$/,
        facts: {
          attempts: 1,
          alone: "does not retry with Google's plugin, so one 429 or 503 fails the request",
          unverified: undefined,
        },
      },
      {
        modules: /^@genkit-ai\/compat-oai(\/\w+)?$/,
        path: /^\w*\(\)$/,
        facts: {
          attempts: STAINLESS.attempts,
          alone: `leaves it to its plugin's OpenAI client, which ${STAINLESS.alone}`,
          retries: { client: "maxRetries", counts: "retries" },
          unverified: undefined,
        },
      },
      // Any other plugin with models may be the one that sends.
      {
        modules: /^(@genkit-ai\/anthropic|genkitx-(?!chroma|pinecone|cloud-sql|mcp)[\w-]+)$/,
        path: /^\w*\(\)$/,
      },
    ],
  },
  alone: "leaves retries to its model's plugin, and has no fallback",
  unverified: "its model's plugin does not retry by itself",
  remedy: BY_MIDDLEWARE,
  toolOptions: ["tools", "resume"],
  options: { argument: 0, signal: "abortSignal" },
  signalSince: { package: "genkit", release: "1.17" },
  takesBarePrompt: true,
  model: { paths: ["model", "embedder"], isObject: true },
  clientIsModel: true,
  overloaded: /^/,
};

const prompt: Sdk = {
  ...generation,
  client: /^(genkit|Genkit(Beta)?)\(\)\.definePrompt\(\)$/,
  methods: { "": "promise", stream: "helper" },
  calledAs: /prompt$/i,
  assembly: { ...generation.assembly!, arguments: [1] },
  options: { argument: 1, signal: "abortSignal" },
  takesBarePrompt: false,
  // Its first argument is the input for its template.
  model: undefined,
};

const promptFile: Sdk = {
  ...prompt,
  client: /^(genkit|Genkit(Beta)?)\(\)\.prompt\(\)$/,
  noWrap: "its prompt file may give it tools, which a retry of the whole call would run again",
};

const chat: Sdk = {
  ...generation,
  client: /^(genkit|GenkitBeta)\(\)(\.(create|load)Session\(\))?\.chat\(\)$/,
  methods: methods("agent", "send sendStream"),
};

const embedding: Sdk = {
  ...generation,
  methods: methods("promise", "embed embedMany"),
  remedy: undefined,
  toolOptions: undefined,
  options: undefined,
  wrapsWithoutSignal: true,
  batches: /^embedMany$/,
};

export const genkit: readonly Sdk[] = [generation, prompt, promptFile, chat, embedding];
