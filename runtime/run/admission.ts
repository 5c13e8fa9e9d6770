import type { SteadyClock } from "../clock.js";
import type { HeldCall } from "../health/breaker.js";
import { isOwnLimit, type Waiter } from "../health/queue.js";
import type { Pass, Target } from "../health/target.js";
import type { Demand } from "../limits/demand.js";
import type { QueuedFor, StopReason } from "../log/records.js";
import { ignore } from "../shape.js";
import { sleep } from "./sleep.js";
import { isLasting, type WayOut } from "./way-out.js";

/** A call that wants to send a request. */
export interface Applicant extends HeldCall {
  demand: Demand;
  /** Its earlier waits on this target. */
  waitedMs: number;
  /** Its last attempt had to queue for the pacer. */
  wasPaced: boolean;
  /** Unless the user set `waitMs`: how long it waits behind our own limits after the queue last moved. */
  standstillMs: number | undefined;
  deadline: number;
  /** Why it stops at `giveUpAt`. */
  limit: "wait_limit" | "deadline";
  signal: AbortSignal | undefined;
  wayOut: WayOut | undefined;
}

export type Objection =
  /** The run should try another tier, and may come back. */
  { ending: "diverted"; reason: StopReason; until: number } | { ending: "refused"; reason: StopReason };

export type Admission = { ending: "admitted"; pass: Pass } | Objection;

/** Whether the call has been waiting behind the policy's own limits, which the default `waitMs` leaves out. */
export function isExcused(
  { queue }: Target,
  { standstillMs, since }: Applicant,
  queuedFor: QueuedFor,
): boolean {
  return standstillMs !== undefined && (isOwnLimit(queuedFor) || queue.movedAt > since);
}

/** Sends the call to another tier if this one is in trouble. */
export function diversionFrom(target: Target, { wayOut }: Applicant, now: number): Objection | undefined {
  const trouble = wayOut && target.condition.trouble(now);
  if (!trouble || !wayOut.isOpenTo(trouble.kinds) || !wayOut.avoids(trouble.reason)) return undefined;
  const { reason, until } = trouble;
  return { ending: "diverted", reason, until: isLasting(reason) ? Infinity : until };
}

/** The way out, if `fallbackOn` lets the call take it rather than wait for what is in its way. */
function exitFromQueue(target: Target, { wayOut, demand }: Applicant, now: number): WayOut | undefined {
  return wayOut?.isOpenTo(target.obstacle(now, demand).kinds) ? wayOut : undefined;
}

function diversionFromWait(target: Target, call: Applicant, now: number): Objection | undefined {
  const leaveAt = exitFromQueue(target, call, now)?.leaveAt;
  if (leaveAt === undefined) return undefined;
  const limitedUntil = target.limitedUntil(now, call.demand);
  const until = Math.max(target.condition.pacer.pausedUntil, limitedUntil < Infinity ? limitedUntil : 0);
  return until > leaveAt ? { ending: "diverted", reason: "failover", until } : undefined;
}

/** Why it is no use for the call to wait for this target, or to wait any longer. */
export function objectionToWaiting(target: Target, call: Applicant, now: number): Objection | undefined {
  const reason = target.isDisabled ? "disabled" : target.condition.refusal(call, now);
  return reason ? { ending: "refused", reason } : diversionFromWait(target, call, now);
}

/** The answer, unless the call has to queue for it. */
export function admitAtOnce(target: Target, call: Applicant): Admission | undefined {
  const { since: now, signal, limit, giveUpAt, demand } = call;
  if (signal?.aborted) return { ending: "refused", reason: "aborted" };
  if (target.isDisabled) return { ending: "refused", reason: "disabled" };
  if (target.limiter?.canEverFit(demand) === false) return { ending: "refused", reason: "too_large" };
  if (limit === "deadline" && now >= giveUpAt) return { ending: "refused", reason: limit };
  const diversion = diversionFrom(target, call, now);
  if (diversion) return diversion;
  const pass = target.tryEnter(demand, now);
  if (pass) return { ending: "admitted", pass };
  const objection = objectionToWaiting(target, call, now);
  return objection ?? (target.hasRoomToWait(now) ? undefined : { ending: "refused", reason: "queue_full" });
}

function objectionInQueue(
  target: Target,
  call: Applicant,
  queuedFor: QueuedFor,
  now: number,
): Objection | undefined {
  if (call.signal?.aborted) return { ending: "refused", reason: "aborted" };
  if (now >= call.giveUpAt) return { ending: "refused", reason: call.limit };
  if (exitFromQueue(target, call, now)?.isDue(now))
    return { ending: "diverted", reason: "failover", until: now };
  // A short outage must not cost a job what it has queued, nor the calls that have met the outage and come back.
  const isRetryOfWork = call.demand.attemptsMade > 0 && target.queue.ownLimit !== undefined;
  const isWork = call.standstillMs !== undefined && (isOwnLimit(queuedFor) || isRetryOfWork);
  const sitsOutTrouble = isWork && !target.condition.breaker?.failsQueuedWork && !target.isDisabled;
  return (
    diversionFrom(target, call, now) ??
    (sitsOutTrouble ? diversionFromWait : objectionToWaiting)(target, call, now)
  );
}

/** The call with its waiting time counted from when the queue last moved. */
function renewed(call: Applicant, movedAt: number): Applicant {
  const waitEndsAt = Math.max(call.since, movedAt) + call.standstillMs!;
  const limit = call.deadline <= waitEndsAt ? "deadline" : "wait_limit";
  return { ...call, giveUpAt: Math.min(waitEndsAt, call.deadline), limit };
}

/** Waits in the target's queue. The call keeps a timer of its own throughout, and so depends on no other. */
export async function queueForAdmission(
  target: Target,
  applicant: Applicant,
  queuedFor: QueuedFor,
  clock: SteadyClock,
): Promise<Admission> {
  const { queue } = target;
  const { demand, since, giveUpAt, signal, waitedMs, wasPaced } = applicant;
  const waiter: Waiter<Pass> = {
    demand,
    queuedFor,
    since: since - waitedMs,
    giveUpAt,
    lookAt: since,
    wake: ignore,
  };
  // A call that comes back for a retry has already waited its turn. So has one that the pacer let through to
  // find the limit.
  const isBehindOwnLimit = isOwnLimit(queuedFor) || queue.ownLimit !== undefined;
  const atFront = isBehindOwnLimit ? demand.attemptsMade > 0 : wasPaced && queuedFor === "cooldown";
  while (!waiter.pass) {
    const now = clock.now();
    const call = isExcused(target, applicant, queuedFor) ? renewed(applicant, queue.movedAt) : applicant;
    const objection = objectionInQueue(target, call, queuedFor, now);
    if (objection) {
      queue.leave(waiter, now);
      return objection;
    }
    waiter.giveUpAt = call.giveUpAt;
    queue.join(waiter, { atFront });
    queue.serve(now);
    if (waiter.pass) break;

    const leaveAt = exitFromQueue(target, call, now)?.leaveAt ?? Infinity;
    waiter.lookAt = Math.min(queue.nextLookAt(waiter, now), call.giveUpAt, leaveAt);
    const cause = await sleep(clock, waiter.lookAt - now, signal, (wake) => (waiter.wake = wake));
    if (cause === "timer") target.dropAbandoned(now, clock.now());
  }
  return { ending: "admitted", pass: waiter.pass };
}
