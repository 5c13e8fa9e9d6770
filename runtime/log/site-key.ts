import type { Site } from "./records.js";

/**
 * An adapter's runs start deep inside an SDK, where the stack no longer shows the application. So it asks
 * the policy, under this key, for the line that made it, and gives that back under the same key with each run.
 */
export const SITE: unique symbol = Symbol.for("llm-recourse.site");

export function siteOption(llm: object, entry: CallableFunction): { [SITE]: Site | undefined } {
  const find = (llm as { [SITE]?: (entry: CallableFunction) => Site | undefined })[SITE];
  return { [SITE]: find?.(entry) };
}
