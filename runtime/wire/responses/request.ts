import type { Loose } from "../../shape.js";
import type { CallSettings, Content, Tool } from "../form.js";
import { choiceOf, formatOf, SHARED_TUNING } from "../openai.js";
import { partsIn, type Reader, textPart, toolOf } from "../reader.js";

const REQUEST = {
  carried:
    "model stream instructions input tools tool_choice parallel_tool_calls text include " +
    "max_output_tokens temperature top_p",
  dropped: `${SHARED_TUNING} stream_options reasoning truncation context_management max_tool_calls image storage_routing`,
  usual: { background: false, top_logprobs: 0 },
};
const DIRECT = { async: false, caller: { type: "direct" }, allowed_callers: ["direct"] };
const ITEMS: Record<string, { carried: string; dropped: string }> = {
  message: { carried: "type role content", dropped: "id status phase" },
  function_call: { carried: "type call_id name arguments", dropped: "id status parsed_arguments" },
  function_call_output: { carried: "type call_id output", dropped: "id status name" },
};
const PARTS: Record<string, string> = {
  input_text: "text",
  output_text: "text",
  refusal: "refusal",
  input_image: "image_url",
  input_file: "file_data file_url filename",
};

function contentOf(reader: Reader, part: Loose, path: string): Content[] {
  const { type } = part;
  if (!Object.hasOwn(PARTS, type)) return reader.refuse(path, type);
  const dropped = "detail annotations logprobs parsed prompt_cache_breakpoint";
  const given = reader.fields(part, path, { carried: `type ${PARTS[type]}`, dropped });
  if (type === "input_image") return reader.file(given.image_url, "image/*", path);
  if (type !== "input_file") return textPart(given.text ?? given.refusal);
  // This API reads many sorts of document, and only the name tells what is at an address.
  const name = given.filename ?? given.file_url?.split(/[?#]/)[0] ?? "";
  const mediaType = /\.(?!pdf$)[a-z]{2,4}$/i.test(name) ? "document/other" : "application/pdf";
  return reader.file(given.file_data ?? given.file_url, mediaType, path, given.filename);
}

function readItem(reader: Reader, item: Loose): void {
  const type = item.type ?? (item.role ? "message" : "item_reference");
  if (type === "reasoning") return;
  if (!Object.hasOwn(ITEMS, type)) return void reader.refuse("input", type);
  const given = reader.fields(item, "input", { ...ITEMS[type], usual: DIRECT });
  const read = (field: string): Content[] =>
    partsIn(given[field], (part) => contentOf(reader, part, `input.${field}`));
  if (type === "message") return reader.add(given.role, read("content"), "input");
  if (type === "function_call")
    return reader.add("assistant", [reader.call(given.call_id, given.name, given.arguments)], "input");
  const output = reader.output(read("output"), "input.output");
  reader.add("tool", reader.result({ id: given.call_id }, output, "input"), "input");
}

function toolIn(reader: Reader, tool: Loose): Tool[] {
  if (tool.type !== "function") return reader.refuse("tools", tool.type);
  const carried = "type name description parameters strict";
  const given = reader.fields(tool, "tools", {
    carried,
    dropped: "defer_loading output_schema",
    usual: DIRECT,
  });
  return [toolOf(given, given.parameters)];
}

export function readResponses(body: Loose, reader: Reader): CallSettings {
  const request = reader.fields(body, "", REQUEST);
  const { input = [] } = request;
  reader.add("system", textPart(request.instructions), "instructions");
  for (const item of typeof input === "string" ? [{ role: "user", content: input }] : input)
    readItem(reader, item);
  if (request.include?.includes("message.output_text.logprobs")) reader.refuse("include", "logprobs");

  const tools = request.tools?.flatMap((tool: Loose) => toolIn(reader, tool));
  const { format } = reader.fields(request.text, "text", { carried: "format", dropped: "verbosity" });
  return {
    maxOutputTokens: request.max_output_tokens,
    temperature: request.temperature,
    topP: request.top_p,
    responseFormat: formatOf(reader, format, "text.format"),
    isSerial: request.parallel_tool_calls === false,
    ...choiceOf(reader, request.tool_choice, tools),
  };
}
