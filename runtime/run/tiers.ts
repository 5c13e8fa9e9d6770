import type { RunFailure } from "../classify/kinds.js";
import { type Destination, identify, type Identity } from "../health/identity.js";
import type { MaxAttempts, Settings } from "../settings.js";
import { hooksOf } from "./adapter.js";
import type { AnyCall, AnyOptions, Awaitable } from "./types.js";

/** One way for a run to get its answer. */
export interface Tier extends Destination {
  call: AnyCall;
  maxAttempts?: MaxAttempts;
  /** The field of the request that cannot be carried over to it, if there is one. */
  uncarried?(lastFailure: RunFailure | undefined): Awaitable<string | undefined>;
  /** Whether it has changed its request so that the failure will not recur. That costs it no attempt. */
  mend?(failure: RunFailure): boolean;
}

export interface KnownTier extends Tier {
  identity: Identity;
}

function tiersIn(call: AnyCall, { models, fallbacks = [], target }: AnyOptions): Tier[] {
  return [
    ...(models ?? [undefined]).map((model) => ({ name: model ?? "primary", call, model, target })),
    ...fallbacks.map((fallback, index) => ({
      name: fallback.name ?? `fallback ${index + 1}`,
      call: fallback.call as AnyCall,
      maxAttempts: fallback.maxAttempts,
      target: fallback.target ?? target,
      isInherited: !fallback.target,
    })),
  ];
}

/** The tiers are the run's `models`, or its call alone if it has none, and then its `fallbacks`. */
export function tiersOf(call: AnyCall, options: AnyOptions, { rateLimit }: Settings): KnownTier[] {
  const { models = [] } = options;
  return (hooksOf(options).tiers ?? tiersIn(call, options)).map((tier, index) => ({
    ...tier,
    identity: identify(tier, { models, isFirst: index === 0, rateLimit }),
  }));
}
