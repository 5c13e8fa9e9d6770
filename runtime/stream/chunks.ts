import { finishReasonOf } from "../classify/answer.js";
import { isObject, type Loose, own } from "../shape.js";

/** What one chunk of a stream means. */
export interface Reading {
  /** It carries part of the answer. Once such a chunk is delivered, there is no going back. */
  hasContent: boolean;
  /** It comes from a provider whose streams end with a finish marker. */
  promisesEnd?: boolean;
  isEnd?: boolean;
  finishReason?: unknown;
  error?: unknown;
}

// Event types of Anthropic, OpenAI's Responses API, Cohere and the AI SDK.
const FIRST_EVENT = /^(message[_-]start|response\.created|stream-start)$/;
const OPENING_EVENT =
  /^(ping|keepalive|raw|start(-step)?|response-metadata|(content([_-]block)?|text|reasoning)[_-](start|stop)|response\.(in_progress|queued|\w+\.added))$/;
const LAST_EVENT = /^(message(_stop|_delta|-end)|response\.(completed|incomplete)|finish)$/;

function isFilled(part: Loose | undefined): boolean {
  return Object.entries(part ?? {}).some(([key, value]) => key !== "role" && (value?.length ?? value));
}

/** Anything that is not recognised counts as content, so that it can never be delivered twice. */
export function readChunk(chunk: unknown): Reading {
  if (!isObject(chunk)) return { hasContent: chunk !== "" };
  // Mistral wraps its chunks.
  const event: Loose = own(chunk, "data")?.choices ? chunk.data : chunk;
  const { type, choices, candidates, message, delta, response } = event;
  const finishReason = finishReasonOf(
    isObject(response) ? response : isObject(delta) ? delta : (event.messageStop ?? event),
  );
  const known = (hasContent: unknown, isEnd: unknown = finishReason): Reading => ({
    hasContent: Boolean(hasContent),
    promisesEnd: true,
    isEnd: Boolean(isEnd),
    finishReason,
    error: event.error ?? (finishReason === "error" ? event : undefined),
  });

  if (type === "error" || type === "response.failed")
    return { hasContent: false, error: event.error ?? response?.error ?? event };
  if (Array.isArray(choices)) {
    return known(
      choices.some((choice) => choice.text || isFilled(choice.delta)),
      choices.some((choice) => choice.finish_reason ?? choice.finishReason),
    );
  }
  if (candidates ?? event.promptFeedback) return known(candidates?.[0]?.content?.parts?.some(isFilled));
  if (typeof event.done === "boolean" && event.model) return known(response || isFilled(message), event.done);
  if (event.messageStart ?? event.messageStop ?? FIRST_EVENT.test(type)) return known(false);
  if (LAST_EVENT.test(type)) return { hasContent: false, isEnd: true, finishReason };
  // A LangChain chunk is empty until its `content` or its tool calls begin.
  const isEmptyMessage = event.content?.length === 0 && event.tool_call_chunks?.length === 0;
  return {
    hasContent: !(OPENING_EVENT.test(type) || event.contentBlockStart || isEmptyMessage),
    finishReason,
  };
}
