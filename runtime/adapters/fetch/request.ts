import { type Address, addressAt, keyIn, storedNameOf } from "../../health/address.js";
import { sdkIn } from "../../health/clients.js";
import type { Guess } from "../../limits/demand.js";
import { isObject, type Loose, parseJson } from "../../shape.js";
import { guessSize } from "../../text-size.js";

/** Counting tokens costs none, and has a rate limit of its own. */
const COUNTS_TOKENS = /[/:](count_?tokens|input_tokens)$/i;

/** What a request's URL, headers and body say about it. */
export interface RequestTraits {
  address: Address;
  guess: Guess | undefined;
  asksForStream: boolean;
  /** Gemini without `alt=sse` streams one JSON array. */
  streamsJson: boolean;
  /** Whether the events before the first content can wait. Those of a background job cannot. */
  isHeldBack: boolean;
  /** It asks no model for anything: a download, a poll or a subscription. Its body is not followed. */
  isLookup: boolean;
}

function addressOf(url: URL, headers: Headers, modelInBody: unknown): Address {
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

function guessOf(json: Loose | undefined): Guess {
  const { tools, system, messages, ...rest } = isObject(json) ? json : ({ json } as Loose);
  const maxOutputTokens =
    rest.max_tokens ??
    rest.max_completion_tokens ??
    rest.max_output_tokens ??
    rest.generationConfig?.maxOutputTokens;
  return guessSize([tools, system, messages, rest], maxOutputTokens);
}

export function traitsOf(url: URL, method: string, headers: Headers, body: unknown): RequestTraits {
  const json = typeof body === "string" ? (parseJson(body) as Loose | undefined) : undefined;
  const address = addressOf(url, headers, body instanceof FormData ? body.get("model") : json?.model);
  const isPost = method.toUpperCase() === "POST";
  const hasStreamPath = isPost && /:stream|[-/]stream$/i.test(url.pathname);
  const asksForStream = json?.stream === true || url.searchParams.get("stream") === "true" || hasStreamPath;
  const isLookup = !isPost && !asksForStream;
  const guess = address.label ? { inputTokens: 0, maxOutputTokens: 0 } : guessOf(json);
  return {
    address,
    guess: isLookup ? undefined : guess,
    asksForStream,
    streamsJson: url.pathname.endsWith(":streamGenerateContent") && url.searchParams.get("alt") !== "sse",
    isHeldBack: isPost && !json?.background,
    isLookup,
  };
}
