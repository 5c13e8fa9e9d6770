import { contentOf, holdsContent } from "../classify/content.js";
import { finishReasonOf } from "../classify/finish-reasons.js";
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

// Event types of Anthropic, OpenAI's Responses API, Mistral, Cohere and the AI SDK.
const ERROR_EVENT = /^(error|response\.failed|conversation\.response\.error)$/;
const FIRST_EVENT = /^(message[_-]start|response\.created|stream-start)$/;
const FRAMING_EVENT =
  /^(ping|keepalive|raw|custom|start(-step)?|response-metadata|(content([_-]block)?|text|reasoning)[_-](start|stop|end)|response\.(in_progress|queued|\w+\.added))$/;
const TEXT_EVENT = /^((text|reasoning)-|content_block_)delta$|^response\.(output_(text|item)|content_part)\./;
const LAST_EVENT = /^(message(_stop|_delta|-end)|response\.(completed|incomplete)|finish(-step)?)$/;

/**
 * Older providers of the AI SDK end a stream that was cut with a finish part that gives no reason. If it has
 * token counts, the server may instead be one that never gives any.
 */
function blankFinishOf({ finishReason, rawFinishReason, usage }: Loose): string | undefined {
  const { unified = finishReason, raw = rawFinishReason } = finishReason ?? {};
  if (!isObject(usage) || raw || (unified !== "unknown" && unified !== "other")) return undefined;
  const { outputTokens } = usage;
  const count = isObject(outputTokens) ? outputTokens.total : outputTokens;
  return count === undefined ? "interrupted" : "incomplete";
}

function readErrorEvent(event: Loose): Reading | undefined {
  const { error = event.response?.error, code, errorText, sequence_number } = event;
  // The AI SDK reports an event that it does not know, and reads on.
  if (error?.name === "AI_TypeValidationError") return { hasContent: false };
  // The application's own data may have this type too.
  const isProviders = [error, code, errorText, sequence_number].some((field) => field !== undefined);
  return isProviders || event.type !== "error" ? { hasContent: false, error: error ?? event } : undefined;
}

/** An event that says in its `type` what it is. */
function readTypedEvent(event: Loose): Reading | undefined {
  const { type, delta, response } = event;
  if (ERROR_EVENT.test(type)) return readErrorEvent(event);
  if (type === "abort") return { hasContent: false, isEnd: true, finishReason: "cancelled" };
  if (FIRST_EVENT.test(type)) return { hasContent: holdsContent(event.message?.content), promisesEnd: true };
  if (FRAMING_EVENT.test(type)) return { hasContent: false };
  if (TEXT_EVENT.test(type))
    return { hasContent: holdsContent([delta, event.text, event.textDelta, event.part, event.item]) };
  if (!LAST_EVENT.test(type)) return undefined;
  const finishReason = blankFinishOf(event) ?? finishReasonOf(response ?? delta ?? event);
  return { hasContent: holdsContent(response?.output), isEnd: true, finishReason };
}

/** An event of Gemini's Interactions API. */
function readInteractionEvent(event: Loose): Reading | undefined {
  const { event_type: type, interaction } = event;
  if (type === "error") return { hasContent: false, error: event.error ?? event };
  if (/^(step|content)\./.test(type))
    return { hasContent: holdsContent([event.delta, event.step, event.content]) };
  if (!/^interaction\./.test(type)) return undefined;

  const { status, steps, errors } = interaction ?? event;
  if (status === "failed") return { hasContent: false, error: errors?.[0] ?? event };
  const isEnd =
    type.includes("complete") || /^(completed|incomplete|requires_|cancelled|budget_)/.test(status);
  return {
    hasContent: holdsContent(steps),
    promisesEnd: true,
    isEnd,
    finishReason: isEnd ? status : undefined,
  };
}

/** An event of Cohere's first API, on the wire or from its SDK. */
function readOlderCohereEvent(event: Loose): Reading | undefined {
  const type = event.event_type ?? event.eventType;
  if (type === "stream-start") return { hasContent: false, promisesEnd: true };
  if (type !== "stream-end") return undefined;
  return { hasContent: holdsContent(event.response?.text), isEnd: true, finishReason: finishReasonOf(event) };
}

