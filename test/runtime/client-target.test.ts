import { BedrockRuntimeClient } from "@aws-sdk/client-bedrock-runtime";
import { GoogleGenAI } from "@google/genai";
import { GoogleGenerativeAI } from "@google/generative-ai";
import { ChatAnthropic } from "@langchain/anthropic";
import { ChatPromptTemplate } from "@langchain/core/prompts";
import { AzureChatOpenAI, ChatOpenAI, OpenAIEmbeddings } from "@langchain/openai";
import { Mistral } from "@mistralai/mistralai";
import axios from "axios";
import { CohereClientV2 } from "cohere-ai";
import Groq from "groq-sdk";
import assert from "node:assert/strict";
import { Ollama } from "ollama";
import { aiModelAt, anthropicAt, openaiAt } from "../support/clients.js";
import { httpError, onFakeClock, scripted } from "../support/policies.js";

// No request is sent: each client is only a run's target.
const [HERE, THERE] = ["http://127.0.0.1:9", "http://127.0.0.1:9/other"];
const CLIENTS = {
  openai: (url, apiKey) => openaiAt(url, { apiKey }),
  "openai behind a gateway": (url, key) =>
    openaiAt(url, { defaultHeaders: new Headers({ authorization: `Bearer ${key}` }) }),
  anthropic: (url, apiKey) => anthropicAt(url, { apiKey }),
  "anthropic with a token": (url, authToken) => anthropicAt(url, { apiKey: null, authToken }),
  groq: (baseURL, apiKey) => new Groq({ baseURL, apiKey }),
  genai: (baseUrl, apiKey) => new GoogleGenAI({ apiKey, httpOptions: { baseUrl } }),
  "generative-ai": (baseUrl, key) =>
    new GoogleGenerativeAI(key).getGenerativeModel({ model: "m" }, { baseUrl }),
  ChatOpenAI: (baseURL, apiKey) => new ChatOpenAI({ model: "m", apiKey, configuration: { baseURL } }),
  ChatAnthropic: (anthropicApiUrl, apiKey) => new ChatAnthropic({ model: "m", apiKey, anthropicApiUrl }),
  mistral: (serverURL, apiKey) => new Mistral({ serverURL, apiKey }),
  cohere: (environment, token) => new CohereClientV2({ environment, token }),
  ollama: (host, authorization) => new Ollama({ host, headers: { authorization } }),
  "an AI SDK model": (url, key) => aiModelAt(url, "m", key),
  "a LangChain chain": (url, key) =>
    ChatPromptTemplate.fromTemplate("{text}").pipe(
      CLIENTS.ChatOpenAI(url, key).withStructuredOutput({ type: "object" }),
    ),
  "a part of a client": (url, apiKey) => openaiAt(url, { apiKey }).chat.completions,
  axios: (baseURL, Authorization) => axios.create({ baseURL, headers: { Authorization } }),
};

const azureAt = (azureOpenAIEndpoint, auth) =>
  new AzureChatOpenAI({
    azureOpenAIEndpoint,
    azureOpenAIApiVersion: "1",
    azureOpenAIApiDeploymentName: "m",
    ...auth,
  });

/** These are logged by their vendor's name or usual host. */
const OTHER_CLIENTS = {
  "LangChain on Azure, with another key in the environment": (url, azureOpenAIApiKey) =>
    Object.assign(azureAt(url, { azureOpenAIApiKey }), { apiKey: "from the environment" }),
  "LangChain embeddings": (baseURL, apiKey) => new OpenAIEmbeddings({ apiKey, configuration: { baseURL } }),
  "a genai chat": (url, key) => CLIENTS.genai(url, key).chats.create({ model: "m" }),
  "a generative-ai chat": (url, key) => CLIENTS["generative-ai"](url, key).startChat(),
};

