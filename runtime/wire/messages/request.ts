import type { Loose } from "../../shape.js";
import type { CallSettings, Content, Part, Tool, ToolChoice } from "../form.js";
import { partsIn, type Reader, textPart, toolOf } from "../reader.js";

const REQUEST = {
  carried:
    "model stream system messages tools tool_choice output_config output_format stop_sequences " +
    "max_tokens temperature top_p top_k",
  dropped:
    "metadata thinking cache_control context_management diagnostics service_tier speed fallbacks " +
    "fallback_credit_token billing_policy server_timeout_minutes user_profile_id workspace_id",
  usual: { inference_geo: "global", thread: { type: "create" }, resumption: { type: "disabled" } },
};
const BLOCKS: Loose = {
  text: { carried: "type text", dropped: "cache_control citations parsed parsed_output" },
  image: { carried: "type source", dropped: "cache_control transformations" },
  document: {
    carried: "type source title context",
    dropped: "cache_control",
    usual: { citations: { enabled: false } },
  },
  tool_use: {
    carried: "type id name input",
    dropped: "cache_control",
    usual: { caller: { type: "direct" } },
  },
  tool_result: {
    carried: "type tool_use_id content is_error",
    dropped: "cache_control",
    usual: { status: "completed" },
  },
};
const TOOL = {
  carried: "type name description input_schema strict",
  dropped: "cache_control defer_loading eager_input_streaming input_examples",
  usual: { allowed_callers: ["direct"] },
};

function sourceOf(reader: Reader, { type: block, source, title }: Loose, path: string): Content[] {
  const carried = "type data media_type url content";
  const { type, data, media_type, url, content } = reader.fields(source, `${path}.source`, { carried });
  if (type === "text" || type === "content")
    return [...textPart(title), ...partsIn(data ?? content, (part) => contentOf(reader, part, path))];
  const mediaType = media_type ?? (block === "image" ? "image/*" : "application/pdf");
  return reader.file(data ?? url, mediaType, `${path}.source`, title);
}

function contentOf(reader: Reader, block: Loose, path: string): Content[] {
  if (!["text", "image", "document"].includes(block.type)) return reader.refuse(path, block.type);
  const given = reader.fields(block, path, BLOCKS[block.type]);
  if (block.type === "text") return textPart(given.text);
  return [...(given.context ? textPart(given.context) : []), ...sourceOf(reader, given, path)];
}

function partsOf(reader: Reader, block: Loose): Part[] {
  const { type } = block;
  const path = "messages.content";
  if (type === "thinking" || type === "redacted_thinking" || type === "fallback") return [];
  if (type !== "tool_use" && type !== "tool_result") return contentOf(reader, block, path);
  const { id, name, input, tool_use_id, content, is_error } = reader.fields(block, path, BLOCKS[type]);
  if (type === "tool_use") return [reader.call(id, name, input)];
  const parts = partsIn(content, (part) => contentOf(reader, part, `${path}.content`));
  return reader.result({ id: tool_use_id }, reader.output(parts, path, is_error), path);
}

function toolIn(reader: Reader, tool: Loose): Tool[] {
  if ((tool.type ?? "custom") !== "custom") return reader.refuse("tools", tool.type);
  const given = reader.fields(tool, "tools", TOOL);
  return [toolOf(given, given.input_schema)];
}

function choiceOf(reader: Reader, { type, name }: Loose): ToolChoice | undefined {
  if (type === "tool") return { type, toolName: name };
  if (type === "any") return { type: "required" };
  if (type === "auto" || type === "none") return { type };
  if (type) reader.refuse("tool_choice", type);
  return undefined;
}

export function readMessages(body: Loose, reader: Reader): CallSettings {
  const request = reader.fields(body, "", REQUEST);
  const system = partsIn(request.system, (block) => contentOf(reader, block, "system"));
  reader.add("system", system, "system");
  for (const message of request.messages) {
    const classes = { carried: "role content", dropped: "output_config", usual: { clear_at: "never" } };
    const { role, content } = reader.fields(message, "messages", classes);
    const parts = partsIn(content, (block) => partsOf(reader, block));
    reader.addTurn(role, parts, "messages");
  }

  const choice = reader.fields(request.tool_choice, "tool_choice", {
    carried: "type name disable_parallel_tool_use",
  });
  const { format = request.output_format } = reader.fields(request.output_config, "output_config", {
    carried: "format",
    dropped: "effort task_budget",
  });
  const { schema } = reader.fields(format, "output_config.format", {
    carried: "schema",
    usual: { type: "json_schema" },
  });
  return {
    maxOutputTokens: request.max_tokens,
    temperature: request.temperature,
    topP: request.top_p,
    topK: request.top_k,
    stopSequences: request.stop_sequences,
    tools: request.tools?.flatMap((tool: Loose) => toolIn(reader, tool)),
    toolChoice: choiceOf(reader, choice),
    responseFormat: schema && { type: "json", schema, strict: true },
    isSerial: choice.disable_parallel_tool_use,
  };
}
