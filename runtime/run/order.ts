// Which of its tiers a run tries next. Health decides only the order: every tier keeps all its attempts.
import { isHang } from "../health/breaker.js";
import { type FailureKind, isOutage } from "../classify/kinds.js";
import type { StopReason } from "../log/records.js";
import { leadsToNextTier } from "./decide.js";
import type { TierRun } from "./tier-run.js";

type AnyTier = TierRun<unknown>;

/**
 * If `fallbackOn` names `timeout`, an overdue request counts as a timeout, also after a 429 or a wait in the queue.
 * Not after a permanent failure, since blocked content must not reach another model just because its retry is slow.
 */
function isHanging({ overdueAt, lastFailed, run }: AnyTier, now: number): boolean {
  const fallsBackOnTimeout = run.options.fallbackOn?.includes("timeout") === true;
  return fallsBackOnTimeout && now >= overdueAt && lastFailed?.failure.retryable !== false;
}

/** The kinds of failure that stand in a tier's way, for `fallbackOn`. */
function kindsAgainst(tier: AnyTier, now: number): FailureKind[] {
  if (tier.stopped === "disabled" || tier.stopped === "outrun") return [];
  if (isHanging(tier, now)) return ["timeout"];
  if (tier.lastFailed) return [tier.lastFailed.failure.kind];
  if (tier.stopped || !tier.run.options.fallbackOn) return [];
  const { breaker, queue } = tier.target;
  const cause = breaker.troubleAt(now);
  if (cause) return cause.reason === "circuit_open" ? ["overloaded", cause.kind] : [cause.kind];
  const obstacle = queue.obstacle(tier.demand, now);
  return obstacle === "concurrency" ? ["overloaded", "rate_limit"] : obstacle ? ["rate_limit"] : [];
}

/** The tiers up to the first whose failure the later ones cannot help with. */
export function reachable<T extends AnyTier>(tiers: T[], now: number): T[] {
  const last = tiers.findIndex((tier) => {
    const kinds = kindsAgainst(tier, now);
    return kinds.length > 0 && !kinds.some((kind) => leadsToNextTier(tier.run.options, kind));
  });
  return last < 0 ? tiers : tiers.slice(0, last + 1);
}

function readyAt({ retryAt, target, demand }: AnyTier, now: number): number {
  return Math.max(retryAt, target.queue.soonestTurn(demand, now));
}

/** Why a run would rather try another tier than this one, if it would. */
export function objectionTo(tier: AnyTier, now: number): StopReason | undefined {
  const { leaveAt, targets } = tier.run;
  // It is turned away at once, with the right reason.
  if (targets.switches.isOff(tier.tier.identity.selectors)) return undefined;
  const reason = tier.target.breaker.troubleAt(now)?.reason;
  if (leaveAt === Infinity && reason !== "circuit_open") return undefined;
  const hasTimedOut = tier.lastFailed?.failure.kind === "timeout";
  const isLate = readyAt(tier, now) > now && (now >= leaveAt || readyAt(tier, now) > leaveAt);
  return reason ?? (hasTimedOut || isLate ? "failover" : undefined);
}

/** Another key at a host that is down is likely to be down too. */
function sharesOutage({ tier: { identity } }: AnyTier, earlier: AnyTier[]): boolean {
  return earlier.some((other) => {
    const { host, account } = other.tier.identity;
    if (!host || host !== identity.host || account === identity.account) return false;
    const kind = other.lastFailed?.failure.kind ?? other.target.breaker.cause?.kind;
    return kind !== undefined && isOutage(kind);
  });
}

function mayHang({ lastFailed, target }: AnyTier, now: number): boolean {
  const setback = lastFailed?.failure ?? target.breaker.troubleAt(now);
  return setback !== undefined && isHang(setback);
}

/** The best of the tiers that `isFree`: the first with nothing against it, or else the soonest to be ready. */
export function nextTier<T extends AnyTier>(
  tiers: T[],
  isFree: (tier: T) => boolean,
  now: number,
): T | undefined {
  const left = reachable(tiers, now).filter((tier) => !tier.stopped && isFree(tier));
  const withAttempts = left.filter(({ retry }) => !retry?.isExtra);
  if (withAttempts.length < 2) return withAttempts[0] ?? left[0];
  const isSuspect = (tier: T): boolean => sharesOutage(tier, tiers.slice(0, tiers.indexOf(tier)));
  const inOrder = withAttempts.sort((a, b) => Number(isSuspect(a)) - Number(isSuspect(b)));
  return (
    inOrder.find((tier) => !objectionTo(tier, now)) ??
    inOrder.sort(
      (a, b) => Number(mayHang(a, now)) - Number(mayHang(b, now)) || readyAt(a, now) - readyAt(b, now),
    )[0]
  );
}
