import { isObject, type Loose } from "../shape.js";

/** The parts that can be empty. A part of any other type, such as a tool call or an image, is content. */
const TEXT_PARTS =
  /^((output_)?text|message|model_output|reasoning|thinking|thought(_signature)?|(text|thinking|signature)_delta)$/;
/** Fields that say something about a part, and are there whether or not it holds anything. */
const BOOKKEEPING =
  /^(role|type|id|index|status|phase|thought|(thoughtS|s)ignature|encrypted_content|provider_?metadata)$/i;

/** Whether a message, a part or a list of parts holds anything. What is not recognised counts as content. */
export function holdsContent(part: unknown): boolean {
  if (Array.isArray(part)) return part.some(holdsContent);
  if (!isObject(part)) return Boolean(part);
  if (part.type === "user_input") return false;
  if (typeof part.type === "string" && !TEXT_PARTS.test(part.type)) return true;
  return Object.entries(part).some(([name, value]) => !BOOKKEEPING.test(name) && holdsContent(value));
}

/** Its `additional_kwargs` mix content with ids and token counts. */
function contentOfLangChain(message: Loose): unknown {
  const { content, tool_calls, invalid_tool_calls, tool_call_chunks, additional_kwargs } = message;
  const { audio, function_call, tool_outputs, reasoning, reasoning_content } = additional_kwargs ?? {};
  const calls = [tool_calls, invalid_tool_calls, tool_call_chunks, function_call];
  return [content, calls, audio, tool_outputs, reasoning, reasoning_content];
}

/** Where a provider's answer, or a chunk in its shape, keeps what the model said. `undefined` for any other shape. */
export function contentOf(answer: Loose): unknown {
  const { choices, candidates } = answer;
  if (Array.isArray(choices)) return choices.map((choice) => [choice?.message, choice?.delta, choice?.text]);
  if (Array.isArray(candidates)) return candidates.map((candidate) => candidate?.content);
  if (answer.response_metadata) return contentOfLangChain(answer);
  // Ollama.
  if (typeof answer.done === "boolean")
    return [answer.message, answer.response, answer.thinking, answer.image];
  return answer.content ?? answer.message ?? answer.steps ?? answer.output;
}
