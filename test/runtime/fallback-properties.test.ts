import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import fc from "fast-check";
import assert from "node:assert/strict";
import OpenAI from "openai";
import { policy, protectedFetch } from "../../runtime/index.js";
import { drain } from "../support/policies.js";

// Nothing listens at either, since every `fetch` here answers in-process.
const PRIMARY = "http://127.0.0.1:1";
const FALLBACK = "http://127.0.0.1:2";
const apiKey = "fake-key";

const failure = (status) => Response.json({ error: { message: "No." } }, { status });
const fallingBackTo = (model) =>
  protectedFetch(policy({ maxAttempts: 1, fallbackModels: [model] }), { fetch: async () => failure(503) });

/** As it would be after the wire: with no `undefined`, and with ordinary prototypes. */
const plain = (value) => JSON.parse(JSON.stringify(value));
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 3 });
const listOf = (arbitrary, minLength, maxLength) =>
  fc.array(arbitrary, { minLength, maxLength, size: "max" });
const stringOf = (units, maxLength) => listOf(fc.constantFrom(...units), 0, maxLength).map((l) => l.join(""));

const UNITS = [...'ab Zø語😀\n\t"\\{\u2028', "e\u0301", "👩‍👧", "שלום", "data: "];
const anyText = stringOf(UNITS, 6);
const words = fc.tuple(anyText, fc.constantFrom(..."xé字🌍"), anyText).map((pieces) => pieces.join(""));
const key = fc.constantFrom("city", "snake_case", "größe", "type", "properties", "a b");
const anyArgs = fc
  .dictionary(key, fc.oneof(anyText, fc.integer(), fc.boolean(), fc.constant(null), listOf(anyText, 0, 2)), {
    maxKeys: 3,
  })
  .map(plain);
const TOOL_NAMES = ["get_weather", "look-up", "Sum2"];
const toolName = fc.constantFrom(...TOOL_NAMES);

// Conversations, in no API's shape.

const objectOf = (value) =>
  fc
    .tuple(fc.dictionary(key, value, { minKeys: 1, maxKeys: 3 }), fc.nat(3), maybe(fc.constant(false)))
    .map(([properties, count, additionalProperties]) => ({
      type: "object",
      properties,
      required: Object.keys(properties).slice(0, count + 1),
      additionalProperties,
    }));
const scalar = fc.oneof(
  fc.record({ type: fc.constantFrom("string", "number", "boolean"), description: maybe(words) }),
  fc.record({ type: fc.constant("string"), enum: fc.uniqueArray(words, { minLength: 1, maxLength: 2 }) }),
  fc.record({ type: fc.constant("integer"), minimum: fc.nat(9) }),
);
const anySchema = objectOf(
  fc.oneof(
    scalar,
    objectOf(scalar),
    fc.record({
      type: fc.constant("array"),
      items: fc.oneof(scalar, objectOf(scalar)),
      minItems: maybe(fc.nat(1)),
    }),
    scalar.map((schema) => ({ anyOf: [schema, { type: "null" }] })),
  ),
);

const fileOf = (mediaType, start) =>
  fc.uint8Array({ maxLength: 9 }).map((bytes) => ({
    mediaType,
    data: btoa(start + String.fromCharCode(...bytes)),
  }));
const image = fc.oneof(fileOf("image/png", "\x89PNG\r\n\x1a\n"), fileOf("image/jpeg", "\xff\xd8\xff"));
const pdf = fileOf("application/pdf", "%PDF-").map((file) => ({ ...file, name: "Rapport é.pdf" }));
const link = fc.constant({ mediaType: "image/png", url: "https://127.0.0.1/a%20b.png?size=2" });
const text = fc.record({ text: words });
const blank = fc.record({ text: fc.constantFrom("", " \n") });

