import { traitsOf } from "../../runtime/adapters/fetch/request.js";
import type { Address } from "../../runtime/health/address.js";
import { isObject, parseJson } from "../../runtime/shape.js";
import { AMBIGUOUS_URLS, INFERENCE_URLS } from "../../runtime/wire/urls.js";
import { type Prompt, promptOf } from "./prompt.js";

/** Bedrock's and Gemini's other APIs, at any host. */
const SDK_URLS =
  /\/model\/[^/]+\/(invoke|converse)[\w-]*$|\/v1\w*\/interactions$|\/models\/[^/]+:\w*[pP]redict$/;
/** Ollama's paths, which applications give to their own routes too. */
const LIKE_A_ROUTE = /\/api\/(chat|generate|embed|embeddings|completions)\/?$/;

/** A request that asks a model for something. */
export interface LlmRequest {
  url: URL;
  address: Address;
  prompt: Prompt;
  isFromSdk: boolean;
  isStream: boolean;
  /** Its SDK says so. */
  isRetry: boolean;
}

const withoutQuery = ({ origin, pathname }: URL): string => origin + pathname;

export function isModelsUrl(url: URL): boolean {
  return [...INFERENCE_URLS, SDK_URLS].some((pattern) => pattern.test(withoutQuery(url)));
}

/** Any other request is passed on unread. */
export function mayAskModel(method: string, url: URL): boolean {
  const isPost = method.toUpperCase() === "POST" && url.protocol.startsWith("http");
  return (
    isPost && (isModelsUrl(url) || AMBIGUOUS_URLS.test(url.pathname) || url.pathname.endsWith("/responses"))
  );
}

/** For a request that `mayAskModel`. */
export function llmRequestOf(url: URL, headers: Headers, body: string | FormData): LlmRequest | undefined {
  const parsed = typeof body === "string" ? parseJson(body) : { model: body.get("model") };
  const json = isObject(parsed) ? parsed : {};
  const { address, asksForStream: isStream } = traitsOf(url, "POST", headers, json);
  const isFromSdk =
    Boolean(address.sdk) ||
    headers.has("x-stainless-lang") ||
    /\bai(-sdk)?\//.test(headers.get("user-agent") ?? "");
  const isRetry = Number(headers.get("x-stainless-retry-count")) > 0;
  const isAsking = isModelsUrl(url) || (address.model && (isFromSdk || !LIKE_A_ROUTE.test(url.pathname)));
  return isAsking ? { url, address, prompt: promptOf(url, json), isFromSdk, isStream, isRetry } : undefined;
}
