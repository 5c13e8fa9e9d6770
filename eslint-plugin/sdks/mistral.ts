import { methods, type Sdk } from "./sdk.js";

export const mistral: Sdk = {
  name: "The Mistral SDK",
  modules: /^@mistralai\/mistralai$/,
  client: /^Mistral\(\)$/,
  methods: {
    ...methods(
      "promise",
      `chat.complete chat.parse fim.complete agents.complete embeddings.create ocr.process
       audio.transcriptions.complete audio.speech.complete classifiers.moderate classifiers.moderateChat
       beta.conversations.start beta.conversations.append beta.conversations.restart`,
    ),
    ...methods(
      "stream",
      `chat.stream chat.parseStream fim.stream agents.stream audio.transcriptions.stream
       beta.conversations.startStream beta.conversations.appendStream beta.conversations.restartStream`,
    ),
  },
  signatures: { "chat.complete": ["model", "messages"] },
  attempts: 1,
  alone: "does not retry unless asked to, so one 429 or 503 fails the request",
  retries: { counts: "retries", strategies: ["retryConfig", "retries"] },
  options: { argument: 1, signal: "signal", timeout: "timeoutMs" },
  signalEndsTimeout: true,
  signalSince: { package: "@mistralai/mistralai", release: "1.10" },
  jobs: /conversations/,
  uploads: /transcriptions/,
  needsModel: /^(chat|embeddings|fim)\./,
};