function readBedrockEvent({ messageStart, messageStop, ...event }: Loose): Reading | undefined {
  if (messageStart) return { hasContent: false, promisesEnd: true };
  if (messageStop) return { hasContent: false, isEnd: true, finishReason: messageStop.stopReason };
  if (event.contentBlockDelta) return { hasContent: holdsContent(event.contentBlockDelta.delta) };
  const isFraming = event.contentBlockStart ?? event.contentBlockStop ?? event.metadata?.metrics;
  return isFraming ? { hasContent: false } : undefined;
}

/** An application's own data, such as a quiz that is streamed as an object, may have `choices` too. */
function isChatChunk({ choices, object, usage, prompt_filter_results }: Loose): boolean {
  if (!Array.isArray(choices) || !choices.every(isObject)) return false;
  const hasItsFields = (choice: Loose): boolean => "delta" in choice || "finish_reason" in choice;
  return choices.some(hasItsFields) || isObject(usage ?? prompt_filter_results) || /completion/.test(object);
}

function isGeminiChunk({ candidates, promptFeedback, usageMetadata }: Loose): boolean {
  const { content, finishReason } = candidates?.[0] ?? {};
  return Boolean(promptFeedback ?? content?.parts ?? content?.role ?? finishReason ?? usageMetadata);
}

/** A chunk in the shape of a whole answer: Chat Completions, Gemini's `generateContent` and Ollama. */
function readPartialAnswer(event: Loose): Reading | undefined {
  const { choices, done } = event;
  const isOllama = typeof done === "boolean" && event.model && (event.created_at ?? event.message?.role);
  if (!isChatChunk(event) && !isGeminiChunk(event) && !isOllama) return undefined;
  const finishReason = finishReasonOf(event);
  // A chunk does not say how many choices were asked for, so a cut after the first has ended goes unseen.
  const isEnd = Array.isArray(choices)
    ? choices.some((choice) => choice.finish_reason ?? choice.finishReason)
    : Boolean(isOllama ? done : finishReason);
  return {
    hasContent: holdsContent(contentOf(event)),
    promisesEnd: true,
    isEnd,
    finishReason,
    error: event.error ?? event.x_groq?.error,
  };
}

/** Anything that is not recognised counts as content, so that it can never be delivered twice. */
export function readChunk(chunk: unknown): Reading {
  if (!isObject(chunk)) return { hasContent: chunk !== "" };
  if (ArrayBuffer.isView(chunk)) return { hasContent: true };
  // Mistral wraps its chunks.
  const event: Loose = own(chunk, "data")?.choices ? chunk.data : chunk;
  const known =
    readPartialAnswer(event) ??
    readTypedEvent(event) ??
    readInteractionEvent(event) ??
    readOlderCohereEvent(event) ??
    readBedrockEvent(event);
  if (known) return known;
  // These promise no end, so a cut goes unseen in LangChain's streams, transcriptions, images and
  // Assistants runs. A failed Assistants run is not noticed either.
  const isLangChain = event.tool_call_chunks && event.response_metadata;
  return { hasContent: !isLangChain || holdsContent(contentOf(event)), finishReason: finishReasonOf(event) };
}

/**
 * Gives a test, to be put to each chunk in turn, for the token counts that end a chat's stream. With those it is whole
 * even if the server gives no finish reason. A few servers count along with every chunk, which marks no end.
 */
export function finalCountTest(): (chunk: unknown) => boolean {
  let wasCounted: boolean | undefined;
  return (chunk) => {
    if (!isObject(chunk) || !Array.isArray(chunk.choices)) return false;
    const isCounted = Boolean((chunk.usage ?? chunk.x_groq?.usage)?.completion_tokens);
    const isFinal = isCounted && (wasCounted === false || !chunk.choices.length);
    if (isCounted || holdsContent(contentOf(chunk))) wasCounted = isCounted || wasCounted === true;
    return isFinal;
  };
}

/** The part of a chunk that has the token counts and the model, if any has. */
export function usageHolderOf(chunk: unknown): unknown {
  if (!isObject(chunk)) return undefined;
  const holders = [
    chunk.message,
    chunk.response,
    chunk.interaction,
    chunk.metadata,
    chunk.delta,
    own(chunk, "data"),
  ];
  return holders.find((holder) => holder?.usage) ?? chunk;
}
