import { aFunction, expecting, fields } from "../check.js";
import type { RunFailure } from "../classify/kinds.js";
import {
  aLanguageModel,
  type FallbackModels,
  fallbacksFor,
  fallbacksOf,
  isCovered,
} from "../fallback-models.js";
import { PROTECTED } from "../health/address.js";
import { SITE, siteOption } from "../log/site-key.js";
import { type Policy, PREPARE, type Preparing } from "../policy.js";
import { ADAPTER, type AdapterHooks } from "../run/adapter.js";
import { runChecks } from "../run/options.js";
import type { Tier } from "../run/tiers.js";
import type { RunOptions } from "../run/types.js";
import { mergeTimeouts, perKind } from "../settings.js";
import type { Loose } from "../shape.js";
import { type Degrade, degraded } from "./fetch/degraded.js";
import { responseOf } from "./fetch/ending.js";
import { isStateless } from "./fetch/endpoint.js";
import { failAsFetch } from "./fetch/error-responses.js";
import { aFallback, type Fallback, fallbackTiers } from "./fetch/fallbacks.js";
import { FollowedRun } from "./fetch/follow.js";
import { patienceOption } from "./fetch/node-timeouts.js";
import { Outgoing, urlOf } from "./fetch/outgoing.js";
import { guessOf } from "./fetch/request.js";
import type { Send } from "./fetch/same-api.js";
import { type Leftover, SdkCall } from "./fetch/sdk-retries.js";

export interface ProtectedFetchOptions extends Pick<
  RunOptions<Response>,
  | "name"
  | "tags"
  | "target"
  | "maxAttempts"
  | "backoff"
  | "timeout"
  | "onWait"
  | "fallbackOn"
  | "hedgeAfterMs"
> {
  /** AI SDK models, and other models, keys or hosts of the same API, to try in order. Default: the policy's. */
  fallbackModels?: FallbackModels<Fallback>;
  /** The text of last resort, which arrives as the API's own answer. */
  degrade?: Degrade;
  /** The `fetch` that sends each attempt, but for those of an AI SDK model. Default: the global one. */
  fetch?: typeof fetch;
}

const aPolicy = expecting("a policy", (llm) => (llm as Loose | undefined)?.[PREPARE]);

const NO_LIMITS = { attemptMs: Infinity, idleMs: Infinity };
const SEND_ONCE = /* @__PURE__ */ perKind(1);

function checkOptions(options: ProtectedFetchOptions): void {
  const { name, tags, target, maxAttempts, backoff, timeout, onWait, fallbackOn, hedgeAfterMs, degrade } =
    runChecks;
  const own = { fetch: aFunction, fallbackModels: fallbacksOf(aFallback) };
  const checks = {
    name,
    target,
    maxAttempts,
    backoff,
    timeout,
    tags,
    onWait,
    fallbackOn,
    hedgeAfterMs,
    degrade,
  };
  fields({ ...checks, ...own })(options, "protectedFetch");
}

/**
 * A `fetch` to hand an SDK client. When no attempt succeeds, the first vendor's last response is returned, so that the
 * SDK throws its own error. The retries of openai, Anthropic and Groq may stay on. Turn those of any other SDK off.
 */
export function protectedFetch(llm: Policy, options: ProtectedFetchOptions = {}): typeof fetch {
  aPolicy(llm, "the policy given to protectedFetch");
  checkOptions(options);
  const { fetch: ownFetch, fallbackModels, degrade, ...runOptions } = options;
  const { settings, prepare } = (llm as Loose)[PREPARE] as Preparing;
  const ownSite = siteOption(llm, protectedFetch);
  const timeouts = mergeTimeouts(settings.timeout, options.timeout);
  const leftovers: Leftover[] = [];

  async function tiersOf(outgoing: Outgoing): Promise<Tier[]> {
    const { given, traits, request } = outgoing;
    // Google's SDK lifts Node's limits unless it is given a `fetch`. Any other `Request` may hide a dispatcher.
    const isGoogle = given.headers.has("x-goog-api-client");
    const mayLift = !ownFetch && (!request || isGoogle);
    const patience = mayLift && patienceOption(isGoogle ? NO_LIMITS : timeouts, traits);
    const sendWith = ownFetch ?? fetch;
    const send: Send = (changes, signal) => {
      const [input, init] = outgoing.with(changes);
      return sendWith(input, { ...patience, ...init, signal });
    };
    const body = outgoing.bodyForItsVendor();
    const primary: Tier = {
      name: "primary",
      call: ({ signal }) => send(body ? { body } : undefined, signal),
      target: runOptions.target,
      address: traits.address,
      maxAttempts: outgoing.isOneShot ? SEND_ONCE : undefined,
    };
    const listed = fallbackModels ?? (isCovered(given.init.signal) ? undefined : settings.fallbackModels);
    if (!listed || !isStateless(given)) return [primary];
    const list = fallbacksFor(
      listed,
      traits.address.model ?? "",
      fallbackModels ? aFallback : aLanguageModel,
    );
    return [primary, ...(await fallbackTiers(list, outgoing, { send, warn: settings.warnOnce }))];
  }

  const guarded: typeof fetch = async (input, init) => {
    // SDKs probe their `fetch` with a data: URL.
    if (!urlOf(input).protocol.startsWith("http")) return (ownFetch ?? fetch)(input, init);
    const calling = siteOption(llm, guarded);
    const outgoing = await Outgoing.of(input, init);
    const { given, traits, json, api } = outgoing;
    const { url, headers, body } = given;

    const text = (): string => `${url} ${traits.address.key} ${typeof body === "string" ? body : ""}`;
    const isStainless = headers.has("x-stainless-retry-count");
    const sdk = isStainless ? new SdkCall({ headers, text }, leftovers, settings.clock) : undefined;
    if (sdk?.earlier?.thrown) {
      sdk.leave(0, { thrown: sdk.earlier.thrown });
      throw sdk.earlier.thrown.error;
    }

    const tiers = await tiersOf(outgoing);
    const hooks: AdapterHooks = {
      tiers,
      // Only a `rateLimit` needs the size, which takes a while to work out.
      guess: settings.rateLimit.length ? guessOf(traits, json) : undefined,
      isLookup: traits.isLookup,
      failWith: failAsFetch,
      sdk,
    };
    const parts = prepare(tiers[0]!.call, {
      ...runOptions,
      ...{ [ADAPTER]: hooks, ...(calling[SITE] ? calling : ownSite) },
      degrade: degrade && api && ((failure) => degraded(degrade, failure as RunFailure<Response>, outgoing)),
      signal: given.init.signal,
    });
    const followed = new FollowedRun(parts, traits);
    return responseOf(await followed.outcome(), followed.run, sdk);
  };
  return Object.assign(guarded, { [PROTECTED]: true });
}
