import { aFunction, expecting, fields } from "../check.js";
import type { RunFailure } from "../classify/kinds.js";
import {
  aPolicyFallback,
  type FallbackModels,
  fallbacksFor,
  listOrFunctionOf,
  isCovered,
} from "../fallback-models.js";
import { PROTECTED } from "../health/address.js";
import { siteAbove, siteOption } from "../log/site-key.js";
import { type Policy, PREPARE, type Preparing } from "../policy.js";
import { ADAPTER, type AdapterHooks } from "../run/adapter.js";
import { runChecks } from "../run/options.js";
import type { Tier } from "../run/tiers.js";
import type { RunOptions } from "../run/types.js";
import { mergeTimeouts, perKind } from "../settings.js";
import type { Loose } from "../shape.js";
import { APIS } from "../wire/apis.js";
import { type Degrade, degraded } from "./fetch/degraded.js";
import { responseOf } from "./fetch/ending.js";
import { failAsFetch } from "./fetch/error-responses.js";
import { aFallback, type Fallback, FallbackTiers } from "./fetch/fallbacks.js";
import { FollowedRun } from "./fetch/follow.js";
import { Outgoing, urlOf } from "./fetch/outgoing.js";
import { guessOf } from "./fetch/request.js";
import { type Leftover, SdkCall } from "./fetch/sdk-retries.js";
import { type Send, senderOf } from "./fetch/send.js";
import { threadLost, ThreadTurn } from "./fetch/threads.js";
import { afterTimeout } from "./fetch/timed-out.js";

export interface ProtectedFetchOptions extends Pick<RunOptions<Response>, (typeof RUN_OPTIONS)[number]> {
  /** AI SDK models, and other models, keys or hosts of the same API, to try in order. Default: the policy's. */
  fallbackModels?: FallbackModels<Fallback>;
  /** The text of last resort, which arrives as the API's own answer. */
  degrade?: Degrade;
  /** The `fetch` that sends each attempt, but for those of an AI SDK model. Default: the global one. */
  fetch?: typeof fetch;
}

const aPolicy = expecting("a policy", (llm) => (llm as Loose | undefined)?.[PREPARE]);

const SEND_ONCE = /* @__PURE__ */ perKind(1);

const RUN_OPTIONS = [
  "name",
  "tags",
  "target",
  "maxAttempts",
  "backoff",
  "timeout",
  "onWait",
  "fallbackOn",
  "hedgeAfterMs",
] as const;

function checkOptions(options: ProtectedFetchOptions): void {
  const ofRun = Object.fromEntries(RUN_OPTIONS.map((name) => [name, runChecks[name]]));
  const own = { fallbackModels: listOrFunctionOf(aFallback), degrade: aFunction, fetch: aFunction };
  fields({ ...ofRun, ...own })(options, "protectedFetch");
}

/**
 * A `fetch` to hand an SDK client. When no attempt succeeds, the first vendor's last response is returned, so that the
 * SDK throws its own error. The retries of openai, Anthropic and Groq may stay on. Turn those of any other SDK off.
 * It also has the type that is expected where it is put, since older SDKs describe a `fetch` in node-fetch's terms.
 */
export function protectedFetch<Expected = unknown>(
  llm: Policy,
  options: ProtectedFetchOptions = {},
): typeof fetch & Expected {
  aPolicy(llm, "the policy given to protectedFetch");
  checkOptions(options);
  const { fetch: ownFetch, fallbackModels, degrade, ...runOptions } = options;
  const { settings, prepare } = (llm as Loose)[PREPARE] as Preparing;
  const madeAt = siteAbove(llm, protectedFetch);
  const timeouts = mergeTimeouts(settings.timeout, options.timeout);
  const warn = settings.warnOnce;
  const fallbackTiers = new FallbackTiers(warn);
  const leftovers: Leftover[] = [];

  async function fallbacksOn(outgoing: Outgoing, send: Send): Promise<Tier[]> {
    const { given, traits } = outgoing;
    const listed = fallbackModels ?? (isCovered(given.init.signal) ? undefined : settings.fallbackModels);
    if (!listed || !outgoing.isPortable) return [];
    const list = fallbacksFor(
      listed,
      traits.address.model ?? "",
      fallbackModels ? aFallback : aPolicyFallback,
      warn,
    );
    return fallbackTiers.of(list, outgoing, send);
  }

  async function answer(outgoing: Outgoing, sdk: SdkCall | undefined, site: object): Promise<Response> {
    const { given, traits, json, api } = outgoing;
    const send = senderOf(outgoing, ownFetch, timeouts);
    const fallbacks = await fallbacksOn(outgoing, send);
    const thread =
      api === APIS.messages && json!.thread ? new ThreadTurn(outgoing, sdk, fallbacks) : undefined;
    if (thread?.isLost) return threadLost();

    const body = outgoing.bodyForItsVendor();
    const primary: Tier = {
      name: "primary",
      call: ({ signal }) => send(body ? { body } : undefined, signal),
      target: runOptions.target,
      address: traits.address,
      maxAttempts: outgoing.isOneShot ? SEND_ONCE : undefined,
    };
    const hooks: AdapterHooks = {
      tiers: [primary, ...(thread?.tiers ?? fallbacks)],
      // Only a `rateLimit` needs the size, which takes a while to work out.
      guess: settings.rateLimit.length ? guessOf(traits, json) : undefined,
      isLookup: traits.isLookup,
      failWith: failAsFetch,
      sdk,
    };
    const parts = prepare(primary.call, {
      ...runOptions,
      ...site,
      ...{ [ADAPTER]: hooks },
      degrade: degrade && api && ((failure: RunFailure) => degraded(degrade, failure, outgoing, warn)),
      hedgeAfterMs: thread?.takesHedge === false ? Infinity : options.hedgeAfterMs,
      signal: given.init.signal,
    });
    const timeout = sdk?.earlier?.timeout;
    const followed = new FollowedRun(timeout ? afterTimeout(parts, timeout) : parts, traits);
    const outcome = await (thread ? thread.outcomeOf(followed) : followed.outcome());
    return outcome ? responseOf(outcome, followed.run, sdk) : threadLost();
  }

  const guarded: typeof fetch = async (input, init) => {
    const url = urlOf(input);
    // SDKs probe their `fetch` with a data: URL.
    if (!url.protocol.startsWith("http")) return (ownFetch ?? fetch)(input, init);
    const site = siteOption(madeAt, siteAbove(llm, guarded));
    const outgoing = await Outgoing.of(input, url, init);
    const { headers, body } = outgoing.given;

    const text = (): string =>
      `${url} ${outgoing.traits.address.key} ${typeof body === "string" ? body : ""}`;
    const isStainless = headers.has("x-stainless-retry-count");
    const sdk = isStainless ? new SdkCall({ headers, text }, leftovers, settings.clock) : undefined;
    if (sdk?.earlier?.thrown) {
      sdk.leave(0, { thrown: sdk.earlier.thrown });
      throw sdk.earlier.thrown.error;
    }
    return answer(outgoing, sdk, site);
  };
  return Object.assign(guarded, { [PROTECTED]: true }) as never;
}
