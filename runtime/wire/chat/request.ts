import type { Loose } from "../../shape.js";
import type { CallSettings, Content, Part, Tool } from "../form.js";
import { choiceOf, formatOf, SHARED_TUNING } from "../openai.js";
import { partsIn, type Reader, textPart, toolOf } from "../reader.js";

const OTHER_HOSTS_TUNING =
  "random_seed top_k min_p repetition_penalty reasoning reasoning_format include_reasoning thinking enable_thinking";
const REQUEST = {
  carried:
    "model stream stream_options messages tools tool_choice parallel_tool_calls response_format stop " +
    "max_tokens max_completion_tokens temperature top_p frequency_penalty presence_penalty",
  dropped: `${SHARED_TUNING} seed prediction reasoning_effort verbosity ${OTHER_HOSTS_TUNING}`,
  usual: { n: 1, logprobs: false, top_logprobs: 0, logit_bias: {}, modalities: ["text"], safe_prompt: false },
};
const MESSAGE = {
  carried: "role content name refusal tool_calls tool_call_id",
  // What SDKs and other vendors add to an answer, and so comes back in the history.
  dropped: "parsed annotations reasoning reasoning_content reasoning_details extra_content cache_control",
  usual: { prefix: false },
};
const CACHE_MARKERS = "prompt_cache_breakpoint cache_control";

function contentOf(reader: Reader, part: Loose): Content[] {
  const { type } = part;
  const path = "messages.content";
  if (!["text", "refusal", "image_url", "file"].includes(type)) return reader.refuse(path, type);
  // OpenAI Agents copies an answer's fields into its text.
  const dropped = `${CACHE_MARKERS} role refusal tool_calls ${MESSAGE.dropped}`;
  const value = reader.fields(part, path, { carried: `type ${type}`, dropped })[type];
  if (type === "image_url") {
    const image = typeof value === "string" ? { url: value } : value;
    const { url } = reader.fields(image, `${path}.image_url`, { carried: "url", dropped: "detail" });
    return reader.file(url, "image/*", `${path}.image_url`);
  }
  if (type !== "file") return textPart(value);
  const { file_data, filename } = reader.fields(value, `${path}.file`, { carried: "file_data filename" });
  return reader.file(file_data, "application/pdf", `${path}.file`, filename);
}

function callOf(reader: Reader, call: Loose): Part[] {
  const path = "messages.tool_calls";
  if (!call.function) return reader.refuse(path, call.type);
  reader.fields(call, path, { carried: "id type function", dropped: "index extra_content" });
  const classes = { carried: "name arguments", dropped: "parsed_arguments" };
  const { name, arguments: args } = reader.fields(call.function, `${path}.function`, classes);
  return [reader.call(call.id, name, args)];
}

function readMessage(reader: Reader, message: Loose): void {
  const {
    role,
    content,
    refusal,
    tool_calls = [],
    tool_call_id,
  } = reader.fields(message, "messages", MESSAGE);
  const parts = [
    ...partsIn(content, (part) => contentOf(reader, part)),
    ...(refusal ? textPart(refusal) : []),
  ];
  if (role !== "tool")
    return reader.add(
      role,
      [...parts, ...tool_calls.flatMap((call: Loose) => callOf(reader, call))],
      "messages",
    );
  const output = reader.output(parts, "messages.content");
  reader.add(role, reader.result({ id: tool_call_id }, output, "messages"), "messages");
}

function toolIn(reader: Reader, tool: Loose): Tool[] {
  if (!tool.function) return reader.refuse("tools", tool.type);
  reader.fields(tool, "tools", { carried: "type function", dropped: CACHE_MARKERS });
  const given = reader.fields(tool.function, "tools.function", {
    carried: "name description parameters strict",
  });
  return [toolOf(given, given.parameters)];
}

export function readChat(body: Loose, reader: Reader): CallSettings {
  const request = reader.fields(body, "", REQUEST);
  const messages: Loose[] = request.messages;
  for (const message of messages) readMessage(reader, message);
  // No other API has names. They matter where they tell people apart.
  if (new Set(messages.flatMap(({ role, name }) => (role === "user" && name) || [])).size > 1)
    reader.refuse("messages", "name");

  const tools = request.tools?.flatMap((tool: Loose) => toolIn(reader, tool));
  const { json_schema, ...format } = request.response_format ?? {};
  return {
    maxOutputTokens: request.max_completion_tokens ?? request.max_tokens,
    temperature: request.temperature,
    topP: request.top_p,
    frequencyPenalty: request.frequency_penalty,
    presencePenalty: request.presence_penalty,
    stopSequences: request.stop && [request.stop].flat(),
    responseFormat: formatOf(reader, { ...json_schema, ...format }, "response_format"),
    isSerial: request.parallel_tool_calls === false,
    ...choiceOf(reader, request.tool_choice, tools),
  };
}
