import { onAbort } from "./abort.js";
import type { Judge } from "./attempt.js";
import { nextTier, objectionTo, reachable } from "./order.js";
import type { Run } from "./run.js";
import { settle } from "./settle.js";
import { OUTRUN, TierRun } from "./tier-run.js";

/** Keeps a `hedgeAfterMs` of 0 from making a busy loop. */
const MIN_RECHECK_MS = 1000;

/**
 * When to ask again for a hedge that `fallbackOn` has ruled out: as soon as a request in flight is overdue.
 * One that is still queued cannot be overdue before another `hedgeAfterMs` has passed.
 */
function hedgeRecheckAt(tiers: TierRun<unknown>[], now: number, hedgeAfterMs: number): number {
  const overdueTimes = tiers.map(({ overdueAt }) => overdueAt).filter((time) => time > now);
  return Math.min(...overdueTimes, now + Math.max(hedgeAfterMs, MIN_RECHECK_MS));
}

/**
 * Takes steps on a run's tiers until one answers or none is left. One step is under way at a time, and one more each
 * time that `hedgeAfterMs` passes. Gives the tiers, with no step under way.
 */
export async function tryTiers<A>(run: Run, judge: Judge<A>): Promise<TierRun<A>[]> {
  const { clock } = run.settings;
  const tiers = run.tiers.map((tier) => new TierRun(run, tier, judge));
  const steps = new Map<TierRun<A>, Promise<unknown>>();
  const stopListening = onAbort(run.signal, (reason) =>
    tiers.forEach((tier) => tier.controller?.abort(reason)),
  );
  let width = 1;
  let hedgeAt = Infinity;

  const isSpare = (tier: TierRun<A>): boolean => !tier.stopped && !steps.has(tier);
  const choose = (self?: TierRun<A>): TierRun<A> | undefined =>
    nextTier(tiers, (tier) => tier === self || !steps.has(tier), clock.now());

  function start(tier: TierRun<A>): void {
    for (const [index, other] of tiers.entries()) {
      const isPassedOver = index < tiers.indexOf(tier) || other.isHedge !== undefined;
      if (other !== tier && isPassedOver && !other.stopped && !steps.has(other))
        other.leave(objectionTo(other, clock.now()) ?? "failover");
    }
    if (tier.isHedge === undefined) hedgeAt = clock.now() + run.hedgeAfterMs;
    tier.isHedge ??= steps.size > 0;
    const step = tier.step({ leaveAt: run.leaveAt, isBetter: () => choose(tier) !== tier });
    steps.set(
      tier,
      step.finally(() => steps.delete(tier)),
    );
  }

  while (!tiers.some(({ answered, stopped }) => answered || stopped === "aborted")) {
    const tier = steps.size < width && choose();
    if (tier) start(tier);
    else if (!steps.size) break;
    else if (await endsWithin(tiers.some(isSpare) ? hedgeAt - clock.now() : Infinity)) cancelRuledOut();
    else makeRoomForHedge();
  }
  for (const tier of steps.keys()) tier.controller?.abort(OUTRUN);
  if (steps.size) await Promise.all(steps.values());
  // A tier that the loop did not come back to may have an attempt that is not yet logged.
  for (const tier of tiers)
    if (tier.lastFailed && !tier.answered) tier.leave(run.signal?.aborted ? "aborted" : "failover");
  stopListening();
  return tiers;

  async function endsWithin(limitMs: number): Promise<boolean> {
    const first = await settle(() => Promise.race(steps.values()), { clock, limitMs, signal: undefined });
    if (first.ending === "threw") throw first.error;
    return first.ending === "returned";
  }

  /** Allows one more step at a time if a tier may take it, and sets when the next hedge is due. */
  function makeRoomForHedge(): void {
    if (choose()) {
      width = steps.size + 1;
      hedgeAt = clock.now() + run.hedgeAfterMs;
    } else hedgeAt = hedgeRecheckAt(tiers, clock.now(), run.hedgeAfterMs);
  }

  /** A failure for good rules out only the later tiers. An earlier one may still answer. */
  function cancelRuledOut(): void {
    const open = reachable(tiers, clock.now());
    if (open.at(-1)!.stopped) for (const tier of tiers.slice(open.length)) tier.controller?.abort(OUTRUN);
  }
}