function conversationsWith({ userFiles, resultFiles }) {
  const asking = fc
    .tuple(listOf(fc.oneof(text, blank, ...userFiles), 0, 2), fc.oneof(text, ...userFiles))
    .map((parts) => parts.flat());
  const call = fc.record({
    name: toolName,
    args: anyArgs,
    idStart: fc.constantFrom("call_", "call_", "functions.a:", "x".repeat(70)),
    result: listOf(fc.oneof(text, text, ...resultFiles), 1, 2),
    isError: fc.boolean(),
    rank: fc.nat(9),
  });
  const round = fc.record({
    says: listOf(text, 0, 2),
    calls: listOf(call, 0, 3),
    asks: asking,
    asksAfterResults: fc.boolean(),
    reminder: fc.oneof(fc.constant(undefined), maybe(words)),
  });
  const tool = fc.record({ name: toolName, description: maybe(words), schema: maybe(anySchema) });
  const tenths = maybe(fc.nat(10).map((count) => count / 10));
  return fc
    .record({
      system: listOf(words, 0, 2),
      first: asking,
      rounds: listOf(round, 0, 3),
      tools: fc.uniqueArray(tool, { selector: ({ name }) => name, maxLength: 3 }),
      choice: maybe(fc.constantFrom("auto", "none", "required", "named", "subset")),
      isSerial: fc.boolean(),
      format: maybe(fc.record({ schema: maybe(anySchema), description: maybe(words) })),
      stops: maybe(fc.uniqueArray(words, { minLength: 1, maxLength: 3 })),
      limit: maybe(fc.integer({ min: 16, max: 4000 })),
      temperature: tenths,
      topP: tenths,
      topK: maybe(fc.integer({ min: 1, max: 40 })),
      frequency: tenths,
      presence: tenths,
      // Chooses between two ways that an API has to say one thing.
      isTerse: fc.boolean(),
    })
    .map(({ first, rounds, tools, choice, isSerial, ...settings }) =>
      plain({
        ...settings,
        ...(tools.length && { tools, choice, isSerial, chosen: tools.slice(-2).map(({ name }) => name) }),
        // OpenAI refuses JSON mode unless the prompt has the word.
        ...(settings.format && !settings.format.schema && { system: [...settings.system, "Reply in json."] }),
        turns: [{ asks: first }, ...rounds.flatMap(turnsOf)],
      }),
    );
}

function turnsOf({ says, calls: given, asks, asksAfterResults, reminder }, round) {
  const calls = given.map((call, index) => ({ ...call, id: `${call.idStart}${round}${index}` }));
  return [
    ...(says.length || calls.length ? [{ says, calls }] : []),
    ...(calls.length ? [{ results: calls.toSorted((a, b) => a.rank - b.rank) }] : []),
    ...(calls.length && !asksAfterResults ? [] : [...(reminder ? [{ reminder }] : []), { asks }]),
  ];
}

// Each API's request for a conversation.

const urlOf = ({ url, mediaType, data }) => url ?? `data:${mediaType};base64,${data}`;
const contentOf = (parts, write, isTerse) =>
  isTerse && parts.length === 1 && "text" in parts[0] ? parts[0].text : parts.map(write);
const textsOf = (texts) => texts.map((text) => ({ text }));

function chatRequest({ system, turns, tools, choice, chosen, format, stops, isTerse, ...settings }) {
  const write = (part) => {
    if ("text" in part) return { type: "text", ...part };
    if (part.name) return { type: "file", file: { filename: part.name, file_data: urlOf(part) } };
    return { type: "image_url", image_url: { url: urlOf(part) } };
  };
  const content = (parts) => contentOf(parts, write, isTerse);
  const messages = turns.flatMap(({ asks, says, calls, results, reminder }) => {
    if (reminder) return { role: "developer", content: reminder };
    if (asks) return { role: "user", content: content(asks) };
    if (results)
      return results.map(({ id, result }) => ({ role: "tool", tool_call_id: id, content: content(result) }));
    const tool_calls = calls.map(({ id, name, args }) => ({
      id,
      type: "function",
      function: { name, arguments: JSON.stringify(args, null, 1) },
    }));
    return {
      role: "assistant",
      content: says.length ? content(says) : null,
      ...(calls.length && { tool_calls }),
    };
  });
  const named = chosen?.map((name) => ({ type: "function", function: { name } }));
  const subset = { type: "allowed_tools", allowed_tools: { mode: "required", tools: named } };
  return {
    messages: [
      ...(system.length ? [{ role: "system", content: content(textsOf(system)) }] : []),
      ...messages,
    ],
    tools: tools?.map(({ schema, ...tool }) => ({
      type: "function",
      function: { ...tool, parameters: schema },
    })),
    tool_choice: { named: named?.[0], subset }[choice] ?? choice,
    parallel_tool_calls: tools && !settings.isSerial,
    response_format: format?.schema
      ? { type: "json_schema", json_schema: { name: "trip", ...format } }
      : format && { type: "json_object" },
    stop: isTerse ? stops?.[0] : stops,
    [isTerse ? "max_tokens" : "max_completion_tokens"]: settings.limit,
    temperature: settings.temperature,
    top_p: settings.topP,
    frequency_penalty: settings.frequency,
    presence_penalty: settings.presence,
  };
}

