import { headerOf } from "../classify/evidence.js";
import { isObject, type Loose } from "../shape.js";
import type { Attempt } from "./records.js";

function tokenCount(usage: Loose, field: RegExp): number | undefined {
  const value = usage[Object.keys(usage).find((key) => field.test(key))!];
  const count = value?.total ?? value;
  return typeof count === "number" ? count : undefined;
}

// Only what looks like an id is kept, so that no sentence can reach the log this way.
const REQUEST_ID = /^(?!sk-)[\w-]{1,80}$/;
const MODEL_ID = /^(?!sk-)[\w./:-]{1,80}$/;

function looksLike(pattern: RegExp, text: unknown): text is string {
  return typeof text === "string" && pattern.test(text);
}

/** Copies the request id, model and token counts from an answer, a chunk or an error, where it has them. */
export function noteUsage(attempt: Attempt, source: unknown): void {
  if (!isObject(source)) return;
  const headers = source.headers ?? source.responseHeaders;
  const id =
    source._request_id ??
    source.$metadata?.requestId ??
    (headers && (headerOf(headers, "x-request-id") ?? headerOf(headers, "request-id")));
  if (looksLike(REQUEST_ID, id)) attempt.requestId = id;

  const usage = source.usage ?? source.usageMetadata ?? source.usage_metadata;
  if (!isObject(usage)) return;
  attempt.inputTokens = tokenCount(usage, /^(input|prompt)_?token(s|Count)$/i) ?? attempt.inputTokens;
  attempt.outputTokens =
    tokenCount(usage, /^(output|completion|candidates)_?token(s|Count)$/i) ?? attempt.outputTokens;
  if (attempt.inputTokens && looksLike(MODEL_ID, source.model)) attempt.model ??= source.model;
}
