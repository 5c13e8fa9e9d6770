import type { TimeoutOptions } from "../../settings.js";
import { patienceOption } from "./node-timeouts.js";
import type { Changes, Outgoing } from "./outgoing.js";

export type Send = (changes: Changes | undefined, signal: AbortSignal) => Promise<Response>;

const NO_LIMITS = { attemptMs: Infinity, idleMs: Infinity };

/** Sends a request's attempts, to its own vendor or to a fallback of the same API. */
export function senderOf(
  outgoing: Outgoing,
  ownFetch: typeof fetch | undefined,
  timeouts: TimeoutOptions,
): Send {
  // Google's SDK lifts Node's limits unless it is given a `fetch`. Any other `Request` may hide a dispatcher.
  const isGoogle = outgoing.given.headers.has("x-goog-api-client");
  const mayLift = !ownFetch && (!outgoing.request || isGoogle);
  const patience = mayLift && patienceOption(isGoogle ? NO_LIMITS : timeouts, outgoing.traits);
  const send = ownFetch ?? fetch;
  return (changes, signal) => {
    const [input, init] = outgoing.with(changes);
    return send(input, { ...patience, ...init, signal });
  };
}