function responsesRequest({ system, turns, tools, choice, chosen, format, isTerse, ...settings }) {
  const write = (part) => {
    if ("text" in part) return { type: "input_text", ...part };
    if (part.name) return { type: "input_file", filename: part.name, file_data: urlOf(part) };
    return { type: "input_image", image_url: urlOf(part), detail: "auto" };
  };
  const content = (parts) => contentOf(parts, write, isTerse);
  const input = turns.flatMap(({ asks, says, calls, results, reminder }) => {
    if (reminder) return { role: "developer", content: reminder };
    if (asks) return { role: "user", content: content(asks) };
    if (results)
      return results.map(({ id, result }) => ({
        type: "function_call_output",
        call_id: id,
        output: content(result),
      }));
    const said = says.map((part) => ({ type: "output_text", ...part, annotations: [] }));
    return [
      ...(says.length ? [{ type: "message", id: "msg_1", role: "assistant", content: said }] : []),
      ...calls.map(({ id, name, args }) => ({
        type: "function_call",
        call_id: id,
        name,
        arguments: JSON.stringify(args),
      })),
    ];
  });
  const named = chosen?.map((name) => ({ type: "function", name }));
  const subset = { type: "allowed_tools", mode: "required", tools: named };
  return {
    instructions: system[0],
    input: [...system.slice(1).map((content) => ({ role: "system", content })), ...input],
    tools: tools?.map(({ schema = null, ...tool }) => ({
      type: "function",
      ...tool,
      parameters: schema,
      strict: false,
    })),
    tool_choice: { named: named?.[0], subset }[choice] ?? choice,
    parallel_tool_calls: tools && !settings.isSerial,
    text: format && {
      format: format.schema ? { type: "json_schema", name: "trip", ...format } : { type: "json_object" },
    },
    max_output_tokens: settings.limit,
    temperature: settings.temperature,
    top_p: settings.topP,
  };
}

function messagesRequest({ system, turns, tools, choice, chosen, format, isTerse, ...settings }) {
  const write = ({ text, url, mediaType, data, name }) => {
    if (text !== undefined) return { type: "text", text };
    const source = url ? { type: "url", url } : { type: "base64", media_type: mediaType, data };
    return { type: name ? "document" : "image", source, title: name };
  };
  const content = (parts) => contentOf(parts, write, isTerse);
  const messages = [];
  for (const { asks, says, calls, results, reminder } of turns) {
    const last = messages.at(-1);
    if (reminder) messages.push({ role: "system", content: reminder });
    else if (asks && last?.content[0].type === "tool_result") last.content.push(...asks.map(write));
    else if (asks) messages.push({ role: "user", content: asks.map(write) });
    else if (results) {
      const blocks = results.map(({ id, result, isError }) => ({
        type: "tool_result",
        tool_use_id: id,
        content: content(result),
        // An error with a file is refused.
        is_error: isError && result.every(({ text }) => text),
      }));
      messages.push({ role: "user", content: blocks });
    } else {
      const uses = calls.map(({ id, name, args }) => ({ type: "tool_use", id, name, input: args }));
      messages.push({ role: "assistant", content: [...says.map(write), ...uses] });
    }
  }
  const type = { required: "any", subset: "any", named: "tool" }[choice] ?? choice;
  return {
    system: system.length ? content(textsOf(system)) : undefined,
    messages,
    tools: tools?.map(({ schema = { type: "object" }, ...tool }) => ({ ...tool, input_schema: schema })),
    tool_choice: type && {
      type,
      ...(type === "tool" && { name: chosen[0] }),
      ...(type !== "none" && { disable_parallel_tool_use: settings.isSerial }),
    },
    output_config: format?.schema && { format: { type: "json_schema", schema: forClaude(format.schema) } },
    stop_sequences: settings.stops,
    max_tokens: settings.limit ?? 1024,
    // Claude takes one or the other.
    ...(isTerse ? { temperature: settings.temperature } : { top_p: settings.topP }),
    top_k: settings.topK,
  };
}

/** The schema with `change` made to it, and to each schema within it. */
function mapSchema({ properties, items, anyOf, ...rest }, change) {
  const inner = (schema) => mapSchema(schema, change);
  const entries = Object.entries(properties ?? {}).map(([name, schema]) => [name, inner(schema)]);
  return change({
    ...rest,
    ...(properties && { properties: Object.fromEntries(entries) }),
    ...(items && { items: inner(items) }),
    ...(anyOf && { anyOf: anyOf.map(inner) }),
  });
}

/** The API takes an answer's schema only with closed objects and no bounds. */
const forClaude = (schema) =>
  mapSchema(schema, (each) => ({
    ...each,
    minimum: undefined,
    minItems: undefined,
    ...(each.properties && { additionalProperties: false }),
  }));

const inGeminiDialect = (schema) =>
  mapSchema(schema, ({ type, anyOf, minItems, ...rest }) =>
    anyOf
      ? { ...anyOf[0], nullable: true }
      : {
          ...rest,
          type: type.toUpperCase(),
          minItems: minItems?.toString(),
          additionalProperties: undefined,
        },
  );

