// Every real SDK, pointed at the fake provider with its own retries off.
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import {
  BedrockRuntimeClient,
  ConverseCommand,
  ConverseStreamCommand,
} from "@aws-sdk/client-bedrock-runtime";
import { GoogleGenAI } from "@google/genai";
import { GoogleGenerativeAI } from "@google/generative-ai";
import { ChatAnthropic } from "@langchain/anthropic";
import { ChatOpenAI } from "@langchain/openai";
import { Mistral } from "@mistralai/mistralai";
import { generateText } from "ai";
import axios from "axios";
import { CohereClientV2 } from "cohere-ai";
import Groq from "groq-sdk";
import { Ollama } from "ollama";
import OpenAI from "openai";

export const apiKey = "sk-fake-key-0123456789";
export const PROMPT = "a private prompt";
const messages = [{ role: "user", content: PROMPT }];
export const request = { model: "m", messages };

export const openaiAt = (url, options = {}) =>
  new OpenAI({ baseURL: `${url}/v1`, apiKey, maxRetries: 0, ...options });
export const anthropicAt = (url, options = {}) =>
  new Anthropic({ baseURL: url, apiKey, maxRetries: 0, ...options });
export const aiModelAt = (url, id = "m", key = apiKey) =>
  createOpenAI({ baseURL: `${url}/v1`, apiKey: key }).chat(id);
const genaiAt = (baseUrl) => new GoogleGenAI({ apiKey, httpOptions: { baseUrl } }).models;
const interactionsAt = (baseUrl) => new GoogleGenAI({ apiKey, httpOptions: { baseUrl } }).interactions;
const bedrockAt = (endpoint) =>
  new BedrockRuntimeClient({
    endpoint,
    region: "us-east-1",
    maxAttempts: 1,
    credentials: { accessKeyId: "fake", secretAccessKey: "fake" },
  });
const converse = { modelId: "m", messages: [{ role: "user", content: [{ text: PROMPT }] }] };
const mistralAt = (serverURL) => new Mistral({ serverURL, apiKey }).chat;
const langchainAt = (url) =>
  new ChatOpenAI({ model: "m", apiKey, maxRetries: 0, configuration: { baseURL: `${url}/v1` } });

/** `speaks` names the wire format that the client expects. */
export const CLIENTS = {
  openai: {
    speaks: "openai",
    call: (url, signal) => openaiAt(url).chat.completions.create(request, { signal }),
    stream: (url, signal) => openaiAt(url).chat.completions.create({ ...request, stream: true }, { signal }),
    textOf: (chunk) => chunk.choices[0].delta.content,
  },
  "openai responses": {
    speaks: "responses",
    call: (url, signal) => openaiAt(url).responses.create({ model: "m", input: PROMPT }, { signal }),
    stream: (url, signal) =>
      openaiAt(url).responses.create({ model: "m", input: PROMPT, stream: true }, { signal }),
    textOf: (chunk) => chunk.delta,
  },
  anthropic: {
    speaks: "anthropic",
    call: (url, signal) => anthropicAt(url).messages.create({ ...request, max_tokens: 9 }, { signal }),
    stream: (url, signal) =>
      anthropicAt(url).messages.create({ ...request, max_tokens: 9, stream: true }, { signal }),
    textOf: (chunk) => chunk.delta?.text,
  },
  genai: {
    speaks: "gemini",
    call: (url, abortSignal) =>
      genaiAt(url).generateContent({ model: "m", contents: PROMPT, config: { abortSignal } }),
    stream: (url, abortSignal) =>
      genaiAt(url).generateContentStream({ model: "m", contents: PROMPT, config: { abortSignal } }),
    textOf: (chunk) => chunk.text,
  },
  "genai interactions": {
    speaks: "interactions",
    call: (url, signal) =>
      interactionsAt(url).create({ model: "m", input: PROMPT }, { maxRetries: 0, signal }),
    stream: (url, signal) =>
      interactionsAt(url).create({ model: "m", input: PROMPT, stream: true }, { maxRetries: 0, signal }),
    textOf: (chunk) => chunk.delta?.text,
  },
  "generative-ai": {
    speaks: "gemini",
    call: (baseUrl, signal) =>
      new GoogleGenerativeAI(apiKey)
        .getGenerativeModel({ model: "m" }, { baseUrl })
        .generateContent(PROMPT, { signal }),
  },
  "ai with openai": {
    speaks: "openai",
    call: (url, abortSignal) =>
      generateText({ model: aiModelAt(url), prompt: PROMPT, maxRetries: 0, abortSignal }),
  },
  "ai with anthropic": {
    speaks: "anthropic",
    call: (url, abortSignal) =>
      generateText({
        model: createAnthropic({ baseURL: `${url}/v1`, apiKey })("m"),
        prompt: PROMPT,
        maxRetries: 0,
        abortSignal,
      }),
  },
  "langchain with openai": {
    speaks: "openai",
    call: (url, signal) => langchainAt(url).invoke(PROMPT, { signal }),
  },
  "langchain with anthropic": {
    speaks: "anthropic",
    call: (url, signal) =>
      new ChatAnthropic({ model: "m", apiKey, maxRetries: 0, anthropicApiUrl: url }).invoke(PROMPT, {
        signal,
      }),
  },
  bedrock: {
    speaks: "bedrock",
    protocol: "http2",
    call: (url, abortSignal) => bedrockAt(url).send(new ConverseCommand(converse), { abortSignal }),
    stream: (url, abortSignal) => bedrockAt(url).send(new ConverseStreamCommand(converse), { abortSignal }),
    textOf: (chunk) => chunk.contentBlockDelta?.delta.text,
  },
  mistral: {
    speaks: "mistral",
    call: (url, signal) => mistralAt(url).complete(request, { signal }),
    stream: (url, signal) => mistralAt(url).stream({ ...request, stream: true }, { signal }),
    textOf: (chunk) => chunk.data.choices[0].delta.content,
  },
  cohere: {
    speaks: "cohere",
    call: (url, abortSignal) =>
      new CohereClientV2({ token: apiKey, environment: url }).chat(request, { maxRetries: 0, abortSignal }),
  },
  groq: {
    speaks: "openai",
    call: (url, signal) =>
      new Groq({ baseURL: url, apiKey, maxRetries: 0 }).chat.completions.create(request, { signal }),
  },
  ollama: {
    speaks: "ollama",
    takesNoSignal: true,
    call: (host) => new Ollama({ host }).chat(request),
    stream: (host) => new Ollama({ host }).chat({ ...request, stream: true }),
    textOf: (chunk) => chunk.message.content,
  },
  axios: {
    speaks: "any",
    call: (url, signal) => axios.post(`${url}/v1/chat/completions`, request, { signal, proxy: false }),
  },
  fetch: {
    speaks: "any",
    call: (url, signal) =>
      fetch(`${url}/v1/chat/completions`, { method: "POST", body: JSON.stringify(request), signal }),
  },
};
