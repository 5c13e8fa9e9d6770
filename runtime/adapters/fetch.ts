import { aFunction, fields, withMethods } from "../check.js";
import { guessSize } from "../limits/demand.js";
import { siteOption } from "../log/site-key.js";
import { isModelId } from "../log/usage.js";
import type { Policy } from "../policy.js";
import { ADAPTER, type AdapterHooks } from "../run/adapter.js";
import { runChecks } from "../run/options.js";
import type { RunOptions } from "../run/types.js";
import { perKind } from "../settings.js";
import { isObject, type Loose, parseJson } from "../shape.js";
import { targetName } from "../health/target-name.js";
import { followResponse, type RequestTraits } from "./fetch/follow.js";
import { asFetchFailure } from "./fetch/simulated.js";

export interface ProtectedFetchOptions extends Pick<
  RunOptions<Response>,
  "name" | "tags" | "target" | "maxAttempts" | "backoff" | "timeout" | "onWait"
> {
  /** The `fetch` that sends each attempt. Default: the global one. */
  fetch?: typeof fetch;
}

const MODEL_IN_PATH = /\/(?:models?|deployments)\/([^/:]+)/;

/** Counting tokens costs none, and has a rate limit of its own. */
const COUNTS_TOKENS = /[/:](count_?tokens|input_tokens)$/i;

const SEND_ONCE = /* @__PURE__ */ perKind(1);

function isOneShot(body: unknown): boolean {
  return isObject(body) && Boolean(body[Symbol.asyncIterator] ?? body.getReader ?? body.pipe);
}

function traitsOf(url: URL, method: string, json: Loose | undefined): RequestTraits {
  const isPost = method.toUpperCase() === "POST";
  const hasStreamPath = isPost && /:stream|[-/]stream$/i.test(url.pathname);
  const asksForStream = json?.stream === true || url.searchParams.get("stream") === "true" || hasStreamPath;
  return {
    asksForStream,
    streamsJson: url.pathname.endsWith(":streamGenerateContent") && url.searchParams.get("alt") !== "sse",
    isHeldBack: isPost && !json?.background,
    isLookup: !isPost && !asksForStream,
    countsTokens: COUNTS_TOKENS.test(url.pathname),
  };
}

function hooksFor(traits: RequestTraits, model: unknown, json: Loose | undefined): AdapterHooks {
  if (traits.isLookup) return { isLookup: true, disguise: asFetchFailure };
  const maxOutputTokens =
    json?.max_tokens ??
    json?.max_completion_tokens ??
    json?.max_output_tokens ??
    json?.generationConfig?.maxOutputTokens;
  return {
    requestModel: isModelId(model) ? model : undefined,
    guess: traits.countsTokens ? { inputTokens: 0, maxOutputTokens: 0 } : guessSize(json, maxOutputTokens),
    disguise: asFetchFailure,
    carryOut: (parts) => followResponse(parts, traits),
  };
}

/**
 * A `fetch` to hand an SDK client, together with `maxRetries: 0`. When no attempt succeeds, the last
 * response is returned, so that the SDK throws its own error.
 */
export function protectedFetch(llm: Policy, options: ProtectedFetchOptions = {}): typeof fetch {
  const { name, tags, target, maxAttempts, backoff, timeout, onWait } = runChecks;
  withMethods("run")(llm, "the policy given to protectedFetch");
  const checks = { name, target, maxAttempts, backoff, timeout, fetch: aFunction, tags, onWait };
  fields(checks)(options, "protectedFetch");
  const { fetch: ownFetch, ...runOptions } = { ...options, ...siteOption(llm, protectedFetch) };

  return async (input, init) => {
    const send = ownFetch ?? fetch;
    const request = isObject(input) && "clone" in input ? input : undefined;
    const url = new URL(request?.url ?? String(input), globalThis.location?.href);
    // SDKs probe their `fetch` with a data: URL.
    if (!url.protocol.startsWith("http")) return send(input, init);

    // `fetch` reads its arguments once, so what the caller does to them later must not reach a retry.
    const headers = new Headers(init?.headers ?? request?.headers);
    const sent = { ...init };
    if (sent.headers) sent.headers = Symbol.iterator in sent.headers ? headers : { ...sent.headers };
    const address = input instanceof URL ? url : input;
    const isJson = headers.get("content-type")?.includes("json");
    const body = init?.body ?? (isJson && (await request?.clone().text()));
    const json = typeof body === "string" ? (parseJson(body) as Loose | undefined) : undefined;
    const modelInBody = body instanceof FormData ? body.get("model") : json?.model;
    const model = MODEL_IN_PATH.exec(url.pathname)?.[1] ?? modelInBody;
    const traits = traitsOf(url, init?.method ?? request?.method ?? "GET", json);
    const ownTarget = targetName(url.host, model, headers, url.searchParams.get("key"));
    return llm.run(({ signal }) => send(request?.clone() ?? address, { ...sent, signal }), {
      ...runOptions,
      ...{ [ADAPTER]: hooksFor(traits, model, json) },
      target: runOptions.target ?? (traits.countsTokens ? `${ownTarget} count` : ownTarget),
      signal: init?.signal ?? request?.signal,
      maxAttempts: isOneShot(init?.body) ? SEND_ONCE : runOptions.maxAttempts,
    });
  };
}