function geminiRequest({ system, turns, tools, choice, chosen, format, isTerse, ...settings }) {
  const write = ({ text, mediaType, data }) =>
    data ? { inlineData: { mimeType: mediaType, data } } : { text };
  const idOf = (id) => (isTerse ? undefined : id);
  const schemaAs = (dialect, json, schema) =>
    schema && (isTerse ? { [dialect]: inGeminiDialect(schema) } : { [json]: schema });
  const contents = turns.flatMap(({ asks, says, calls, results, reminder }) => {
    if (reminder) return [];
    if (asks) return { role: "user", parts: asks.map(write) };
    if (results) {
      const parts = results.map(({ id, name, result, isError }) => ({
        functionResponse: { id: idOf(id), name, response: { [isError ? "error" : "output"]: result } },
      }));
      return { role: "user", parts };
    }
    const uses = calls.map(({ id, name, args }) => ({ functionCall: { id: idOf(id), name, args } }));
    return { role: "model", parts: [...says, ...uses] };
  });
  const functionDeclarations = tools?.map(({ schema, ...tool }) => ({
    ...tool,
    ...schemaAs("parameters", "parametersJsonSchema", schema),
  }));
  return {
    systemInstruction: system.length ? { parts: textsOf(system) } : undefined,
    contents,
    tools: tools && [{ functionDeclarations }],
    toolConfig: choice && {
      functionCallingConfig: {
        mode: { auto: "AUTO", none: "NONE" }[choice] ?? "ANY",
        allowedFunctionNames: { named: chosen.slice(0, 1), subset: chosen }[choice],
      },
    },
    generationConfig: {
      responseMimeType: format && "application/json",
      ...schemaAs("responseSchema", "responseJsonSchema", format?.schema),
      stopSequences: settings.stops,
      maxOutputTokens: settings.limit,
      temperature: settings.temperature,
      topP: settings.topP,
      topK: settings.topK,
      frequencyPenalty: settings.frequency,
      presencePenalty: settings.presence,
    },
  };
}

// What a request means. A field that a function here does not name is compared as it is.

/**
 * A conversation's `[role, part]` pairs, where a part is a text, a file, a call or a result. This ignores:
 * - where one message ends and the next of the same role begins;
 * - blank texts;
 * - how the system's adjacent texts, or a result's, are divided, and how many line breaks stand between them;
 * - how the assistant's adjacent texts are divided;
 * - the spelling of a call's id, as long as its result names the same call.
 */
function transcriptOf(pairs) {
  const ids = pairs.flatMap(([, part]) => part.call ?? []);
  const transcript = [];
  for (const [role, part] of pairs) {
    const last = transcript.at(-1);
    const isText = typeof part === "string";
    if (isText && !part.trim()) continue;
    if (isText && role !== "user" && last?.[0] === role && typeof last[1] === "string")
      last[1] += role === "assistant" ? part : `\n${part}`;
    else if (part.call) transcript.push([role, { ...part, call: ids.indexOf(part.call) }]);
    else if (part.answers) {
      const output = transcriptOf(part.output.map((each) => ["tool", each]));
      transcript.push([role, { ...part, answers: ids.indexOf(part.answers), output }]);
    } else transcript.push([role, part]);
  }
  return transcript.map(([role, part]) => [role, role === "system" ? part.replace(/\n+/g, "\n") : part]);
}

/**
 * This ignores a missing description against an empty one, a missing schema against one with no properties,
 * `strict: false`, an unstated choice against "auto", and whether a tool that may not be called is declared.
 */
function toolingOf(tools = [], { mode = "auto", names, isSerial = false }) {
  const callable = tools
    .filter(({ name }) => mode !== "none" && (names?.includes(name) ?? true))
    .map(({ description, schema, strict, ...rest }) => ({
      ...rest,
      description: description || undefined,
      schema: Object.keys(schema?.properties ?? {}).length ? schema : undefined,
      strict: strict || undefined,
    }));
  return callable.length ? { callable, mode, isSerial } : undefined;
}

const partsIn = (content, read) => (typeof content === "string" ? [content] : (content ?? []).map(read));
const by = (role, parts) =>
  parts.map((part) => [{ developer: "system", model: "assistant" }[role] ?? role, part]);

function openAiToolingOf(tools, choice, isParallel) {
  const { mode = "required", tools: named = [choice] } = choice?.allowed_tools ?? choice ?? {};
  const chosen = choice?.type
    ? { mode, names: named.map((tool) => (tool.function ?? tool).name) }
    : { mode: choice };
  const declared = tools?.map(({ parameters, ...tool }) => ({ ...tool, schema: parameters }));
  return toolingOf(declared, { ...chosen, isSerial: isParallel === false });
}

