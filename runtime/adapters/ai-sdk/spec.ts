// Each major of the AI SDK has its own version of the interface to providers, and converts an older provider's
// model before it calls it. It never sees a fallback, so that is done here, with the same result.
//   v2 (ai 5) to v3 (ai 6): the finish reason and the token counts became objects.
//   v3 (ai 6) to v4 (ai 7): a file's data became an object with a `type`.
import { isObject, type Loose } from "../../shape.js";
import type { Model } from "./types.js";

export const LATEST_SPEC = 4;
const CONVERTIBLE = [2, 3, LATEST_SPEC];

/** 0 for a model that does not say. */
export function specOf({ specificationVersion }: Model & Loose): number {
  return Number(String(specificationVersion).slice(1)) || 0;
}

export function canStandIn(fallback: Model, wrapped: Model): boolean {
  const specs = [specOf(fallback), specOf(wrapped)];
  return specs[0] === specs[1] || specs.every((spec) => CONVERTIBLE.includes(spec));
}

function fileDataIn(spec: number, data: unknown): unknown {
  const isTagged = isObject(data) && typeof data.type === "string";
  if (spec < 4) return isTagged ? (data.data ?? data.url ?? data) : data;
  if (isTagged) return data;
  return data instanceof URL ? { type: "url", url: data } : { type: "data", data };
}

function base64Of(data: string | Uint8Array): string {
  return typeof data === "string"
    ? data
    : btoa(Array.from(data, (byte) => String.fromCharCode(byte)).join(""));
}

/** A file in a tool's result. */
function resultFileIn(spec: number, part: Loose): Loose {
  const { type, data, url, mediaType, ...rest } = part;
  if (spec === 3 && type === "media")
    return { ...part, type: mediaType.startsWith("image/") ? "image-data" : "file-data" };
  if (spec < 4) {
    if (type !== "file" || data.type === "text") return part;
    if (data.type === "data") return { ...rest, type: "file-data", data: base64Of(data.data), mediaType };
    return data.type === "url"
      ? { ...rest, type: "file-url", url: String(data.url) }
      : { ...rest, type: "file-id", fileId: data.reference };
  }
  if (!/^(media|(file|image)-(data|url))$/.test(type)) return part;
  const assumedType = type === "image-url" ? "image" : "application/octet-stream";
  return {
    ...rest,
    type: "file",
    data: fileDataIn(spec, data ?? new URL(url)),
    mediaType: mediaType ?? assumedType,
  };
}

function promptPartIn(spec: number, part: Loose): Loose {
  if (part.type === "file") return { ...part, data: fileDataIn(spec, part.data) };
  if (part.type !== "tool-result" || part.output?.type !== "content") return part;
  const value = part.output.value.map((item: Loose) => resultFileIn(spec, item));
  return { ...part, output: { ...part.output, value } };
}

export function promptIn(spec: number, prompt: Loose[]): Loose[] {
  return prompt.map((message) =>
    Array.isArray(message.content)
      ? { ...message, content: message.content.map((part: Loose) => promptPartIn(spec, part)) }
      : message,
  );
}

/** The finish reason and the token counts of a result or of a stream's finish part. */
export function endingIn(spec: number, { finishReason, usage = {} }: Loose): Loose {
  const [hasObjects, wantsObjects] = [isObject(finishReason), spec > 2];
  if (hasObjects === wantsObjects) return { finishReason, usage };
  if (wantsObjects) {
    const { inputTokens, outputTokens, totalTokens, cachedInputTokens, reasoningTokens } = usage;
    return {
      finishReason: { unified: finishReason === "unknown" ? "other" : finishReason, raw: undefined },
      usage: {
        inputTokens: { total: inputTokens, cacheRead: cachedInputTokens },
        outputTokens: { total: outputTokens, reasoning: reasoningTokens },
        raw: totalTokens === undefined ? undefined : { totalTokens },
      },
    };
  }
  const { inputTokens: input, outputTokens: output } = usage;
  return {
    finishReason: finishReason.unified,
    usage: {
      inputTokens: input?.total,
      outputTokens: output?.total,
      totalTokens: input?.total === undefined ? undefined : input.total + (output?.total ?? 0),
      cachedInputTokens: input?.cacheRead,
      reasoningTokens: output?.reasoning,
    },
  };
}

/** An older AI SDK throws on a part that it does not know. These hold no part of the answer. */
export function isKnownIn(spec: number, { type }: Loose): boolean {
  return !(spec < 4 && ["custom", "ping", "reasoning-file"].includes(type));
}

/** A part of a result's content, or of a stream. */
export function answerPartIn(spec: number, part: Loose): Loose {
  if (part.type === "file") return { ...part, data: fileDataIn(spec, part.data) };
  return part.type === "finish" ? { ...part, ...endingIn(spec, part) } : part;
}

export function resultIn(spec: number, result: Loose): Loose {
  const content = (result.content as Loose[])
    .filter((part) => isKnownIn(spec, part))
    .map((part) => answerPartIn(spec, part));
  return { ...result, content, ...endingIn(spec, result) };
}
