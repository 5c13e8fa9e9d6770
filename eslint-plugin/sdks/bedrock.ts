import { methods, type Sdk } from "./sdk.js";

export const bedrock: Sdk = {
  name: "The AWS SDK",
  modules: /^@aws-sdk\/client-bedrock-runtime$/,
  client: /^BedrockRuntime(Client)?\(\)$/,
  methods: methods("promise", "send converse converseStream invokeModel invokeModelWithResponseStream"),
  signatures: { send: [] },
  commands: { method: "send", classes: /^(Converse(Stream)?|InvokeModel(WithResponseStream)?)Command\(\)$/ },
  attempts: 3,
  alone: "retries twice by itself, even an exhausted quota, then throws with no fallback",
  retries: { client: "maxAttempts", counts: "attempts", strategies: ["retryStrategy", "retryMode"] },
  options: { argument: 1, signal: "abortSignal" },
  isKnownByIdentity: true,
  contentIsParts: true,
};