/** Also ignores "developer" against "system", the two names of the limit, and white space in arguments. */
function chatMeaning({
  messages,
  tools,
  tool_choice,
  parallel_tool_calls,
  response_format,
  stop,
  max_tokens,
  ...rest
}) {
  const read = (part) => part.text ?? part;
  const pairs = messages.flatMap(({ role, content, tool_calls, tool_call_id }) => {
    const parts = partsIn(content, read);
    if (role === "tool") return by(role, [{ answers: tool_call_id, output: parts }]);
    const calls = (tool_calls ?? []).map(({ id, function: { name, arguments: args } }) => ({
      call: id,
      name,
      args: JSON.parse(args),
    }));
    return by(role, [...parts, ...calls]);
  });
  return {
    max_completion_tokens: max_tokens,
    ...rest,
    transcript: transcriptOf(pairs),
    tooling: openAiToolingOf(
      tools?.map((tool) => tool.function),
      tool_choice,
      parallel_tool_calls,
    ),
    format: response_format && { strict: false, type: response_format.type, ...response_format.json_schema },
    stop: stop && [stop].flat(),
  };
}

/** Also ignores `instructions` against a system message, "developer" against "system", items' ids, `detail: "auto"` and `store`. */
function responsesMeaning({
  instructions = "",
  input,
  tools,
  tool_choice,
  parallel_tool_calls,
  text,
  ...rest
}) {
  const read = (part) => part.text ?? { detail: "auto", ...part };
  const pairs = input.flatMap(({ type, role, content, call_id, name, arguments: args, output }) => {
    if (type === "function_call") return by("assistant", [{ call: call_id, name, args: JSON.parse(args) }]);
    if (type === "function_call_output")
      return by("tool", [{ answers: call_id, output: partsIn(output, read) }]);
    return by(role, partsIn(content, read));
  });
  return {
    ...rest,
    store: undefined,
    transcript: transcriptOf([["system", instructions], ...pairs]),
    tooling: openAiToolingOf(tools, tool_choice, parallel_tool_calls),
    format: text && { strict: false, ...text.format },
  };
}

/**
 * Also ignores where a later system message stands, since most models take them only at the start, and the title of
 * a document in a tool's result, which the provider has no way to send.
 */
function messagesMeaning({ system, messages, tools, tool_choice = {}, ...rest }) {
  const read = (block) => {
    const { type, id, name, input, tool_use_id, content, is_error = false } = block;
    if (type === "tool_use") return { call: id, name, args: input };
    if (type === "tool_result")
      return {
        answers: tool_use_id,
        output: partsIn(content, (each) => read({ ...each, title: undefined })),
        is_error,
      };
    return block.text ?? block;
  };
  const pairs = [{ role: "system", content: system }, ...messages]
    .flatMap(({ role, content }) => by(role, partsIn(content, read)))
    .sort(([a], [b]) => (b === "system") - (a === "system"));
  const { type, name, disable_parallel_tool_use: isSerial } = tool_choice;
  return {
    ...rest,
    // With a call forced, there is no text for a format to shape.
    ...((type === "any" || type === "tool") && { output_config: undefined }),
    transcript: transcriptOf(pairs),
    tooling: toolingOf(
      tools?.map(({ input_schema, ...tool }) => ({ ...tool, schema: input_schema })),
      { mode: name ? "any" : type, names: name && [name], isSerial },
    ),
  };
}

/** Also ignores the dialect of a schema, calls' signatures, and the `{ name, content }` that the provider puts round a result. */
function geminiMeaning({ systemInstruction, contents, tools, toolConfig, generationConfig, ...rest }) {
  const schemaOf = (schema) =>
    schema &&
    mapSchema(schema, ({ type, nullable, minItems, ...others }) => {
      const each = { ...others, type: type?.toLowerCase(), minItems: minItems && Number(minItems) };
      return nullable ? { anyOf: [each, { type: "null" }] } : each;
    });
  // Without ids, the nth result of a name answers the nth call of it.
  const counts = {};
  const idOf = (kind, { id, name }) =>
    id ?? `${name} ${(counts[kind + name] = (counts[kind + name] ?? 0) + 1)}`;
  const read = ({ text, functionCall: call, functionResponse: result, ...part }) => {
    if (call) return { call: idOf("call", call), name: call.name, args: call.args };
    if (!result) return text ?? part;
    return {
      answers: idOf("result", result),
      name: result.name,
      output: [result.response.content ?? result.response],
    };
  };
  const turns = [{ ...systemInstruction, role: "system" }, ...contents];
  const { mode, allowedFunctionNames: names } = toolConfig?.functionCallingConfig ?? {};
  const { responseSchema, responseJsonSchema, ...config } = generationConfig;
  const declared = tools
    ?.flatMap((tool) => tool.functionDeclarations)
    .map(({ parameters, parametersJsonSchema, ...tool }) => ({
      ...tool,
      schema: schemaOf(parameters ?? parametersJsonSchema),
    }));
  return {
    ...rest,
    ...config,
    transcript: transcriptOf(turns.flatMap(({ role, parts }) => by(role, partsIn(parts, read)))),
    tooling: toolingOf(declared, { mode: mode?.toLowerCase(), names }),
    schema: schemaOf(responseSchema ?? responseJsonSchema),
  };
}

