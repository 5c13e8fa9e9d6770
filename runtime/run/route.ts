import type { MaxAttempts } from "../settings.js";
import type { Run } from "./run.js";
import type { AnyCall } from "./types.js";

/** What one tier calls, and whose health that counts for. */
export interface Route {
  name: string;
  call: AnyCall;
  model?: string;
  maxAttempts?: MaxAttempts;
  target: string | object | null | undefined;
}

/** The tiers are the run's `models`, or its call alone if it has none, and then its `fallbacks`. */
export function routeOf({ call, options, hooks }: Run, index: number): Route {
  const { models, fallbacks, target } = options;
  const fallbackIndex = index - (models?.length ?? 1);
  const fallback = fallbacks?.[fallbackIndex];
  if (!fallback) return { name: models?.[index] ?? "primary", call, model: models?.[index], target };
  return {
    name: fallback.name ?? `fallback ${fallbackIndex + 1}`,
    call: fallback.call as AnyCall,
    model: hooks.models?.[index],
    maxAttempts: fallback.maxAttempts,
    target: fallback.target ?? target,
  };
}
