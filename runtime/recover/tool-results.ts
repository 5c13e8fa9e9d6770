import { isObject, type Loose } from "../shape.js";
import { roleOf } from "./messages.js";

/** Gives a text back as it is, or shorter. */
type Shorten = (text: string) => string;

/** A copy with one field changed, of the same class. The original, if the field is as it was. */
function changed(holder: Loose, name: string, value: unknown): Loose {
  if (value === holder[name]) return holder;
  return Object.assign(Object.create(Object.getPrototypeOf(holder)), holder, { [name]: value });
}

function mapped(list: readonly Loose[], change: (item: Loose) => Loose): readonly Loose[] {
  const items = list.map((item) => (isObject(item) ? change(item) : item));
  return items.some((item, index) => item !== list[index]) ? items : list;
}

/** Data that is cut is no longer JSON, so it becomes a text. `undefined` if it may stay as it is. */
function shortenedData(data: unknown, shorten: Shorten): string | undefined {
  const text = typeof data === "string" ? data : (JSON.stringify(data) ?? "");
  const shorter = shorten(text);
  return shorter === text ? undefined : shorter;
}

/** A text, or a list of blocks. Images stay whole. */
function shortenContent(content: unknown, shorten: Shorten): unknown {
  if (!Array.isArray(content)) return typeof content === "string" ? shorten(content) : content;
  return mapped(content, (block) => {
    if (typeof block.text === "string") return changed(block, "text", shorten(block.text));
    // Anthropic's search results and documents.
    if (block.content) return changed(block, "content", shortenContent(block.content, shorten));
    if (block.source?.type === "text")
      return changed(
        block,
        "source",
        changed(block.source, "data", shortenContent(block.source.data, shorten)),
      );
    const text = "json" in block ? shortenedData(block.json, shorten) : undefined;
    return text ? { text } : block;
  });
}

/** The AI SDK's. */
function shortenOutput(output: Loose, shorten: Shorten): Loose {
  if (!output.type?.endsWith("json")) return changed(output, "value", shortenContent(output.value, shorten));
  const value = shortenedData(output.value, shorten);
  return value ? { ...output, type: output.type.replace("json", "text"), value } : output;
}

function shortenPart(part: Loose, shorten: Shorten): Loose {
  const { type, toolResult, functionResponse } = part;
  if (type === "tool_result") return changed(part, "content", shortenContent(part.content, shorten));
  if (type === "tool-result" && isObject(part.output))
    return changed(part, "output", shortenOutput(part.output, shorten));
  if (toolResult)
    return changed(
      part,
      "toolResult",
      changed(toolResult, "content", shortenContent(toolResult.content, shorten)),
    );
  const output = functionResponse && shortenedData(functionResponse.response, shorten);
  return output ? { ...part, functionResponse: { ...functionResponse, response: { output } } } : part;
}

function shortenMessage(message: Loose, shorten: Shorten): Loose {
  // OpenAI's Responses API.
  if (/_call_output$/.test(message.type))
    return changed(message, "output", shortenContent(message.output, shorten));
  const field = message.parts ? "parts" : "content";
  const content = message[field];
  const hasResultParts = Array.isArray(content) && content.some((part) => part?.type === "tool-result");
  if (/^(tool|function)$/.test(roleOf(message)) && field === "content" && !hasResultParts)
    return changed(message, field, shortenContent(content, shorten));
  return Array.isArray(content)
    ? changed(
        message,
        field,
        mapped(content, (part) => shortenPart(part, shorten)),
      )
    : message;
}

/** Passes the text of each tool result through `shorten`, oldest first. What is unchanged stays the same object. */
export function shortenToolResults(messages: readonly Loose[], shorten: Shorten): readonly Loose[] {
  return mapped(messages, (message) => shortenMessage(message, shorten));
}
