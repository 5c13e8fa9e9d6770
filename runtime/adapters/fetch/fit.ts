// What the providers' packages leave to their callers: a call in the shared form, made fit for one model.
import type { Model } from "../../fallback-models.js";
import { isObject, type Loose } from "../../shape.js";
import { textOf } from "../../text-size.js";
import { forcesTool } from "../../wire/answer-builder.js";
import type { JsonFormat, Message, ModelCall, Part, Tool } from "../../wire/form.js";
import { OPENAI_REASONER } from "../../wire/openai.js";
import { wrappedSchema } from "../../wire/text-filters.js";
import { supportedUrlsOf, takes } from "../ai-sdk/file-urls.js";
import { mapParts, withFitIds } from "../ai-sdk/history.js";
import { LATEST_SPEC, promptIn, specOf } from "../ai-sdk/spec.js";
import { familyOf } from "../ai-sdk/vendor.js";

const TOOL_NAME = /^[\w-]{1,64}$/;
const COMBINERS = ["anyOf", "oneOf", "allOf"];
const NOT_IN_STRICT = /^(oneOf|allOf|not|if|dependent\w+|patternProperties|uniqueItems|prefixItems)$/;
/** OpenAI's models take a system message anywhere. */
const OPENAI_MODEL = /^(gpt-|chatgpt|o\d)/;
/** The most that every API takes. We end the text at any of them. */
const MOST_STOP_SEQUENCES = 4;

const partsOf = (prompt: Message[]): Part[] =>
  prompt.flatMap((message) => (message.role === "system" ? [] : message.content));

/** What stands in the way of this model, although the shared form has room for it. */
export async function unfitField(
  { prompt, tools = [] }: ModelCall,
  model: Model,
): Promise<string | undefined> {
  const family = familyOf(model);
  const parts = partsOf(prompt);
  // One vendor goes on from the model's words, and another begins a new answer.
  if (prompt.at(-1)?.role === "assistant") return "prefill";
  if (family !== "google") {
    if (!tools.every(({ name }) => TOOL_NAME.test(name))) return "tools.name";
    const combiner = COMBINERS.find((name) => tools.some(({ inputSchema }) => name in inputSchema));
    if (combiner) return `tools.schema.${combiner}`;
  }
  // Chat Completions would get the file's base64 as text.
  const takesResultFiles =
    family === "anthropic" || family === "google" || model.provider.endsWith(".responses");
  if (
    !takesResultFiles &&
    parts.some((part) => part.type === "tool-result" && part.output.type === "content")
  )
    return "tool_result.file";
  // To download it here would be to fetch whatever address the application's user has named.
  const supported = await supportedUrlsOf(model).catch(() => ({}));
  const isOutOfReach = (part: Part): boolean =>
    part.type === "file" && part.data instanceof URL && !takes(supported, part.mediaType, part.data.href);
  return parts.some(isOutOfReach) ? "file.url" : undefined;
}

/** Most models take system messages only at the start. One that ends the prompt is what there is to answer. */
function withSystemFirst(prompt: Message[]): Message[] {
  const system = prompt.filter((message) => message.role === "system");
  const turns: Message[] = prompt.filter(({ role }) => role !== "system");
  if (system.length && (turns.at(-1)?.role ?? "assistant") === "assistant")
    turns.push({ role: "user", content: [{ type: "text", text: system.pop()!.content }] });
  const content = system.map((message) => message.content).join("\n\n");
  return content ? [{ role: "system", content }, ...turns] : turns;
}

/** Whether OpenAI's strict mode takes the schema. It wants every object closed, and every property required. */
function suitsStrictMode(schema: unknown): boolean {
  if (!isObject(schema) || Object.keys(schema).some((name) => NOT_IN_STRICT.test(name))) return false;
  const {
    type,
    properties = {},
    required = [],
    additionalProperties,
    items,
    anyOf = [],
    $defs,
    definitions,
  } = schema;
  const isClosed =
    additionalProperties === false && Object.keys(properties).every((name) => required.includes(name));
  const inner = [properties, anyOf, $defs ?? {}, definitions ?? {}, items ? [items] : []].flatMap(
    Object.values,
  );
  return (isClosed || ![type].flat().includes("object")) && inner.every(suitsStrictMode);
}

