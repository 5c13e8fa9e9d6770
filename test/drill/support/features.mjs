// An app whose features each call a model in another way. All but the spare clients use the main host.
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import { ChatOpenAI } from "@langchain/openai";
import { generateText, streamText } from "ai";
import axios from "axios";
import { policy, protectedFetch } from "llm-recourse";
import { policyMiddleware } from "llm-recourse/ai-sdk";
import { setTimeout as sleep } from "node:timers/promises";
import OpenAI from "openai";
import OpenAI4 from "openai-v4";

const { MAIN_URL, SPARE_URL, API_KEY: apiKey, APOLOGY } = process.env;
const LIMIT_MS = Number(process.env.LIMIT_MS);
const baseURL = `${MAIN_URL}/v1`;

const openai = new OpenAI({ baseURL, apiKey });
const oldOpenai = new OpenAI4({ baseURL, apiKey });
const hasty = new OpenAI({ baseURL, apiKey, timeout: LIMIT_MS, maxRetries: 1 });
const anthropic = new Anthropic({ baseURL: MAIN_URL, apiKey, openTelemetry: false });
const google = new GoogleGenAI({ apiKey, vertexai: false, httpOptions: { baseUrl: MAIN_URL } });
const gpt = createOpenAI({ baseURL, apiKey }).chat("gpt-5");
const claude = createAnthropic({ baseURL, apiKey })("claude-haiku-4-5");
const chain = new ChatOpenAI({ model: "gpt-4o", apiKey, maxRetries: 1, configuration: { baseURL } });

const spareOpenai = new OpenAI({ baseURL: `${SPARE_URL}/v1`, apiKey });
const spareAnthropic = new Anthropic({ baseURL: SPARE_URL, apiKey, openTelemetry: false });
const spareModel = createAnthropic({ baseURL: `${SPARE_URL}/v1`, apiKey })("claude-sonnet-4-5");

// A policy each, so that what one feature finds out does not change what another does.
const withFallback = () => policy({ maxAttempts: 2, fallbackModels: [spareModel], hedgeAfterMs: LIMIT_MS });
const guarded = new OpenAI({ baseURL, apiKey, fetch: protectedFetch(withFallback()) });
const guardedModel = policyMiddleware(withFallback()).wrap(gpt);
const llm = policy({ maxAttempts: 2, timeout: { totalMs: LIMIT_MS } });

const messagesOf = (content) => [{ role: "user", content }];
const chat = (prompt) => ({ model: "gpt-5", messages: messagesOf(prompt) });
const message = (prompt) => ({ model: "claude-haiku-4-5", max_tokens: 64, messages: messagesOf(prompt) });
const content = (prompt) => ({ model: "gemini-3-flash", contents: prompt });
const textOf = (completion) => completion.choices[0].message.content;

async function joined(chunks, partOf) {
  let text = "";
  for await (const chunk of chunks) text += partOf(chunk) ?? "";
  return text;
}

export async function openaiChat(prompt) {
  return textOf(await openai.chat.completions.create(chat(prompt))); // line: openaiChat
}

export function openaiResponses(input) {
  return openai.responses.create({ model: "gpt-5", input }).then((got) => got.output_text); // line: openaiResponses
}

export async function openaiStream(prompt) {
  const stream = await openai.chat.completions.create({ ...chat(prompt), stream: true }); // line: openaiStream
  return joined(stream, (chunk) => chunk.choices[0].delta.content);
}

export async function oldOpenaiChat(prompt) {
  return textOf(await oldOpenai.chat.completions.create(chat(prompt))); // line: oldOpenaiChat
}

export async function oldOpenaiStream(prompt) {
  const stream = await oldOpenai.chat.completions.create({ ...chat(prompt), stream: true }); // line: oldOpenaiStream
  return joined(stream, (chunk) => chunk.choices[0].delta.content);
}

