// What the providers' packages leave to their callers: a call in the shared form, made fit for one model.
import type { Model } from "../../fallback-models.js";
import { isObject, type Loose } from "../../shape.js";
import type { JsonFormat, Message, ModelCall, Part, Tool } from "../../wire/form.js";
import { wrappedSchema } from "../../wire/text-filters.js";
import { supportedUrlsOf, takes } from "../ai-sdk/file-urls.js";
import { withFitIds } from "../ai-sdk/history.js";
import { promptIn, specOf } from "../ai-sdk/spec.js";
import { familyOf } from "../ai-sdk/vendor.js";

const TOOL_NAME = /^[\w-]{1,64}$/;
const COMBINERS = ["anyOf", "oneOf", "allOf"];
const NOT_IN_STRICT = /^(oneOf|allOf|not|if|dependent\w+|patternProperties|uniqueItems|prefixItems)$/;
/** OpenAI's models that take a system message anywhere, and those of them that refuse stop sequences. */
const OPENAI_MODEL = /^(gpt-|chatgpt|o\d)/;
const OPENAI_REASONER = /^(gpt-[5-9]|o\d)/;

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
  if (wrapsSchema(call, model)) return { ...format!, schema: wrappedSchema(format!.schema!) };
  // Claude has no JSON mode, and is simply not told of one.
  if (format && !format.schema && familyOf(model) === "anthropic")
    return { ...format, schema: { type: "object", additionalProperties: true } };
  return format;
}

/** The options for the model's `doGenerate` or `doStream`. */
export function paramsFor(call: ModelCall, model: Model): Loose {
  const { prompt, tools, toolChoice, stopSequences, isSerial, ...settings } = call;
  const spec = specOf(model);
  const { strict, ...responseFormat }: Loose = formatFor(call, model) ?? { type: "text" };
  const hasTools = Boolean(tools?.length);
  const openai = {
    // In version 2 this holds for the tools too.
    strictJsonSchema: Boolean(strict) && suitsStrictMode(responseFormat.schema) && (spec > 2 || !hasTools),
    ...(hasTools && isSerial && { parallelToolCalls: false }),
  };
  const anthropic = {
    ...(hasTools && isSerial && { disableParallelToolUse: true }),
    // Its native mode would close the open object, and leave only `{}` to answer with.
    ...(call.responseFormat && !call.responseFormat.schema && { structuredOutputMode: "jsonTool" }),
  };
  const ordered = OPENAI_MODEL.test(model.modelId) ? prompt : withSystemFirst(prompt);
  return {
    ...settings,
    prompt: promptIn(spec, withFitIds(ordered, model)),
    ...(hasTools && { tools: tools!.map((tool) => toolFor(model, tool)), toolChoice }),
    responseFormat,
    stopSequences: OPENAI_REASONER.test(model.modelId)
      ? undefined
      : stopSequences?.filter((text) => text.trim()),
    providerOptions: { openai, azure: openai, anthropic },
  };
}
