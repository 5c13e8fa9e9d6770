// An app on each of the four APIs, written with its real SDK and that SDK's own helpers. Each can
//   ask({ system, text, files, maxTokens, temperature, topP }), for { text, finish, usage, model }
//   parse(text, zodSchema), for the parsed value
//   work(text, tools, { reasons, ...loop }), for the last text of a tool loop.
import Anthropic from "@anthropic-ai/sdk";
import { betaZodTool } from "@anthropic-ai/sdk/helpers/beta/zod";
import { zodOutputFormat } from "@anthropic-ai/sdk/helpers/zod";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";
import { zodFunction, zodResponseFormat, zodResponsesFunction, zodTextFormat } from "openai/helpers/zod";
import { toResponseInputItems } from "openai/lib/responses/ResponseInputItems";
import { z } from "zod";

const MAX_STEPS = 6;
const user = (content) => ({ role: "user", content });
const dataUrl = ({ mediaType, data }) => `data:${mediaType};base64,${data}`;
const isImage = ({ mediaType }) => mediaType.startsWith("image/");
const pdf = (file) => ({ filename: "paper.pdf", file_data: dataUrl(file) });
const openaiAt = ({ url, key }, options) =>
  new OpenAI({ baseURL: `${url}/v1`, apiKey: key, maxRetries: 0, ...options });

/** Also checks that the deltas, which an app shows as they come, add up to the final text. */
async function finalOf(stream, { event, deltaOf = (delta) => delta, final, textOf }) {
  let shown = "";
  const whole = await stream.on(event, (delta) => (shown += deltaOf(delta)))[final]();
  if (shown !== textOf(whole)) throw new Error(`The deltas gave "${shown}", and the end "${textOf(whole)}"`);
  return whole;
}

function chatApp(vendor, { model, isStream, ...options }) {
  const { completions } = openaiAt(vendor, options).chat;
  const textOf = ({ choices }) => choices[0].message.content ?? "";
  const send = (method, body) =>
    isStream
      ? finalOf(completions.stream({ model, ...body, stream_options: { include_usage: true } }), {
          event: "content",
          final: "finalChatCompletion",
          textOf,
        })
      : completions[method]({ model, ...body });
  const partOf = (file) =>
    isImage(file)
      ? { type: "image_url", image_url: { url: dataUrl(file) } }
      : { type: "file", file: pdf(file) };
  return {
    async ask({ system, text, files, maxTokens, temperature, topP }) {
      const content = files ? [{ type: "text", text }, ...files.map(partOf)] : text;
      const messages = [...(system ? [{ role: "system", content: system }] : []), user(content)];
      const got = await send("create", {
        messages,
        max_completion_tokens: maxTokens,
        temperature,
        top_p: topP,
      });
      const usage = [got.usage.prompt_tokens, got.usage.completion_tokens];
      return { text: textOf(got), finish: got.choices[0].finish_reason, usage, model: got.model };
    },
    async parse(text, schema) {
      const body = { messages: [user(text)], response_format: zodResponseFormat(schema, "answer") };
      return (await send("parse", body)).choices[0].message.parsed;
    },
    work: (text, tools, { reasons } = {}) =>
      completions
        .runTools({
          model,
          stream: isStream,
          messages: [user(text)],
          tools: tools.map(({ input, run, ...rest }) =>
            zodFunction({ ...rest, parameters: input, function: run }),
          ),
          ...(reasons && { reasoning_effort: "low" }),
        })
        .finalContent(),
  };
}