/** The providers choose by a model's id which settings to send, and these models get them all. */
const ROUND_TRIPS = {
  "Chat Completions": {
    path: "/v1/chat/completions",
    model: "gpt-4o",
    provider: (options) => createOpenAI(options).chat,
    conversations: conversationsWith({ userFiles: [image, pdf, link], resultFiles: [] }),
    requestOf: chatRequest,
    meaningOf: chatMeaning,
  },
  Responses: {
    path: "/v1/responses",
    model: "gpt-4o",
    provider: (options) => createOpenAI(options).responses,
    conversations: conversationsWith({ userFiles: [image, pdf, link], resultFiles: [image, pdf] }),
    requestOf: responsesRequest,
    meaningOf: responsesMeaning,
  },
  Messages: {
    path: "/v1/messages",
    model: "claude-sonnet-4-5",
    provider: createAnthropic,
    conversations: conversationsWith({ userFiles: [image, pdf, link], resultFiles: [image, pdf] }),
    requestOf: messagesRequest,
    meaningOf: messagesMeaning,
  },
  Gemini: {
    path: "/v1beta/models/gemini-3-pro-preview:generateContent",
    model: "gemini-3-pro-preview",
    provider: createGoogleGenerativeAI,
    conversations: conversationsWith({ userFiles: [image, pdf], resultFiles: [] }).filter(
      // The API does not take a forced call together with a JSON answer.
      ({ format, choice = "auto" }) => !format || choice === "auto" || choice === "none",
    ),
    requestOf: geminiRequest,
    meaningOf: geminiMeaning,
  },
};

describe("a random conversation, sent on by the provider for its own API", () => {
  for (const [name, { path, model, provider, conversations, requestOf, meaningOf }] of Object.entries(
    ROUND_TRIPS,
  ))
    it(`means the same in ${name}`, () =>
      fc.assert(
        fc.asyncProperty(conversations, async (conversation) => {
          const request = plain({ ...(!path.includes(model) && { model }), ...requestOf(conversation) });
          const sent = [];
          const capture = async (url, { body }) => {
            sent.push(JSON.parse(body));
            return failure(503);
          };
          const fetch = fallingBackTo(provider({ baseURL: FALLBACK, apiKey, fetch: capture })(model));
          const headers = { "content-type": "application/json" };
          await fetch(PRIMARY + path, { method: "POST", headers, body: JSON.stringify(request) });
          assert.deepEqual(plain(sent.map(meaningOf)), plain([meaningOf(request)]));
        }),
        { seed: 1, numRuns: 50 },
      ));
});

// Answers, as an AI SDK model streams them.

/** None holds another, and the texts are rich in their beginnings. */
const STOPS = ["<END>", "\n\nQ:", "😀!"];
const answerText = stringOf([...UNITS, "<", "<EN", "\n\n", "word", ...STOPS], 10);
const sizes = listOf(fc.nat(6), 0, 12);
const USAGE = {
  inputTokens: { total: 30, noCache: 20, cacheRead: 10 },
  outputTokens: { total: 7, text: 5, reasoning: 2 },
};

/** The pieces may be empty, and may end in half a character. */
function chunksOf(whole, lengths) {
  let at = 0;
  return [...lengths, Infinity].map((length) => whole.slice(at, (at += length)));
}

function trackOf(kind, id, chunks, start) {
  return [
    { type: `${kind}-start`, id, ...start },
    ...chunks.map((delta) => ({ type: `${kind}-delta`, id, delta })),
    { type: `${kind}-end`, id },
  ];
}

function callTrackOf({ name: toolName, args, lengths, isStreamed }, index) {
  const toolCallId = `call_${index}`;
  // Some models write nothing for a tool that takes nothing.
  const input = args ? JSON.stringify(args, null, index) : "";
  const deltas = isStreamed ? trackOf("tool-input", toolCallId, chunksOf(input, lengths), { toolName }) : [];
  return [...deltas, { type: "tool-call", toolCallId, toolName, input }];
}

const answersWith = (texts, stops) =>
  fc
    .record({
      text: fc.tuple(texts, sizes),
      reasoning: fc.tuple(answerText, sizes),
      calls: listOf(
        fc.record({ name: toolName, args: maybe(anyArgs), lengths: sizes, isStreamed: fc.boolean() }),
        0,
        3,
      ),
      picks: listOf(fc.nat(11), 0, 60),
      isCut: fc.constantFrom(false, false, true),
      stops,
    })
    .map(({ text, reasoning, calls, picks, isCut, stops }) => {
      const tracks = [
        trackOf("reasoning", "r", chunksOf(...reasoning)),
        trackOf("text", "t", chunksOf(...text)),
        ...calls.map(callTrackOf),
      ];
      const picked = picks.flatMap((pick) => tracks[pick % tracks.length].shift() ?? []);
      const reason = isCut ? "length" : calls.length ? "tool-calls" : "stop";
      return { parts: [...picked, ...tracks.flat()], reason, stops };
    });

