import { openai } from "./openai.js";
import { methods, type Sdk, STAINLESS, UNMEASURED } from "./sdk.js";

export const openaiAgents: Sdk = {
  name: "The OpenAI Agents SDK",
  modules: /^@openai\/agents(-core|-openai)?$/,
  client: /^(Runner\(\))?$/,
  methods: methods("agent", "run"),
  assembly: {
    arguments: [0],
    options: ["model", "modelProvider", "openAIClient"],
    senders: [
      { modules: openai.modules, path: openai.client },
      {
        modules: /^@openai\/agents-extensions(\/ai-sdk)?$/,
        path: /^aisdk\(\)$/,
        facts: {
          attempts: 1,
          alone: "does not retry a model of the AI SDK, so one 429 or 503 fails the run",
          retries: UNMEASURED.retries,
          yieldsToFetch: false,
          remedy: "Give that model `policyMiddleware`.",
        },
      },
    ],
    defaults: ["setDefaultOpenAIClient", "setDefaultModelProvider"],
  },
  attempts: STAINLESS.attempts,
  alone: `leaves it to its OpenAI client, which ${STAINLESS.alone}`,
  retries: { client: "maxRetries", counts: "retries" },
  protectedBy: ["modelSettings.retry.policy"],
  remedy: "Give it an OpenAI client with `protectedFetch`, by its model or by `setDefaultOpenAIClient`.",
  takesFetch: true,
  yieldsToFetch: true,
};
