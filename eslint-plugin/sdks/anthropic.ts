import { methods, type Sdk, STAINLESS } from "./sdk.js";

export const anthropic: Sdk = {
  ...STAINLESS,
  name: "The Anthropic SDK",
  modules: /^@anthropic-ai\/(\w+-)?sdk(\/.*)?$/,
  client: /^(Anthropic\w*)?\(\)(\.withOptions\(\))*$/,
  methods: {
    ...methods(
      "promise",
      "messages.create messages.parse beta.messages.create beta.messages.parse completions.create",
    ),
    ...methods("helper", "messages.stream beta.messages.stream"),
    ...methods("agent", "beta.messages.toolRunner"),
  },
  signatures: { "messages.create": ["model", "messages"], "messages.stream": ["model", "messages"] },
};
