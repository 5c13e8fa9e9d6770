// What a run's options say about a failure.
import {
  ADAPTABLE,
  type FailureKind,
  isTransient,
  PERMANENT,
  type RunFailure,
  SDK_ATTEMPTS,
} from "../classify/kinds.js";
import type { MaxAttempts } from "../settings.js";
import type { Loose } from "../shape.js";
import type { AdaptHandler, AnyOptions } from "./types.js";

/** The handler that lets a request be changed and sent again although `kind` does not pass by itself. */
export function remedyFor({ adapt }: AnyOptions, kind: FailureKind): AdaptHandler<unknown> | undefined {
  if (kind === "aborted") return undefined;
  return adapt?.[kind] ?? (ADAPTABLE.includes(kind) ? adapt?.any : undefined);
}

/**
 * Whether the SDK has mended the cause of a refusal, and would have sent the request again had its retries been on.
 * Anthropic's drops its cached token after a 401, and AWS's corrects its clock.
 */
function wasMendedBySdk({ error, httpStatus }: RunFailure, { target }: AnyOptions): boolean {
  const hasTokenCache = (client: unknown): boolean =>
    Boolean((client as Loose | undefined)?._authState?.tokenCache);
  return (
    (httpStatus === 401 && [target].flat().some(hasTokenCache)) ||
    (error as Loose | undefined)?.$metadata?.clockSkewCorrected === true
  );
}

export interface AttemptLimit {
  attempts: number;
  /** `overall` is one number for many kinds, and so caps all of a tier's attempts together. */
  source: "default" | "kind" | "overall";
}

/** How many attempts a tier gets when it meets `failure`. `limits` go from specific to general. */
export function attemptLimit(
  failure: RunFailure,
  options: AnyOptions,
  limits: (MaxAttempts | undefined)[],
): AttemptLimit {
  const { kind, retryable } = failure;
  // The provider, or the policy's `classify`, said not to retry.
  if (kind === "aborted" || (isTransient(kind) && !retryable)) return { attempts: 1, source: "default" };
  const canChange = remedyFor(options, kind) ?? (kind === "format" && options.validate);
  const byDefault = retryable || canChange ? SDK_ATTEMPTS : 1;
  for (const limit of limits) {
    if (typeof limit === "number" && byDefault > 1) return { attempts: limit, source: "overall" };
    if (typeof limit !== "object") continue;
    const { [kind]: named, unlessPermanent } = limit;
    if (named) return { attempts: named, source: "kind" };
    if (unlessPermanent && !PERMANENT.includes(kind)) return { attempts: unlessPermanent, source: "overall" };
  }
  return {
    attempts: byDefault === 1 && wasMendedBySdk(failure, options) ? SDK_ATTEMPTS : byDefault,
    source: "default",
  };
}

export function leadsToNextTier({ fallbackOn }: AnyOptions, kind: FailureKind): boolean {
  return fallbackOn ? fallbackOn.includes(kind) : kind !== "content_policy";
}
