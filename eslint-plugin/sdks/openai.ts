import { methods, NO_RETRY, type Sdk, STAINLESS } from "./sdk.js";

export const openai: Sdk = {
  ...STAINLESS,
  name: "The openai SDK",
  untracedName: "An OpenAI-style SDK",
  modules: /^(openai(\/.*)?|openpipe\/openai|@posthog\/ai(\/openai)?)$/,
  client: /^((Azure)?OpenAI(\.OpenAI)?)?\(\)(\.withOptions\(\))*$/,
  methods: {
    ...methods(
      "promise",
      `chat.completions.create chat.completions.parse beta.chat.completions.parse completions.create
       responses.create responses.parse responses.compact embeddings.create moderations.create
       images.generate images.edit images.createVariation
       audio.speech.create audio.transcriptions.create audio.translations.create`,
    ),
    ...methods("helper", "chat.completions.stream beta.chat.completions.stream responses.stream"),
    ...methods("agent", "chat.completions.runTools beta.chat.completions.runTools"),
  },
  signatures: {
    "chat.completions.create": [],
    "chat.completions.parse": [],
    "chat.completions.stream": [],
    "responses.create": ["model", "input"],
    "responses.parse": ["model", "input"],
    "embeddings.create": ["model", "input"],
    "images.generate": ["model", "prompt"],
    "audio.speech.create": ["model"],
    "audio.transcriptions.create": ["model"],
  },
};

export const openaiV3: Sdk = {
  name: "The openai v3 SDK",
  modules: /^openai$/,
  client: /^OpenAIApi\(\)$/,
  methods: methods(
    "promise",
    `createChatCompletion createCompletion createEmbedding createEdit createModeration
     createImage createImageEdit createTranscription createTranslation`,
  ),
  attempts: 1,
  alone: NO_RETRY,
  wrapsWithoutSignal: true,
  isKnownByIdentity: true,
  uploads: /ImageEdit|Transcription|Translation/,
  uploadsArguments: true,
};
