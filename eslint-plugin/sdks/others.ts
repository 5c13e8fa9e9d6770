import { openai } from "./openai.js";
import { methods, type Sdk, STAINLESS, UNMEASURED } from "./sdk.js";

function unmeasured(name: string, modules: RegExp, client: RegExp, paths: Sdk["methods"]): Sdk {
  return { ...UNMEASURED, name, modules, client, methods: paths };
}

function stainless(name: string, modules: RegExp, client: RegExp): Sdk {
  return { ...STAINLESS, name, modules, client, methods: openai.methods, defaultTimeoutMs: 60_000 };
}

export const others: readonly Sdk[] = [
  stainless("The Together SDK", /^together-ai$/, /^(Together)?\(\)$/),
  stainless("The Cerebras SDK", /^@cerebras\/cerebras_cloud_sdk$/, /^(Cerebras)?\(\)$/),
  unmeasured("The Portkey SDK", /^portkey-ai$/, /^(Portkey)?\(\)$/, openai.methods),
  unmeasured(
    "The Azure OpenAI SDK",
    /^@azure\/openai$/,
    /^OpenAIClient\(\)$/,
    methods("promise", "getChatCompletions streamChatCompletions getCompletions getEmbeddings"),
  ),
  unmeasured(
    "The Vertex AI SDK",
    /^@google-cloud\/vertexai$/,
    /\.getGenerativeModel\(\)(\.startChat\(\))?$/,
    methods("promise", "generateContent generateContentStream sendMessage sendMessageStream"),
  ),
  unmeasured(
    "The early Mistral SDK",
    /^@mistralai\/mistralai$/,
    /^\(\)$/,
    methods("promise", "chat chatStream embeddings"),
  ),
  unmeasured(
    "The Hugging Face SDK",
    /^@huggingface\/inference$/,
    /^(HfInference|InferenceClient)\(\)$/,
    methods(
      "promise",
      "chatCompletion chatCompletionStream textGeneration textGenerationStream featureExtraction",
    ),
  ),
  unmeasured(
    "The Firebase AI SDK",
    /^(@react-native-firebase|@?firebase)\/(ai|vertexai(-preview)?)$/,
    /^getGenerativeModel\(\)(\.startChat\(\))?$/,
    methods("promise", "generateContent generateContentStream sendMessage sendMessageStream"),
  ),
  unmeasured("The Voyage SDK", /^voyageai$/, /^VoyageAIClient\(\)$/, methods("promise", "embed rerank")),
  unmeasured("The Replicate SDK", /^replicate$/, /^\(\)$/, methods("promise", "run stream")),
  unmeasured("The chatgpt package", /^chatgpt$/, /^ChatGPTAPI\(\)$/, methods("promise", "sendMessage")),
];

/** A function that the team has listed in the `calls` setting. */
export const teamCall: Sdk = {
  name: "The function",
  modules: /^$/,
  client: /^$/,
  methods: {},
  alone: "is listed in the `calls` setting as one that reaches a model",
  wrapsWithoutSignal: true,
  unverified: "the function has no retry of its own, and does nothing that must not be repeated",
};
