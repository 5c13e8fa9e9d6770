import type { Sdk } from "./sdk.js";

export const azureInference: Sdk = {
  name: "Azure's inference client",
  modules: /^@azure-rest\/ai-inference$/,
  client: /^(ModelClient)?\(\)\.path(Unchecked)?\(\)$/,
  methods: { post: "promise" },
  attempts: 4,
  alone:
    "retries three times by itself, but a 429 only if it names a wait, then returns the failure as an answer",
  retries: { client: "retryOptions.maxRetries", counts: "retries", strategies: ["retryOptions"] },
  hasFactory: true,
  noWrap: "it returns a failure as an answer, which a policy would take for a success",
  remedy:
    "Choose its retries with `retryOptions`, or turn them off there and, inside a retry policy, throw the response if `isUnexpected(response)`.",
};
