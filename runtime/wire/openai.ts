// What Chat Completions and Responses have in common.
import type { Loose } from "../shape.js";
import type { CallSettings, JsonFormat, Tool } from "./form.js";
import type { Reader } from "./reader.js";

/** They take no stop sequences, and have another name for `max_tokens`. */
export const OPENAI_REASONER = /^(gpt-[5-9]|o\d)/;

export const SHARED_TUNING =
  "metadata user safety_identifier store service_tier prompt_cache_key prompt_cache_options prompt_cache_retention";

export function formatOf(reader: Reader, format: Loose | undefined, path: string): JsonFormat | undefined {
  const carried = "type schema name description strict";
  const { type = "text", ...described } = reader.fields(format, path, { carried });
  if (type === "json_schema" || type === "json_object") return { ...described, type: "json" };
  if (type !== "text") reader.refuse(path, type);
  return undefined;
}

/** Chat Completions has one more level of nesting than Responses, under the name of the type. */
const unnested = (value: Loose): Loose => value[value.type] ?? value;

export function choiceOf(
  reader: Reader,
  choice: Loose | string | undefined,
  tools: Tool[] | undefined,
): Pick<CallSettings, "tools" | "toolChoice"> {
  if (choice === undefined) return { tools };
  if (choice === "auto" || choice === "none" || choice === "required")
    return { tools, toolChoice: { type: choice } };
  // Mistral's word for it.
  if (choice === "any") return { tools, toolChoice: { type: "required" } };
  const { type = choice } = choice as Loose;
  const { name, mode, tools: allowed } = unnested(choice as Loose);
  if (type === "function") return { tools, toolChoice: { type: "tool", toolName: name } };
  if (type !== "allowed_tools") return { tools: reader.refuse("tool_choice", type) };
  const names = (allowed as Loose[]).map((tool) => unnested(tool).name);
  return { tools: tools?.filter((tool) => names.includes(tool.name)), toolChoice: { type: mode } };
}
