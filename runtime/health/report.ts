import { loggedName, type StopReason } from "../log/records.js";
import type { Target } from "./target.js";

/** How one target is doing. */
export interface TierHealth {
  target: string;
  /** The tier that first reached it. */
  tier: string;
  /** `paced`: calls wait their turn. `open`: runs that have another tier try that first. */
  state: "ok" | "paced" | "open" | "disabled";
  /** Why it is `open`: `circuit_open`, `denied`, `hanging` or `throttled`. */
  reason?: StopReason;
  /** While `open` or `paced`: the time until a request may next go, where that is known. */
  readyInMs?: number;
  /** Calls that are under way here, and those of them that wait in its queue or its backlog. */
  calls: number;
  queued: number;
  /** The state follows from simulated failures. */
  simulated?: true;
}

function stateOf({ breaker, queue, backlog }: Target, now: number): Partial<TierHealth> {
  const cause = breaker.troubleAt(now) ?? breaker.cause;
  const simulated = cause?.isSimulated && { simulated: true as const };
  // A backlog that is at work is no outage, however many 429s it meets.
  if (cause && !(cause.reason === "throttled" && backlog.queue.size))
    return {
      state: "open",
      reason: cause.reason,
      readyInMs: Math.max(0, breaker.probeAt - now),
      ...simulated,
    };
  const smallest = { ticket: Infinity, attemptsMade: 0, tokens: 0, notBefore: 0, isWork: false };
  const readyInMs = (backlog.queue.size ? backlog.queue : queue).soonestTurn(smallest, now) - now;
  return readyInMs ? { state: "paced", readyInMs, ...simulated } : {};
}

export function healthOf(target: Target, isDisabled: boolean, now: number): TierHealth {
  return {
    target: loggedName(target.identity.name),
    tier: target.identity.tier,
    state: "ok",
    ...(isDisabled ? { state: "disabled" } : stateOf(target, now)),
    calls: target.calls + target.streams,
    queued: target.queue.size + target.backlog.queue.size,
  };
}