/** Opens the breaker of `broken`, and says for each of `others` whether it shares that. */
async function sharing(broken, others) {
  const { llm, records } = onFakeClock({ breaker: { threshold: 1, resetAfterMs: 60_000 } });
  await llm.track(scripted(httpError(503)), { target: broken });
  const outcomes = await Promise.all(others.map((target) => llm.track(() => "sent", { target })));
  return {
    shared: outcomes.map(({ status }) => status === "failed"),
    name: records.find(({ state }) => state).target,
  };
}

describe("an SDK client as a target", () => {
  for (const [title, make] of Object.entries({ ...CLIENTS, ...OTHER_CLIENTS })) {
    it(`is known by its endpoint and a hash of its key (${title})`, async () => {
      const others = [make(HERE, "fake-one"), make(HERE, "fake-two"), make(THERE, "fake-one")];
      const { shared, name } = await sharing(make(HERE, "fake-one"), others);
      assert.deepEqual(shared, [true, false, false]);
      assert.match(name, title in CLIENTS ? /^127\.0\.0\.1:9 #[\da-f]{10}( m)?$/ : /^[a-z.]+ #[\da-f]{10}$/);
    });
  }

  it("includes a request's headers, which are known by a hash of their key", async () => {
    const targetFor = (key) => [HERE, { Authorization: key, "x-request-id": String(Math.random()) }];
    const { shared, name } = await sharing(targetFor("fake-one"), ["fake-one", "fake-two"].map(targetFor));
    assert.deepEqual([shared, name.includes("fake")], [[true, false], false]);
  });

  const UNCLEAR = {
    "the key comes from a function": () => openaiAt(HERE, { apiKey: async () => "fake" }),
    "the endpoint comes from a function": () =>
      new CohereClientV2({ environment: () => HERE, token: "fake" }),
    "the endpoint is no URL": () => openaiAt("user:secret@127.0.0.1:9"),
    "the credentials are behind functions, as Bedrock's always are": () =>
      new BedrockRuntimeClient({
        endpoint: HERE,
        region: "us-east-1",
        credentials: { accessKeyId: "fake", secretAccessKey: "fake" },
      }),
    "a LangChain model's token comes from a function": () =>
      azureAt(HERE, { azureADTokenProvider: async () => "fake" }),
  };
  for (const [title, make] of Object.entries(UNCLEAR)) {
    it(`is known by its identity where ${title}`, async () => {
      const client = make();
      const { shared, name } = await sharing(client, [client, make()]);
      assert.deepEqual(shared, [true, false]);
      assert.match(name, /^object #\d+$/);
    });
  }
});

describe("a list as a target", () => {
  it("is shared by runs whose parts are all alike", async () => {
    const make = (key, model) => [CLIENTS.openai(HERE, key), model];
    const others = [make("one", "large"), make("one", "small"), make("two", "large")];
    const { shared, name } = await sharing(make("one", "large"), others);
    assert.deepEqual(shared, [true, false, false]);
    assert.match(name, /^127\.0\.0\.1:9 #[\da-f]{10} large$/);
  });

  it("tells URLs apart, and logs no more of one than its host", async () => {
    const url = `${HERE}/private?key=secret`;
    const { shared, name } = await sharing([url], [[new URL(url)], [`${HERE}/private`], [THERE]]);
    assert.deepEqual(shared, [true, false, false]);
    assert.match(name, /^127\.0\.0\.1:9 #[\da-f]{10}$/);
    assert.match((await sharing(["host/path?key=secret"], [])).name, /^url #[\da-f]{10}$/);
  });

  it("names the run in the log, unless a part is known only by its identity", async () => {
    const { llm, records } = onFakeClock();
    for (const target of [
      ["tenant", "large"],
      [{}, "large"],
    ])
      await llm.run(() => "sent", { target });
    const runs = records.filter(({ type }) => type === "run");
    assert.deepEqual(
      runs.map(({ target }) => target),
      ["tenant large", undefined],
    );
  });
});
