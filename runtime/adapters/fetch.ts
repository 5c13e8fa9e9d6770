import { aFunction, expecting, fields } from "../check.js";
import { PROTECTED } from "../health/address.js";
import { siteOption } from "../log/site-key.js";
import { type Policy, PREPARE, type Preparing } from "../policy.js";
import { ADAPTER, type AdapterHooks } from "../run/adapter.js";
import { runChecks } from "../run/options.js";
import type { AnyCall, RunOptions } from "../run/types.js";
import { mergeTimeouts, perKind } from "../settings.js";
import { isObject, type Loose } from "../shape.js";
import { responseOf } from "./fetch/ending.js";
import { failAsFetch } from "./fetch/error-responses.js";
import { FollowedRun } from "./fetch/follow.js";
import { patienceOption } from "./fetch/node-timeouts.js";
import { traitsOf } from "./fetch/request.js";
import { type Leftover, SdkCall } from "./fetch/sdk-retries.js";

export interface ProtectedFetchOptions extends Pick<
  RunOptions<Response>,
  "name" | "tags" | "target" | "maxAttempts" | "backoff" | "timeout" | "onWait"
> {
  /** The `fetch` that sends each attempt. Default: the global one. */
  fetch?: typeof fetch;
}

const aPolicy = expecting("a policy", (llm) => (llm as Loose | undefined)?.[PREPARE]);

const NO_LIMITS = { attemptMs: Infinity, idleMs: Infinity };
const SEND_ONCE = /* @__PURE__ */ perKind(1);

function isOneShot(body: unknown): boolean {
  return isObject(body) && Boolean(body[Symbol.asyncIterator] ?? body.getReader ?? body.pipe);
}

/**
 * A `fetch` to hand an SDK client. When no attempt succeeds, the last response is returned, so that the SDK throws
 * its own error. The retries of openai, Anthropic and Groq may stay on. Turn those of any other SDK off.
 */
export function protectedFetch(llm: Policy, options: ProtectedFetchOptions = {}): typeof fetch {
  const { name, tags, target, maxAttempts, backoff, timeout, onWait } = runChecks;
  aPolicy(llm, "the policy given to protectedFetch");
  const checks = { name, target, maxAttempts, backoff, timeout, fetch: aFunction, tags, onWait };
  fields(checks)(options, "protectedFetch");
  const { fetch: ownFetch, ...runOptions } = { ...options, ...siteOption(llm, protectedFetch) };
  const { settings, prepare } = (llm as Loose)[PREPARE] as Preparing;
  const timeouts = mergeTimeouts(settings.timeout, options.timeout);
  const leftovers: Leftover[] = [];

  const guarded: typeof fetch = async (input, init) => {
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
    const traits = traitsOf(url, init?.method ?? request?.method ?? "GET", headers, body);

    const text = (): string => `${url} ${traits.address.key} ${typeof body === "string" ? body : ""}`;
    const isStainless = headers.has("x-stainless-retry-count");
    const sdk = isStainless ? new SdkCall({ headers, text }, leftovers, settings.clock) : undefined;
    if (sdk?.earlier?.thrown) {
      sdk.leave(0, sdk.earlier.thrown);
      throw sdk.earlier.thrown.error;
    }

    // Google's SDK lifts Node's limits unless it is given a `fetch`. Any other `Request` may hide a dispatcher.
    const isGoogle = headers.has("x-goog-api-client");
    const mayLift = !ownFetch && (!request || isGoogle);
    const patience = mayLift && patienceOption(isGoogle ? NO_LIMITS : timeouts, traits);
    const call: AnyCall = ({ signal }) => send(request?.clone() ?? address, { ...patience, ...sent, signal });
    const maxAttempts = isOneShot(init?.body) ? SEND_ONCE : undefined;
    const hooks: AdapterHooks = {
      tiers: [{ name: "primary", call, target: runOptions.target, address: traits.address, maxAttempts }],
      guess: traits.guess,
      isLookup: traits.isLookup,
      failWith: failAsFetch,
      sdk,
    };
    const signal = init?.signal ?? request?.signal;
    const followed = new FollowedRun(
      prepare(call, { ...runOptions, ...{ [ADAPTER]: hooks }, signal }),
      traits,
    );
    return responseOf(await followed.outcome(), followed.run, sdk);
  };
  return Object.assign(guarded, { [PROTECTED]: true });
}
