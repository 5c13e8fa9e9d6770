import { methods, NO_RETRY, type Sdk, STAINLESS } from "./sdk.js";

export const openai: Sdk = {
  ...STAINLESS,
  name: "The openai SDK",
  untracedName: "An OpenAI-style SDK",
  modules: /^(openai(\/.*)?|openpipe\/openai|@posthog\/ai(\/openai)?)$/,
  client: /^((Azure|Bedrock)?OpenAI(\.OpenAI)?)?\(\)(\.withOptions\(\))*$/,
  methods: {
    ...methods(
      "promise",
      `chat.completions.create chat.completions.parse beta.chat.completions.parse completions.create
       responses.create responses.parse responses.compact embeddings.create moderations.create
       beta.responses.create
       images.generate images.edit images.createVariation videos.create videos.edit videos.extend
       audio.speech.create audio.transcriptions.create audio.translations.create`,
    ),
    ...methods("helper", "chat.completions.stream beta.chat.completions.stream responses.stream"),
    ...methods("agent", "chat.completions.runTools beta.chat.completions.runTools"),
  },
  // OpenRouter's list of models to fall back on.
  protectedBy: ["models"],
  jobs: /^videos\./,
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

/** For the methods that take an id before their request. */
const AFTER_AN_ID = { ...STAINLESS.options, argument: 2 };

export const openaiRemix: Sdk = {
  ...openai,
  methods: { "videos.remix": "promise" },
  signatures: undefined,
  options: AFTER_AN_ID,
  uploads: undefined,
  clientIsModel: true,
};

/** The Assistants API. A run is a job on the server, so making it again starts a second one. */
const newThread: Sdk = {
  ...openai,
  methods: {
    ...methods("promise", "beta.threads.createAndRun beta.threads.createAndRunPoll"),
    "beta.threads.createAndRunStream": "helper",
  },
  signatures: undefined,
  jobs: /./,
  noWrap: "it starts a run on the server, and a retry of the whole could start a second",
  remedy: "Give its client `protectedFetch`, which retries each request by itself.",
};

const givenThread: Sdk = {
  ...newThread,
  methods: {
    ...methods("promise", "beta.threads.runs.create beta.threads.runs.createAndPoll"),
    "beta.threads.runs.stream": "helper",
  },
  options: AFTER_AN_ID,
};

export const openaiThreads: readonly Sdk[] = [newThread, givenThread];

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
