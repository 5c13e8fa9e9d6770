import manifest from "../package.json" with { type: "json" };
import { noIneffectivePolicy } from "./rules/no-ineffective-policy.js";
import { noRepeatedSideEffect } from "./rules/no-repeated-side-effect.js";
import { noRetryOnPermanentError } from "./rules/no-retry-on-permanent-error.js";
import { noStackedRetries } from "./rules/no-stacked-retries.js";
import { noUnboundedRetry } from "./rules/no-unbounded-retry.js";
import { noUnprotectedCall } from "./rules/no-unprotected-call.js";
import { requireBackoff } from "./rules/require-backoff.js";
import { requireJitter } from "./rules/require-jitter.js";
import type { Plugin } from "./plugin.js";
import { PACKAGE } from "./settings.js";

const errors = {
  "no-unprotected-call": noUnprotectedCall,
  "no-retry-on-permanent-error": noRetryOnPermanentError,
  "require-jitter": requireJitter,
};
const warnings = {
  "require-backoff": requireBackoff,
  "no-unbounded-retry": noUnboundedRetry,
  "no-stacked-retries": noStackedRetries,
  "no-repeated-side-effect": noRepeatedSideEffect,
  "no-ineffective-policy": noIneffectivePolicy,
};

const plugin = {
  meta: { name: PACKAGE, version: manifest.version, namespace: PACKAGE },
  rules: { ...errors, ...warnings },
  configs: {},
} as unknown as Plugin;

for (const [name, lesser] of [
  ["recommended", "warn"],
  ["strict", "error"],
] as const) {
  const severities = Object.keys(plugin.rules).map((rule) => [
    `${PACKAGE}/${rule}`,
    rule in errors ? "error" : lesser,
  ]);
  plugin.configs[name] = {
    name: `${PACKAGE}/${name}`,
    plugins: { [PACKAGE]: plugin },
    rules: Object.fromEntries(severities),
  };
}

export default plugin;