/** Only OpenAI is asked to be strict. Each vendor's strict mode refuses other schemas, and a refusal loses the call. */
function toolFor(model: Model, tool: Tool): Tool {
  const strict =
    familyOf(model) === "openai" ? tool.strict === true && suitsStrictMode(tool.inputSchema) : undefined;
  return { ...tool, strict };
}

export function wrapsSchema({ responseFormat }: ModelCall, model: Model): boolean {
  const schema = responseFormat?.schema;
  return schema !== undefined && schema.type !== "object" && familyOf(model) !== "google";
}

function formatFor(call: ModelCall, model: Model): JsonFormat | undefined {
  const format = call.responseFormat;
  // A provider that gets JSON through a tool would let that one be chosen.
  if (familyOf(model) !== "openai" && forcesTool(call)) return undefined;
  if (wrapsSchema(call, model)) return { ...format!, schema: wrappedSchema(format!.schema!) };
  // Claude has no JSON mode, and is simply not told of one.
  if (format && !format.schema && familyOf(model) === "anthropic")
    return { ...format, schema: { type: "object", additionalProperties: true } };
  return format;
}

function promptFor({ prompt, responseFormat }: ModelCall, model: Model): Loose[] {
  const family = familyOf(model);
  // OpenAI's JSON mode wants the word in the prompt.
  const needsWord =
    family === "openai" && responseFormat && !responseFormat.schema && !/json/i.test(textOf(prompt));
  const told: Message[] = needsWord ? [{ role: "system", content: "Answer in JSON." }, ...prompt] : prompt;
  const fit = withFitIds(OPENAI_MODEL.test(model.modelId) ? told : withSystemFirst(told), model);
  if (family === "anthropic" || specOf(model) >= LATEST_SPEC) return fit;
  // Older providers send a tool's error as if it were a result.
  return mapParts(fit, (part) =>
    part.output?.type === "error-text"
      ? { ...part, output: { type: "json", value: { error: part.output.value } } }
      : part,
  );
}

function providerOptionsFor(call: ModelCall, model: Model, format: JsonFormat | undefined): Loose {
  const hasTools = Boolean(call.tools?.length);
  const isSerial = hasTools && call.isSerial;
  const openai = {
    // In version 2 this holds for the tools too.
    strictJsonSchema:
      format?.strict === true && suitsStrictMode(format.schema) && (specOf(model) > 2 || !hasTools),
    ...(isSerial && { parallelToolCalls: false }),
    // The application never gets the id, so there is no reason to leave its prompt at the vendor.
    ...(model.provider.endsWith(".responses") && { store: false }),
  };
  const anthropic = {
    ...(isSerial && { disableParallelToolUse: true }),
    // Its native mode would close the open object, and leave only `{}` to answer with.
    ...(format && !call.responseFormat!.schema && { structuredOutputMode: "jsonTool" }),
  };
  return { openai, azure: openai, anthropic };
}

/** The options for the model's `doGenerate` or `doStream`. */
export function paramsFor(call: ModelCall, model: Model): Loose {
  const { maxOutputTokens, temperature, topP, topK, frequencyPenalty, presencePenalty, tools, toolChoice } =
    call;
  const format = formatFor(call, model);
  const stops = OPENAI_REASONER.test(model.modelId)
    ? undefined
    : call.stopSequences?.filter((text) => text.trim());
  return {
    ...{ maxOutputTokens, temperature, topK, frequencyPenalty, presencePenalty },
    // Claude takes only one of the two.
    topP: familyOf(model) === "anthropic" && temperature !== undefined ? undefined : topP,
    stopSequences: stops?.slice(0, MOST_STOP_SEQUENCES),
    prompt: promptIn(specOf(model), promptFor(call, model)),
    ...(tools?.length && { tools: tools.map((tool) => toolFor(model, tool)), toolChoice }),
    responseFormat: format ?? { type: "text" },
    providerOptions: providerOptionsFor(call, model, format),
  };
}
