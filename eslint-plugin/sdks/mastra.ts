import { methods, type Sdk } from "./sdk.js";

export const mastra: Sdk = {
  name: "Mastra",
  modules: /^@mastra\/core(\/(agent|mastra))?$/,
  client: /^(Agent\(\)|Mastra\(\)\.getAgent(ById)?\(\))$/,
  spelling: /mastra\.getAgent(ById)?\(\)$/i,
  methods: methods("agent", "generate stream generateVNext streamVNext generateLegacy streamLegacy network"),
  assembly: {
    options: ["agents"],
    senders: [{ modules: /^@mastra\/core(\/agent)?$/, path: /^Agent\(\)$/ }],
    defaults: ["Mastra"],
  },
  attempts: 3,
  alone: "retries twice by itself, then fails with no fallback",
  retries: { client: "maxProcessorRetries", counts: "retries", strategies: ["maxRetries"] },
  protectedBy: ["maxRetries", "modelSettings.maxRetries"],
  remedy: "Give its agent a list of models to fall back on, or a model with `policyMiddleware`.",
  takesMiddleware: /./,
  unverified: "this release obeys `maxProcessorRetries: 0`, and that no processor needs a retry",
};
