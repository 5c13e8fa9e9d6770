/** What a client class can be told, where that depends on its package and release. */
export interface ClientAbilities {
  package: string;
  /** Matches the path from the package to a client. */
  client: RegExp;
  /** Which argument holds its settings, if not the first. */
  argument?: number;
  /**
   * The constructor's option for a `fetch`, and the first release that works with `protectedFetch`. Releases before
   * `nativeSince` are built on node-fetch.
   */
  fetch?: { option: string; since: string; nativeSince?: string };
  /** For LangChain: the first release known to obey `maxRetries` in a call's options. */
  perCallRetriesSince?: string;
}

export const CLIENT_ABILITIES: readonly ClientAbilities[] = [
  {
    package: "openai",
    client: /^(?!OpenAIApi)/,
    fetch: { option: "fetch", since: "4.63", nativeSince: "5" },
  },
  {
    package: "@anthropic-ai/sdk",
    client: /^/,
    fetch: { option: "fetch", since: "0.28", nativeSince: "0.50" },
  },
  { package: "groq-sdk", client: /^/, fetch: { option: "fetch", since: "0.8", nativeSince: "1" } },
  { package: "together-ai", client: /^/, fetch: { option: "fetch", since: "0.7", nativeSince: "0.22" } },
  { package: "ollama", client: /^/, fetch: { option: "fetch", since: "0.5" } },
  { package: "cohere-ai", client: /^/, fetch: { option: "fetch", since: "7.20" } },
  { package: "@google/genai", client: /^/, fetch: { option: "httpOptions.fetch", since: "2.23" } },
  {
    package: "@langchain/openai",
    client: /^(Azure)?ChatOpenAI\(/,
    fetch: { option: "configuration.fetch", since: "0.3", nativeSince: "1" },
    perCallRetriesSince: "1.8.5",
  },
  {
    package: "@langchain/openai",
    client: /^OpenAIEmbeddings\(/,
    fetch: { option: "configuration.fetch", since: "0.3", nativeSince: "1" },
  },
  {
    package: "@langchain/anthropic",
    client: /^ChatAnthropic\(/,
    fetch: { option: "clientOptions.fetch", since: "0.3", nativeSince: "1" },
    perCallRetriesSince: "1.6.6",
  },
  {
    package: "@langchain/groq",
    client: /^ChatGroq\(/,
    fetch: { option: "fetch", since: "0.2", nativeSince: "1" },
  },
  { package: "langchain", client: /^initChatModel\(/, argument: 1 },
  { package: "langchain/chat_models/universal", client: /^initChatModel\(/, argument: 1 },
  {
    package: "@llamaindex/openai",
    client: /^(OpenAI(Embedding|Responses)?|openai(Responses)?)\(/,
    fetch: { option: "additionalSessionOptions.fetch", since: "0.4.16" },
  },
  {
    package: "@tanstack/ai-openai",
    client: /^(openai|azureOpenai)[A-Z]/,
    argument: 1,
    fetch: { option: "fetch", since: "0.7.6" },
  },
  {
    package: "@tanstack/ai-openai",
    client: /^create/,
    argument: 2,
    fetch: { option: "fetch", since: "0.7.6" },
  },
  { package: "@azure-rest/ai-inference", client: /^/, argument: 2 },
];

/** What works with node-fetch alone: an agent, an upload, and a response that is read as a stream of Node's. */
export const NEEDS_NODE_FETCH: RegExp =
  /httpAgent|\.(asResponse|fileBatches|uploads\s*\.create|audio\s*\.\w+\s*\.create|files\s*\.(create|content|upload\w*)|images\s*\.(edit|createVariation))\b/;

/** The options in which a client, a model or a call may be given something that retries or falls back. */
export const GUARD_OPTIONS: readonly string[] = [
  ...new Set(CLIENT_ABILITIES.flatMap(({ fetch }) => fetch?.option ?? [])),
  "middleware",
  "use",
  "errorProcessors",
  "model",
];

/** Headers, and fields of Portkey's config, with which a gateway is asked to retry or to fall back. */
export const GATEWAY_HEADER: RegExp = /^(retry|helicone-(retry-enabled|fallbacks)|cf-aig-max-attempts)$/i;