/** The same answer whole. A call stands where it began, and so divides the text. */
function wholeOf(parts) {
  const content = [];
  for (const { type, id, toolCallId = id, delta } of parts) {
    const call = parts.find((part) => part.toolCallId === toolCallId);
    if (call && !content.includes(call)) content.push(call);
    if (type !== "text-delta") continue;
    if (content.at(-1)?.type === "text") content.at(-1).text += delta;
    else content.push({ type: "text", text: delta });
  }
  return content;
}

/** What the app is to get. White space with no word before or after it in its block is left out at the end. */
function expectedOf({ parts, reason, stops = [] }) {
  const texts = [];
  const calls = [];
  let stop;
  for (const { type, text, toolName, input } of wholeOf(parts)) {
    if (type === "tool-call") calls.push([toolName, JSON.parse(input || "{}")]);
    else {
      [stop] = stops.filter((each) => text.includes(each)).sort((a, b) => text.indexOf(a) - text.indexOf(b));
      texts.push(stop ? text.slice(0, text.indexOf(stop)) : text);
      if (stop) break;
    }
  }
  const text = texts.slice(0, texts.findLastIndex((each) => each.trim()) + 1).join("");
  const ending = calls.length ? "calls" : stop ? "sequence" : "stop";
  return { text, calls, ending: reason === "length" && !stop ? "length" : ending };
}

function modelGiving({ parts, reason }) {
  const ending = { finishReason: { unified: reason, raw: reason }, usage: USAGE };
  return {
    specificationVersion: "v4",
    provider: "mock",
    modelId: "mock-model",
    supportedUrls: {},
    doGenerate: async () => ({
      content: [{ type: "reasoning", text: "Hm." }, ...wholeOf(parts)],
      warnings: [],
      ...ending,
    }),
    doStream: async () => ({
      stream: ReadableStream.from([
        { type: "stream-start", warnings: [] },
        ...parts,
        { type: "finish", ...ending },
      ]),
    }),
  };
}

const clientOptions = (fetch) => ({ baseURL: PRIMARY, apiKey, maxRetries: 0, fetch });
const QUESTION = [{ role: "user", content: "Well?" }];

/** Reads a stream helper to its end. Each event is copied at once, since the helpers go on to change them. */
async function eventsOf(stream, name, final) {
  const events = [];
  stream.on(name, (event) => events.push(plain(event)));
  return { events, final: await stream[final]() };
}

/** Each part is opened, written and closed before the next, in the order of their indexes. */
function assertInTurn(steps, count) {
  const order = Array.from({ length: count }, (_, index) => `open${index} (write${index} )*close${index} `);
  assert.match(steps.map((step) => `${step} `).join(""), new RegExp(`^${order.join("")}$`));
}

