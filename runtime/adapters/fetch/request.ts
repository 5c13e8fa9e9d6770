import { type Address, addressAt, keyIn, storedNameOf } from "../../health/address.js";
import { sdkIn } from "../../health/clients.js";
import type { Guess } from "../../limits/demand.js";
import type { Loose } from "../../shape.js";
import { guessSize } from "../../text-size.js";

/** Counting tokens costs none, and has a rate limit of its own. */
const COUNTS_TOKENS = /[/:](count_?tokens|input_tokens)$/i;
const OUTPUT_LIMITS = ["max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens"];

/** What a request's URL, headers and body say about it. */
export interface RequestTraits {
  address: Address;
  asksForStream: boolean;
  /** Gemini without `alt=sse` streams one JSON array. */
  streamsJson: boolean;
  /** Whether the events before the first content can wait. Those of a background job cannot. */
  isHeldBack: boolean;
  /** It asks no model for anything: a download, a poll or a subscription. Its body is not followed. */
  isLookup: boolean;
}

export function addressOf(url: URL, headers: Headers, modelInBody: unknown): Address {
  const atUrl = addressAt(url);
  const named = atUrl.model ?? modelInBody;
  const model = typeof named === "string" ? named.slice(0, 100) : undefined;
  const key = keyIn(headers) ?? atUrl.key;
  const label = COUNTS_TOKENS.test(url.pathname) ? "count" : undefined;
  return {
    host: url.host,
    // A path that is no API's may be another for each file or job.
    base: atUrl.base === url.pathname ? "" : atUrl.base,
    key,
    model,
    label,
    sdk: sdkIn(headers.get("user-agent")),
    storedName: storedNameOf(url.host, model, key) + (label ? ` ${label}` : ""),
  };
}

/** The field in which a request limits its output, if it does. */
export function outputLimitIn(
  json: Loose | undefined,
): { tokens: number; set(tokens: number): void } | undefined {
  const holder = json?.generationConfig ?? json?.generation_config ?? json;
  const name = OUTPUT_LIMITS.find((field) => typeof holder?.[field] === "number");
  return name ? { tokens: holder[name], set: (tokens) => void (holder[name] = tokens) } : undefined;
}

export function guessOf({ isLookup, address }: RequestTraits, json: Loose = {}): Guess | undefined {
  if (isLookup) return undefined;
  if (address.label) return { inputTokens: 0, maxOutputTokens: 0 };
  const { tools, system, messages, ...rest } = json;
  return guessSize([tools, system, messages, rest], outputLimitIn(json)?.tokens);
}

export function traitsOf(url: URL, method: string, headers: Headers, json: Loose | undefined): RequestTraits {
  const address = addressOf(url, headers, json?.model);
  const isPost = method === "POST";
  const hasStreamPath = isPost && /:stream|[-/]stream$/i.test(url.pathname);
  const asksForStream = json?.stream === true || url.searchParams.get("stream") === "true" || hasStreamPath;
  const isLookup = !isPost && !asksForStream;
  return {
    address,
    asksForStream,
    streamsJson: url.pathname.endsWith(":streamGenerateContent") && url.searchParams.get("alt") !== "sse",
    isHeldBack: isPost && !json?.background,
    isLookup,
  };
}