function responsesApp(vendor, { model, isStream, ...options }) {
  const { responses } = openaiAt(vendor, options);
  const textOf = ({ output }) =>
    output.flatMap((item) => (item.type === "message" ? item.content.map(({ text }) => text) : [])).join("");
  const send = (method, body) =>
    isStream
      ? finalOf(responses.stream({ model, ...body }), {
          event: "response.output_text.delta",
          deltaOf: ({ delta }) => delta,
          final: "finalResponse",
          textOf,
        })
      : responses[method]({ model, ...body });
  const partOf = (file) =>
    isImage(file)
      ? { type: "input_image", image_url: dataUrl(file), detail: "auto" }
      : { type: "input_file", ...pdf(file) };
  return {
    async ask({ system, text, files, maxTokens, temperature, topP }) {
      const input = files ? [user([{ type: "input_text", text }, ...files.map(partOf)])] : text;
      const settings = { instructions: system, max_output_tokens: maxTokens, temperature, top_p: topP };
      const got = await send("create", { input, ...settings });
      const finish = [got.status, got.incomplete_details?.reason].filter(Boolean).join(": ");
      const usage = [got.usage.input_tokens, got.usage.output_tokens];
      return { text: textOf(got), finish, usage, model: got.model };
    },
    parse: async (input, schema) =>
      (await send("parse", { input, text: { format: zodTextFormat(schema, "answer") } })).output_parsed,
    async work(text, tools, { reasons, store } = {}) {
      const input = [user(text)];
      const body = {
        input,
        store,
        tools: tools.map(({ name, description, input }) =>
          zodResponsesFunction({ name, description, parameters: input }),
        ),
        ...(reasons && { reasoning: { effort: "low", summary: "auto" } }),
        ...(store === false && { include: ["reasoning.encrypted_content"] }),
      };
      for (let step = 0; step < MAX_STEPS; step++) {
        const got = await send("parse", body);
        const calls = got.output.filter(({ type }) => type === "function_call");
        if (!calls.length) return textOf(got);
        input.push(...toResponseInputItems(got.output));
        for (const { name, call_id, parsed_arguments } of calls) {
          const output = tools.find((tool) => tool.name === name).run(parsed_arguments);
          input.push({ type: "function_call_output", call_id, output });
        }
      }
    },
  };
}

function messagesApp({ url, key }, { model, isStream, ...options }) {
  // With no timeout of its own, the client will not ask for a long answer whole.
  const client = new Anthropic({
    baseURL: url,
    apiKey: key,
    maxRetries: 0,
    timeout: 20_000,
    openTelemetry: false,
    ...options,
  });
  const base = { model, max_tokens: 2048 };
  const textOf = ({ content }) => content.map(({ text = "" }) => text).join("");
  const send = (method, body) =>
    isStream
      ? finalOf(client.messages.stream({ ...base, ...body }), {
          event: "text",
          final: "finalMessage",
          textOf,
        })
      : client.messages[method]({ ...base, ...body });
  const partOf = (file) => ({
    type: isImage(file) ? "image" : "document",
    source: { type: "base64", media_type: file.mediaType, data: file.data },
  });
  return {
    async ask({ system, text, files, maxTokens = base.max_tokens, temperature, topP }) {
      const messages = [user(files ? [{ type: "text", text }, ...files.map(partOf)] : text)];
      const got = await send("create", { system, messages, max_tokens: maxTokens, temperature, top_p: topP });
      const usage = [got.usage.input_tokens, got.usage.output_tokens];
      return { text: textOf(got), finish: got.stop_reason, usage, model: got.model };
    },
    async parse(text, schema) {
      const body = { messages: [user(text)], output_config: { format: zodOutputFormat(schema) } };
      return (await send("parse", body)).parsed_output;
    },
    async work(text, tools, { reasons, thread } = {}) {
      const runner = client.beta.messages.toolRunner({
        ...base,
        stream: isStream,
        thread,
        max_iterations: MAX_STEPS,
        messages: [user(text)],
        tools: tools.map(({ input, ...rest }) => betaZodTool({ ...rest, inputSchema: input })),
        ...(reasons && { thinking: { type: "enabled", budget_tokens: 1024 } }),
      });
      return textOf(await runner.runUntilDone());
    },
  };
}

/** The SDK turns a JSON Schema that has no `$schema` into Gemini's own dialect. */
function geminiSchema(schema) {
  const left = ["$schema", "additionalProperties"];
  return JSON.parse(
    JSON.stringify(z.toJSONSchema(schema), (key, value) => (left.includes(key) ? undefined : value)),
  );
}