export async function ownTimeout(prompt) {
  return textOf(await hasty.chat.completions.create(chat(prompt))); // line: ownTimeout
}

export async function anthropicMessage(prompt) {
  return (await anthropic.messages.create(message(prompt))).content[0].text; // line: anthropicMessage
}

export function anthropicStream(prompt) {
  return anthropic.messages.stream(message(prompt)).finalText(); // line: anthropicStream
}

export async function gemini(prompt) {
  return (await google.models.generateContent(content(prompt))).text; // line: gemini
}

export async function aiGenerate(prompt) {
  return (await generateText({ model: gpt, prompt })).text; // line: aiGenerate
}

export async function aiStream(prompt) {
  const { fullStream } = streamText({ model: claude, prompt, maxRetries: 1, onError() {} }); // line: aiStream
  return joined(fullStream, (part) => {
    if (part.type === "error") throw part.error;
    return part.text;
  });
}

export async function langChain(prompt) {
  return (await chain.invoke(prompt)).text; // line: langChain
}

export async function rawFetch(prompt) {
  const headers = { authorization: `Bearer ${apiKey}`, "content-type": "application/json" };
  const request = { method: "POST", headers, body: JSON.stringify(chat(prompt)) };
  const response = await fetch(`${baseURL}/chat/completions`, request); // line: rawFetch
  if (!response.ok) throw Object.assign(new Error("Refused"), { status: response.status });
  return textOf(await response.json());
}

export async function viaAxios(text) {
  const url = `${MAIN_URL}/v1beta/models/gemini-3-flash:generateContent?key=${apiKey}`;
  const { data } = await axios.post(url, { contents: [{ parts: [{ text }] }] }); // line: viaAxios
  return data.candidates[0].content.parts[0].text;
}

export async function ownLoop(prompt) {
  for (let attempt = 1; ; attempt++) {
    try {
      return textOf(await openai.chat.completions.create(chat(prompt))); // line: ownLoop
    } catch (error) {
      if (attempt === 3) throw error;
      await sleep(50);
    }
  }
}

export async function ownFallback(prompt) {
  try {
    return textOf(await hasty.chat.completions.create(chat(prompt))); // line: ownFallback
  } catch {
    return (await spareAnthropic.messages.create(message(prompt))).content[0].text; // line: ownSpare
  }
}

export async function fetchFallback(prompt) {
  return textOf(await guarded.chat.completions.create(chat(prompt))); // line: fetchFallback
}

export async function middlewareFallback(prompt) {
  return (await generateText({ model: guardedModel, prompt, maxRetries: 0 })).text; // line: middlewareFallback
}

export async function degrading(prompt) {
  const [body, once] = [chat(prompt), (signal) => ({ signal, maxRetries: 0 })];
  const options = { degrade: () => ({ choices: [{ message: { content: APOLOGY } }] }) };
  const got = await llm.run(({ signal }) => openai.chat.completions.create(body, once(signal)), options); // line: degrading
  return textOf(got);
}

export async function manyAtOnce(prompt) {
  // Some have the same prompt, and are still calls of their own.
  const bodies = Array.from({ length: 12 }, (_, index) => chat(`${prompt} ${index % 8}`));
  const calls = bodies.map((body) => openai.chat.completions.create(body)); // line: manyAtOnce
  await Promise.allSettled(calls);
  return textOf(await Promise.any(calls).catch(({ errors }) => Promise.reject(errors[0])));
}

export async function twin(prompt) {
  return textOf(await openai.chat.completions.create(chat(prompt))); // line: twin
}

export async function twinBeside(prompt) {
  return textOf(await spareOpenai.chat.completions.create(chat(prompt))); // line: twinBeside
}

export async function twinAfter(prompt) {
  return textOf(await spareOpenai.chat.completions.create(chat(prompt))); // line: twinAfter
}

export async function neverRun(prompt) {
  return textOf(await openai.chat.completions.create(chat(prompt))); // line: neverRun
}