/** `ask` gives the whole answer and the accumulated one. `read` gives one's blocks: texts, and `{ id, name, args }`. */
const SDKS = {
  "openai's chat.completions.stream": {
    endings: { stop: "stop", sequence: "stop", calls: "tool_calls", length: "length" },
    async ask(fetch, stop) {
      const { completions } = new OpenAI(clientOptions(fetch)).chat;
      const request = { model: "gpt-4o", messages: QUESTION, stop };
      const stream = completions.stream({ ...request, stream_options: { include_usage: true } });
      return [await stream.finalChatCompletion(), await completions.create(request)];
    },
    read: ({ choices: [{ message, finish_reason }], usage }) => ({
      blocks: [
        message.content ?? "",
        ...(message.tool_calls ?? []).map(({ id, function: { name, arguments: args } }) => ({
          id,
          name,
          args: JSON.parse(args),
        })),
      ],
      ending: finish_reason,
      tokens: usage.total_tokens,
    }),
  },

  "openai's responses.stream": {
    hasNoStops: true,
    endings: { stop: "completed", calls: "completed", length: "incomplete" },
    async ask(fetch) {
      const { responses } = new OpenAI(clientOptions(fetch));
      const request = { model: "gpt-4o", input: QUESTION };
      const { events, final } = await eventsOf(responses.stream(request), "event", "finalResponse");
      // The last event repeats the answer, so the helper's result says nothing of the deltas.
      const written = final.output.map(() => "");
      for (const { delta, output_index } of events) if (delta) written[output_index] += delta;
      assert.deepEqual(
        written,
        final.output.map((item) => item.arguments ?? item.content[0].text),
      );
      const stepOf = ({ type }) =>
        ({ "response.output_item.added": "open", "response.output_item.done": "close" })[type] ?? "write";
      const steps = events
        .filter((event) => "output_index" in event)
        .map((event) => stepOf(event) + event.output_index);
      assertInTurn(steps, final.output.length);
      return [final, await responses.create(request)];
    },
    read: ({ output, status, usage }) => ({
      blocks: output.map(({ content, call_id: id, name, arguments: args }) =>
        content ? content[0].text : { id, name, args: JSON.parse(args) },
      ),
      ending: status,
      tokens: usage.total_tokens,
    }),
  },

  "Anthropic's messages.stream": {
    endings: { stop: "end_turn", sequence: "stop_sequence", calls: "tool_use", length: "max_tokens" },
    async ask(fetch, stop_sequences) {
      const { messages } = new Anthropic(clientOptions(fetch));
      const request = { model: "claude", max_tokens: 100, messages: QUESTION, stop_sequences };
      const { events, final } = await eventsOf(messages.stream(request), "streamEvent", "finalMessage");
      const names = {
        content_block_start: "open",
        content_block_delta: "write",
        content_block_stop: "close",
      };
      const steps = events.flatMap(({ type, index }) => (names[type] ? names[type] + index : []));
      assertInTurn(steps, final.content.length);
      assert.ok(
        final.content.every(({ text }) => text?.trim() !== ""),
        "The API would refuse a blank block in a history.",
      );
      return [final, await messages.create(request)];
    },
    read: ({ content, stop_reason, stop_sequence, usage }) => ({
      blocks: content.map(({ text, id, name, input }) => text ?? { id, name, args: input }),
      ending: stop_reason,
      stop_sequence,
      tokens: usage.input_tokens + usage.cache_read_input_tokens + usage.output_tokens,
    }),
  },

  "Gemini's generateContentStream": {
    endings: { stop: "STOP", sequence: "STOP", calls: "STOP", length: "MAX_TOKENS" },
    async ask(fetch, stopSequences) {
      const { models } = new GoogleGenAI({
        apiKey,
        vertexai: false,
        httpOptions: { baseUrl: PRIMARY, fetch },
      });
      const request = { model: "gemini-3-pro-preview", contents: "Well?", config: { stopSequences } };
      const { chunks, error } = await drain(await models.generateContentStream(request));
      assert.ifError(error);
      return [chunks, [await models.generateContent(request)]];
    },
    read(chunks) {
      const parts = chunks.flatMap(({ candidates }) => candidates[0].content.parts);
      return {
        blocks: [
          parts.map(({ text }) => text ?? "").join(""),
          ...parts.flatMap((part) => part.functionCall ?? []),
        ],
        ending: chunks.flatMap(({ candidates }) => candidates[0].finishReason ?? []).join(),
        tokens: chunks.at(-1).usageMetadata.totalTokenCount,
      };
    },
  },
};

/** The streamed answer, once it is seen to equal the whole one in all but its calls' ids, which are random. */
async function agreedAnswer({ ask, read }, answer) {
  const results = await ask(fallingBackTo(modelGiving(answer)), answer.stops);
  const [streamed, whole] = results.map(read).map(({ blocks, ...rest }) => {
    const ids = blocks.flatMap((block) => (typeof block === "string" ? [] : block.id));
    assert.equal(new Set(ids.filter(Boolean)).size, ids.length);
    return { ...rest, blocks: blocks.map((block) => (block.id ? [block.name, block.args] : block)) };
  });
  assert.deepEqual(streamed, whole);
  return streamed;
}

describe("a fallback's random answer, in random and interleaved chunks", () => {
  for (const [name, sdk] of Object.entries(SDKS))
    it(`adds up to the whole answer in ${name}`, () =>
      fc.assert(
        fc.asyncProperty(
          answersWith(
            answerText,
            sdk.hasNoStops ? fc.constant(undefined) : maybe(fc.shuffledSubarray(STOPS, { minLength: 1 })),
          ),
          async (answer) => {
            const { blocks, ending, tokens } = await agreedAnswer(sdk, answer);
            const expected = expectedOf(answer);
            const text = blocks.filter((block) => typeof block === "string").join("");
            assert.deepEqual(
              { text, calls: blocks.filter(Array.isArray), ending, tokens },
              { ...expected, ending: sdk.endings[expected.ending], tokens: 37 },
            );
          },
        ),
        { seed: 2, numRuns: 30 },
      ));

  it("stops where the whole answer does when one stop sequence holds another", () =>
    fc.assert(
      fc.asyncProperty(
        stringOf(["x", "a"], 3),
        listOf(fc.nat(2), 1, 4),
        fc.shuffledSubarray(["abc", "ab", "b"], { minLength: 2 }),
        async (start, lengths, stops) => {
          const parts = trackOf("text", "t", chunksOf(`${start}abc`, lengths));
          await agreedAnswer(SDKS["Anthropic's messages.stream"], { parts, reason: "stop", stops });
        },
      ),
      { seed: 2, numRuns: 15 },
    ));
});
