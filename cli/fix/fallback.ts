import {
  type Fallback,
  PACKAGE,
  parseFallback,
  PROVIDER_KEYS,
  type Protection,
  reachInWords,
} from "../../eslint-plugin/standalone/index.js";
import { UsageError } from "../usage-error.js";

export function fallbackOf(text: string): Fallback {
  const fallback = parseFallback(text);
  if (fallback) return fallback;
  const providers = Object.keys(PROVIDER_KEYS).join(", ");
  throw new UsageError(
    `--fallback takes <provider>:<model>, where the provider is one of ${providers}. It was given "${text}".`,
  );
}

/** Whether the app will now outlive an outage. */
export function outlookOf(plan: Protection, fallback: Fallback | undefined): string | undefined {
  if (fallback) return reachInWords(plan, fallback);
  return plan.lacksFallback
    ? `The app will not outlive an outage until its policy has a fallback. To add one, run:\n  npx ${PACKAGE} fix --fallback <provider>:<model>`
    : undefined;
}
