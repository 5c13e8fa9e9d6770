import { methods, type Sdk, STAINLESS } from "./sdk.js";

export const groq: Sdk = {
  ...STAINLESS,
  name: "The Groq SDK",
  modules: /^groq-sdk$/,
  client: /^(Groq)?\(\)(\.withOptions\(\))*$/,
  methods: methods(
    "promise",
    "chat.completions.create embeddings.create audio.speech.create audio.transcriptions.create audio.translations.create",
  ),
  defaultTimeoutMs: 60_000,
};