function geminiApp({ url, key }, { model, isStream, fetch, defaultHeaders: headers }) {
  const httpOptions = { baseUrl: url, fetch, headers };
  const { models, chats } = new GoogleGenAI({ apiKey: key, vertexai: false, httpOptions });
  async function gather(pending) {
    const chunks = [];
    for await (const chunk of isStream ? await pending : [pending]) chunks.push(chunk);
    const parts = chunks.flatMap(({ candidates }) => candidates?.[0].content?.parts ?? []);
    const text = parts.map(({ text = "", thought }) => (thought ? "" : text)).join("");
    return { text, calls: parts.flatMap(({ functionCall }) => functionCall ?? []), last: chunks.at(-1) };
  }
  const send = (contents, config) =>
    gather(models[isStream ? "generateContentStream" : "generateContent"]({ model, contents, config }));
  const declared = (tools) => ({
    functionDeclarations: tools.map(({ name, description, input }) => ({
      name,
      description,
      parameters: geminiSchema(input),
    })),
  });
  const runAll = (tools, calls) =>
    calls.map(({ id, name, args }) => ({
      functionResponse: {
        id,
        name,
        response: { output: tools.find((tool) => tool.name === name).run(args) },
      },
    }));
  const thinking = (reasons) => reasons && { thinkingConfig: { includeThoughts: true } };
  return {
    async ask({ system, text, files = [], maxTokens, temperature, topP }) {
      const parts = [
        { text },
        ...files.map(({ mediaType, data }) => ({ inlineData: { mimeType: mediaType, data } })),
      ];
      const got = await send(parts, {
        systemInstruction: system,
        maxOutputTokens: maxTokens,
        temperature,
        topP,
      });
      const { candidates, usageMetadata, modelVersion } = got.last;
      const usage = [usageMetadata.promptTokenCount, usageMetadata.candidatesTokenCount];
      return { text: got.text, finish: candidates[0].finishReason, usage, model: modelVersion };
    },
    async parse(text, schema) {
      const config = { responseMimeType: "application/json", responseSchema: geminiSchema(schema) };
      return JSON.parse((await send(text, config)).text);
    },
    async work(text, tools, { reasons, inChat } = {}) {
      if (!inChat) {
        const callable = {
          tool: async () => declared(tools),
          callTool: async (calls) => runAll(tools, calls),
        };
        return (await send(text, { tools: [callable], ...thinking(reasons) })).text;
      }
      const chat = chats.create({ model, config: { tools: [declared(tools)], ...thinking(reasons) } });
      for (let step = 0, message = text; step < MAX_STEPS; step++) {
        const got = await gather(chat[isStream ? "sendMessageStream" : "sendMessage"]({ message }));
        if (!got.calls.length) return got.text;
        message = runAll(tools, got.calls);
      }
    },
  };
}

const app = (kind, model, connect, [stop, length], loops) => ({
  kind,
  model,
  finishes: { stop, length },
  /** The ways in which this SDK keeps a tool loop's history, as options of `work`. */
  loops,
  /** `options` are `isStream`, `model`, `fetch`, `defaultHeaders` and any others of the client. */
  at: (vendor, options) => connect(vendor, { model, isStream: false, ...options }),
});

/** No model here is one of the fallbacks, so that an answer's `model` tells them apart. */
export const APPS = {
  "Chat Completions": app("openai", "gpt-5-mini", chatApp, ["stop", "length"], { runTools: {} }),
  Responses: app("openai", "gpt-5-mini", responsesApp, ["completed", "incomplete: max_output_tokens"], {
    "a loop": {},
    "a loop with store: false": { store: false },
  }),
  Messages: app("anthropic", "claude-haiku-4-5", messagesApp, ["end_turn", "max_tokens"], {
    toolRunner: {},
    "toolRunner with thread: false": { thread: false },
  }),
  Gemini: app("google", "gemini-3-flash-preview", geminiApp, ["STOP", "MAX_TOKENS"], {
    "callable tools": {},
    "a chat": { inChat: true },
  }),
};
