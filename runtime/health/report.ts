import { loggedName, type StopReason } from "../log/records.js";
import type { Target } from "./target.js";

/** How one target and tier is doing. */
export interface TierHealth {
  target: string;
  tier: string;
  /** `paced`: calls wait their turn. `open`: runs that have another tier pass this one over. */
  state: "ok" | "paced" | "open" | "disabled";
  /** Why it is `open`: `circuit_open`, `denied`, `hanging` or `hint_too_long`. */
  reason?: StopReason;
  /** While `open` or `paced`: the time until a request may next go, where that is known. */
  readyInMs?: number;
  /** Calls that are under way here, and those of them that wait in its queue. */
  calls: number;
  queued: number;
  /** The state follows from simulated failures. */
  simulated?: true;
}

type State = Pick<TierHealth, "state" | "reason" | "readyInMs">;

function troubleOf(target: Target, now: number): State | undefined {
  const { breaker, pacer } = target.condition;
  const wait = (until: number): object => (until < Infinity ? { readyInMs: Math.max(0, until - now) } : {});
  if (breaker && breaker.state !== "closed")
    return { state: "open", reason: "circuit_open", ...wait(breaker.probeAt) };
  const trouble = target.condition.trouble(now);
  if (trouble) return { state: "open", reason: trouble.reason, ...wait(trouble.until) };
  const limitedUntil = target.limitedUntil(now);
  if (limitedUntil <= now && !pacer.isPacingAt(now) && !target.queue.size) return undefined;
  return { state: "paced", ...wait(Math.max(limitedUntil, pacer.pausedUntil)) };
}

export function healthOf(target: Target, now: number): TierHealth {
  const trouble = target.isDisabled ? undefined : troubleOf(target, now);
  return {
    target: loggedName(target.name),
    tier: target.tier,
    ...(trouble ?? { state: target.isDisabled ? "disabled" : "ok" }),
    calls: target.calls + target.streams,
    queued: target.queue.size,
    ...(trouble && target.isSimulated && { simulated: true }),
  };
}
