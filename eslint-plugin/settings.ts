import { aName, type Check, expecting, fields, listOf } from "../runtime/check.js";

export const PACKAGE = "llm-recourse";

/** `settings["llm-recourse"]` in an ESLint config. */
export interface PluginSettings {
  /** The team's own protecting functions, such as "withRetry" or "queue.run". */
  wrappers: readonly string[];
  /** The team's own LLM entry points. */
  calls: readonly string[];
  /** A shared policy for fixes to import. A relative `from` starts at the folder that ESLint runs in. */
  policy?: { name: string; from: string };
  followImports: boolean;
}

export const SETTING_CHECKS: Record<keyof PluginSettings, Check> = {
  wrappers: listOf(aName),
  calls: listOf(aName),
  policy: fields({ name: aName, from: aName }, "name", "from"),
  followImports: expecting("true or false", (value) => typeof value === "boolean"),
};
const check = fields(SETTING_CHECKS);

export function readSettings(all: Record<string, unknown>): PluginSettings {
  const given = (all[PACKAGE] ?? {}) as Partial<PluginSettings>;
  check(given, `settings["${PACKAGE}"]`);
  const { wrappers = [], calls = [], policy, followImports = true } = given;
  return { wrappers, calls, policy, followImports };
}
