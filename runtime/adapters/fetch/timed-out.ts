import { leadsToNextTier } from "../../run/decide.js";
import type { RunParts } from "../../run/run.js";
import type { Leftover } from "./sdk-retries.js";

/**
 * The run for an SDK's retry after its own timeout. It has few such retries, and any tier may be the one that
 * hangs, so all start together.
 */
export function afterTimeout(parts: RunParts, { hungAt }: NonNullable<Leftover["timeout"]>): RunParts {
  const { tiers, targets, settings, options } = parts;
  if (tiers.length < 2 || !leadsToNextTier(options, "timeout")) return parts;
  const now = settings.clock.now();
  // Only now is it known that the abort was not the caller's wish.
  if (hungAt !== undefined) targets.get(tiers[0]!.identity, now).breaker.hung(parts, hungAt, now);
  return { ...parts, options: { ...options, hedgeAfterMs: 0 } };
}
