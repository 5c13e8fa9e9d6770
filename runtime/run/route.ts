import type { Destination } from "../health/targets.js";
import type { MaxAttempts } from "../settings.js";
import type { Run } from "./run.js";
import type { AnyCall } from "./types.js";

/** What one tier calls, and whose health that counts for. */
export interface Route extends Destination {
  call: AnyCall;
  model?: string;
  maxAttempts?: MaxAttempts;
}

/** The tiers are the run's `models`, or its call alone if it has none, and then its `fallbacks`. */
export function routeOf({ call, options, hooks }: Run, index: number): Route {
  const { models, fallbacks, target } = options;
  const fallbackIndex = index - (models?.length ?? 1);
  const fallback = fallbacks?.[fallbackIndex];
  const model = models?.[index];
  if (!fallback) return { name: model ?? "primary", call, model, target, isInherited: model !== undefined };
  return {
    name: fallback.name ?? `fallback ${fallbackIndex + 1}`,
    call: fallback.call as AnyCall,
    model: hooks.models?.[index],
    maxAttempts: fallback.maxAttempts,
    target: fallback.target ?? target,
    isInherited: !fallback.target,
  };
}
