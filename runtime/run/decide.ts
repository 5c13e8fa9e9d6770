import { addJitter, delayAfter } from "../backoff.js";
import {
  ADAPTABLE,
  type FailureKind,
  isTransient,
  PERMANENT,
  TRANSIENT_ATTEMPTS,
} from "../classify/kinds.js";
import type { Attempt, StopReason } from "../log/records.js";
import type { MaxAttempts, Settings } from "../settings.js";
import type { AdaptHandler, AnyOptions, RunFailure } from "./types.js";

const ADAPTED_ATTEMPTS = 3;

/** The handler that lets a request be changed and sent again although `kind` does not pass by itself. */
export function remedyFor({ adapt }: AnyOptions, kind: FailureKind): AdaptHandler<unknown> | undefined {
  if (kind === "aborted") return undefined;
  return adapt?.[kind] ?? (ADAPTABLE.includes(kind) ? adapt?.any : undefined);
}

/** How many attempts a tier may have made when it meets `failure`. `limits` go from specific to general. */
export function attemptLimit(
  { kind, retryable }: RunFailure,
  options: AnyOptions,
  limits: (MaxAttempts | undefined)[],
): number {
  // The provider, or the policy's `classify`, said not to retry.
  if (kind === "aborted" || (isTransient(kind) && !retryable)) return 1;
  const canChange = remedyFor(options, kind) ?? (kind === "format" && options.validate);
  const byDefault = TRANSIENT_ATTEMPTS[kind] ?? (retryable || canChange ? ADAPTED_ATTEMPTS : 1);
  for (const limit of limits) {
    const given =
      typeof limit === "object"
        ? (limit[kind] ?? (!PERMANENT.includes(kind) && limit.unlessPermanent))
        : byDefault > 1 && limit;
    if (given) return given;
  }
  return byDefault;
}

/** The wait before the next attempt, or why there should be none. */
export function nextWait(
  { kind, retryAfterMs }: RunFailure,
  attempt: number,
  previousMs: number,
  { backoff, random, maxRetryAfterMs }: Settings,
): Pick<Attempt, "delayMs" | "delaySource"> | StopReason {
  // Bad output does not improve with time.
  if (ADAPTABLE.includes(kind)) return { delayMs: 0 };
  if (!retryAfterMs)
    return { delayMs: delayAfter(attempt, backoff, random, previousMs), delaySource: "backoff" };
  if (retryAfterMs > maxRetryAfterMs) return "hint_too_long";
  return { delayMs: Math.ceil(addJitter(retryAfterMs, random)), delaySource: "retry_after" };
}

export function leadsToNextTier({ fallbackOn }: AnyOptions, kind: FailureKind): boolean {
  return fallbackOn ? fallbackOn.includes(kind) : kind !== "content_policy";
}

export function tierCount({ models, fallbacks }: AnyOptions): number {
  return (models?.length ?? 1) + (fallbacks?.length ?? 0);
}
