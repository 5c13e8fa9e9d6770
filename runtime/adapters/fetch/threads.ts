// Anthropic's tool runner leaves its conversation in a thread at the vendor, and sends only what is new. No fallback
// could answer that. But told that the thread is lost, the SDK sends the whole conversation again.
import { leadsToNextTier } from "../../run/decide.js";
import type { Run } from "../../run/run.js";
import type { Outcome } from "../../run/types.js";
import type { TimeoutOptions } from "../../settings.js";
import type { Outgoing } from "./outgoing.js";

/** The id of the answer that the request goes on from, if the SDK could send all that came before. */
export function threadOf({ json, given }: Outgoing): string | undefined {
  const isHelper = given.headers.get("x-stainless-helper")?.includes("message-thread");
  return isHelper ? json?.thread?.previous_message_id : undefined;
}

/** No fallback can start beside a slow request of a thread, so that is ended when one would have. */
export function threadOptions(
  timeouts: TimeoutOptions,
  hedgeAfterMs: number | undefined,
): { timeout: TimeoutOptions } {
  const attemptMs = Math.min(timeouts.attemptMs ?? Infinity, hedgeAfterMs || Infinity);
  return { timeout: attemptMs < Infinity ? { ...timeouts, attemptMs } : timeouts };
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
