import { methods, NO_RETRY, type Sdk, UNMEASURED } from "./sdk.js";

const agent: Sdk = {
  name: "Mastra",
  modules: /^@mastra\/core(\/(agent|mastra))?$/,
  client: /^(Agent\(\)|Mastra\(\)\.getAgent(ById)?\(\))$/,
  spelling: /mastra\.getAgent(ById)?\(\)$/i,
  methods: methods("agent", "generate stream generateVNext streamVNext network"),
  assembly: {
    options: ["agents"],
    senders: [{ modules: /^@mastra\/core(\/agent)?$/, path: /^Agent\(\)$/ }],
    defaults: ["Mastra"],
  },
  attempts: 3,
  alone: "retries twice by itself, then fails with no fallback",
  // The retries are those of a default error processor, which `maxRetries: 0` does not reach.
  retries: { client: "maxProcessorRetries", counts: "retries", mostAttempts: 3, strategies: ["maxRetries"] },
  protectedBy: ["maxRetries", "modelSettings.maxRetries"],
  remedy: "Give its agent a list of models to fall back on, or a model with `policyMiddleware`.",
  takesMiddleware: /./,
  // It waits 3 s twice, and a policy's jitter takes off up to half.
  patience: { baseMs: 4000 },
  unverified: "no processor needs a retry, as Mastra's own do to repair a history that the provider rejects",
  // These go by the source of those releases, and have not been measured.
  earlier: [
    {
      package: "@mastra/core",
      before: "1.11",
      facts: {
        retries: { call: "modelSettings.maxRetries", counts: "retries" },
        options: { argument: 1, signal: "abortSignal" },
        remedy: "Give its agent a list of models to fall back on.",
        // The agent cannot turn these retries off, so they would multiply the middleware's.
        takesMiddleware: undefined,
      },
    },
    {
      package: "@mastra/core",
      before: "1.73",
      facts: {
        attempts: 1,
        alone: NO_RETRY,
        retries: { client: "maxRetries", counts: "retries" },
        patience: undefined,
        unverified: undefined,
      },
    },
  ],
};

/** These take the models of AI SDK 4, which the middleware does not fit. */
const legacy: Sdk = {
  ...agent,
  ...UNMEASURED,
  methods: methods("agent", "generateLegacy streamLegacy"),
  remedy: "Choose its retries with `maxRetries`, in the call's options.",
  takesMiddleware: undefined,
  earlier: undefined,
};

export const mastra: readonly Sdk[] = [agent, legacy];
