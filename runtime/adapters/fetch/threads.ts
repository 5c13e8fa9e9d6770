// Anthropic's tool runner leaves its conversation in a thread at the vendor, and sends only what is new. No fallback
// could answer that. But told that the thread is lost, the SDK sends the whole conversation again.
import { leadsToNextTier } from "../../run/decide.js";
import type { Run } from "../../run/run.js";
import type { Outcome } from "../../run/types.js";
import type { TimeoutOptions } from "../../settings.js";
import type { Outgoing } from "./outgoing.js";
import type { SdkCall } from "./sdk-retries.js";

/** The id of the answer that the request goes on from, if the SDK could send all that came before. */
export function threadOf({ json, given }: Outgoing): string | undefined {
  const isHelper = given.headers.get("x-stainless-helper")?.includes("message-thread");
  return isHelper ? json?.thread?.previous_message_id : undefined;
}

/**
 * How long a thread's stream may wait for its first content. Once the SDK has the stream, it is too late to answer
 * that the thread is lost. But the SDK's timeout runs until then, so the wait ends a little before that.
 */
export function threadHoldMs(sdk: SdkCall | undefined): number {
  return 0.9 * (sdk?.leastTimeoutMs ?? Infinity);
}

/** No fallback can start beside a slow request of a thread, so that is ended when one would have. */
export function threadOptions(
  timeouts: TimeoutOptions,
  holdMs: number,
  hedgeAfterMs = Infinity,
): { timeout: TimeoutOptions } {
  const isEnded = hedgeAfterMs > 0 && hedgeAfterMs < Math.min(holdMs, timeouts.attemptMs ?? Infinity);
  return { timeout: isEnded ? { ...timeouts, attemptMs: hedgeAfterMs } : timeouts };
}

export function isWorthReplaying({ status }: Outcome<unknown>, { options, lastFailure }: Run): boolean {
  if (status !== "failed") return false;
  return !lastFailure || lastFailure.retryable || leadsToNextTier(options, lastFailure.kind);
}

export function threadLost(): Response {
  const message = "llm-recourse: a fallback needs the whole conversation";
  const error = { type: "not_found_error", message, details: { error_code: "thread_not_found" } };
  return Response.json({ type: "error", error }, { status: 404 });
}
