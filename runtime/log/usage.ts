import { headerOf } from "../classify/evidence.js";
import { isObject, type Loose } from "../shape.js";
import type { Attempt } from "./records.js";

const INPUT = /^(total_)?(input|prompt)_?token(s|Count)$|^tokens$/i;
const OUTPUT = /^(total_)?(output|completion|candidates)_?token(s|Count)$/i;
/** Anthropic and Bedrock leave these out of their input tokens. OpenTelemetry counts them in, as others do. */
const CACHED_INPUT = [/^cache_?read_?input_?tokens$/i, /^cache_?(creation|write)_?input_?tokens$/i];

function tokenCount(usage: Loose, field: RegExp): number | undefined {
  const value = usage[Object.keys(usage).find((key) => field.test(key))!];
  const count = value?.total ?? value;
  return typeof count === "number" ? count : undefined;
}

function inputTokensOf(usage: Loose): number | undefined {
  const stated = tokenCount(usage, INPUT);
  if (stated === undefined || "prompt_tokens" in usage) return stated;
  return CACHED_INPUT.reduce((sum, field) => sum + (tokenCount(usage, field) ?? 0), stated);
}

const REQUEST_ID_HEADERS = ["x-request-id", "request-id", "x-amzn-requestid"];
// Only what looks like an id is kept, so that no sentence can reach the log this way.
const REQUEST_ID = /^(?!sk-)[\w-]{1,80}$/;
const MODEL_ID = /^(?!sk-)[\w./:-]{1,80}$/;

function looksLike(pattern: RegExp, text: unknown): text is string {
  return typeof text === "string" && pattern.test(text);
}

/** Copies the provider's id for the request from an answer, a response or an error, where it has one. */
export function noteRequestId(attempt: Attempt, source: Loose): void {
  const headers =
    source.headers ?? source.responseHeaders ?? source.sdkHttpResponse?.headers ?? source.response?.headers;
  const id =
    source._request_id ??
    source.$metadata?.requestId ??
    (headers ? REQUEST_ID_HEADERS.map((name) => headerOf(headers, name)).find(Boolean) : source.request_id);
  if (looksLike(REQUEST_ID, id)) attempt.requestId = id;
}

/** Copies the request id, model and token counts from an answer, a chunk or an error, where it has them. */
export function noteUsage(attempt: Attempt, source: unknown): void {
  if (!isObject(source)) return;
  noteRequestId(attempt, source);
  const usage = source.usage ?? source.usageMetadata ?? source.usage_metadata;
  if (!isObject(usage)) return;
  // The AI SDK's Anthropic provider has not always added the cached tokens, but keeps the raw counts.
  const counts = [usage, source.providerMetadata?.anthropic?.usage].filter(isObject).map(inputTokensOf);
  // A stream's later chunk may repeat only the fresh tokens.
  const known = [attempt.inputTokens, ...counts].filter((count) => count !== undefined);
  attempt.inputTokens = known.length ? Math.max(...known) : undefined;
  attempt.outputTokens = tokenCount(usage, OUTPUT) ?? attempt.outputTokens;
  if (attempt.inputTokens && looksLike(MODEL_ID, source.model)) attempt.model ??= source.model;
}
