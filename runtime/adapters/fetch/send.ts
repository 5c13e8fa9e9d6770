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
  // An SDK that names an `agent` is built on node-fetch, which has no such limits.
  const hadNoLimits = isGoogle || "agent" in outgoing.given.init;
  const mayLift = !ownFetch && (!outgoing.request || isGoogle);
  const patience = mayLift && patienceOption(hadNoLimits ? NO_LIMITS : timeouts, outgoing.traits);
  const send = ownFetch ?? fetch;
  return (changes, signal) => {
    const [input, init] = outgoing.with(changes);
    return send(input, { ...patience, ...init, signal });
  };
}
