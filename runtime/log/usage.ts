import { headerOf } from "../classify/evidence.js";
import { isObject, type Loose } from "../shape.js";
import type { Attempt } from "./records.js";

const INPUT = /^(total_)?(input|prompt)_?token(s|Count)$|^tokens$/i;
const OUTPUT = /^(total_)?(output|completion|candidates)_?token(s|Count)$/i;
/** Anthropic and Bedrock leave these out of their input tokens. OpenTelemetry counts them in, as others do. */
const CACHE_READ = /^cache_?read_?input_?tokens$/i;
const CACHED_INPUT = [CACHE_READ, /^cache_?(creation|write)_?input_?tokens$/i];

function tokenCount(usage: Loose, field: RegExp): number | undefined {
  const value = usage[Object.keys(usage).find((key) => field.test(key))!];
  const count = value?.total ?? value;
  return Number.isFinite(count) && count >= 0 ? count : undefined;
}

function inputTokensOf(usage: Loose): number | undefined {
  const stated = tokenCount(usage, INPUT);
  if (stated === undefined || "prompt_tokens" in usage) return stated;
  return CACHED_INPUT.reduce((sum, field) => sum + (tokenCount(usage, field) ?? 0), stated);
}

/** Gemini bills thinking as output, but reports it apart. */
function outputTokensOf(usage: Loose): number | undefined {
  const thoughts = tokenCount(usage, /^(thoughtsTokenCount|total_thought_tokens)$/);
  const stated = tokenCount(usage, OUTPUT);
  return thoughts ? thoughts + (stated ?? 0) : stated;
}

const REQUEST_ID_HEADERS = ["x-request-id", "request-id", "x-amzn-requestid"];
// Only what looks like an id is kept, so that no sentence can reach the log this way.
const REQUEST_ID = /^(?!sk-)[\w-]{1,80}$/;
const MODEL_ID = /^(?!sk-)[\w./:@-]{1,80}$/;

function looksLike(pattern: RegExp, text: unknown): text is string {
  return typeof text === "string" && pattern.test(text);
}

export function isModelId(text: unknown): text is string {
  return looksLike(MODEL_ID, text);
}

/** Kept beside the attempt and not on it, since that is logged. */
const cacheReads = new WeakMap<Attempt, number>();

/** The input that counts towards a rate limit. Anthropic and Bedrock leave out what they have read from their cache. */
export function limitedInputTokens(attempt: Attempt): number | undefined {
  return attempt.inputTokens && Math.max(0, attempt.inputTokens - (cacheReads.get(attempt) ?? 0));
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

function usageIn({
  usage,
  usageMetadata,
  usage_metadata,
  x_groq,
  prompt_eval_count,
  eval_count,
}: Loose): unknown {
  // Ollama's.
  if (eval_count !== undefined) return { inputTokens: prompt_eval_count, outputTokens: eval_count };
  // Cohere's.
  return isObject(usage?.tokens) ? usage.tokens : (usage ?? usageMetadata ?? usage_metadata ?? x_groq?.usage);
}

/** A count that is no count is left out, and not refused, which would fail a call. */
export function noteReportedUsage(attempt: Attempt, usage: Loose | undefined): void {
  for (const field of ["inputTokens", "outputTokens"] as const)
    if (Number.isFinite(usage?.[field]) && usage![field] >= 0) attempt[field] = usage![field];
}

/** Copies the request id, model and token counts from an answer, a chunk or an error, where it has them. */
export function noteUsage(attempt: Attempt, source: unknown): void {
  if (!isObject(source)) return;
  noteRequestId(attempt, source);
  const usage = usageIn(source);
  if (!isObject(usage)) return;
  // The AI SDK's Anthropic provider has not always added the cached tokens, but keeps the raw counts.
  const counts = [usage, source.providerMetadata?.anthropic?.usage].filter(isObject).map(inputTokensOf);
  const read = [usage, source.providerMetadata?.anthropic?.usage, usage.raw, source.response_metadata?.usage]
    .filter(isObject)
    .map((raw) => tokenCount(raw, CACHE_READ))
    .find(Boolean);
  if (read) cacheReads.set(attempt, read);
  // A stream's later chunk may repeat only the fresh tokens.
  const known = [attempt.inputTokens, ...counts].filter((count) => count !== undefined);
  attempt.inputTokens = known.length ? Math.max(...known) : undefined;
  attempt.outputTokens = outputTokensOf(usage) ?? attempt.outputTokens;
  const model =
    source.model ?? source.modelVersion ?? source.response?.modelId ?? source.response_metadata?.model_name;
  if (attempt.inputTokens && isModelId(model)) attempt.model ??= model;
}
