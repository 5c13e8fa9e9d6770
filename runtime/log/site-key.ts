import type { HostLog } from "../host/host.js";
import type { Site, Sites } from "./records.js";

/**
 * An adapter's runs start deep inside an SDK, where the stack may no longer show the application. So it asks
 * the policy, under this key, for the line that made it, and gives that back under the same key with each run.
 */
export const SITE: unique symbol = Symbol.for("llm-recourse.site");

/** The application's line that has called `entry`, if there is a log and the stack shows one. */
export function siteAbove(llm: object, entry: CallableFunction): Site | undefined {
  return (llm as { [SITE]?: (entry: CallableFunction) => Site | undefined })[SITE]?.(entry);
}

export function siteOption(madeAt: Site | undefined, calledAt?: Site): { [SITE]: Sites } {
  return { [SITE]: calledAt ? { site: calledAt, client: madeAt } : { site: madeAt } };
}

/** Where a run begins that has `options`, and that the caller of `entry` has started. */
export function sitesOf(log: HostLog, entry: CallableFunction, options: object): Sites {
  const ofAdapter = (options as { [SITE]?: Sites })[SITE];
  if (!ofAdapter) return { site: log.callSite(entry) };
  const caller = log.observer?.caller();
  return caller ? { site: caller, client: ofAdapter.client ?? ofAdapter.site } : ofAdapter;
}
