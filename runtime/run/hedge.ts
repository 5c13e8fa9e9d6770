import { onAbort } from "./abort.js";
import type { Judge } from "./attempt.js";
import { tierCount } from "./decide.js";
import { endsTheSearch, goBack } from "./failover.js";
import { discardFailed } from "./live-value.js";
import type { Run } from "./run.js";
import { settle } from "./settle.js";
import { OUTRUN } from "./tier-log.js";
import { Tier } from "./tier.js";
import { type Alternative, UNTRIED } from "./way-out.js";

/** Tiers that run side by side, each with a signal of its own so that it can be cancelled alone. */
class Race<A> {
  readonly #run: Run;
  readonly #judge: Judge<A>;
  readonly #controllers = new Map<Tier<A>, AbortController>();
  readonly #visits = new Map<Tier<A>, Promise<Tier<A>>>();
  readonly #outrun = new Set<Tier<A>>();

  constructor(run: Run, judge: Judge<A>) {
    this.#run = run;
    this.#judge = judge;
  }

  get started(): number {
    return this.#controllers.size;
  }

  get isRunning(): boolean {
    return this.#visits.size > 0;
  }

  /** In order, without those that were cancelled. */
  get tiers(): Tier<A>[] {
    return [...this.#controllers.keys()].filter((tier) => !this.#outrun.has(tier));
  }

  startNext(hasLater: boolean): void {
    const controller = new AbortController();
    const options = { judge: this.#judge, signal: controller.signal, isHedge: this.isRunning };
    const tier = new Tier(this.#run, this.started, options);
    this.#controllers.set(tier, controller);
    this.visit(tier, hasLater ? UNTRIED : undefined);
  }

  visit(tier: Tier<A>, alternative: Alternative | undefined): void {
    this.#visits.set(
      tier,
      tier.visit(alternative).then(() => tier),
    );
  }

  /** The next tier to end a visit, unless none does within `limitMs`. */
  async next(limitMs: number): Promise<Tier<A> | undefined> {
    const { clock } = this.#run.settings;
    const first = await settle(() => Promise.race(this.#visits.values()), {
      clock,
      limitMs,
      signal: undefined,
    });
    if (first.ending === "threw") throw first.error;
    if (first.ending !== "returned") return undefined;
    this.#visits.delete(first.value);
    return first.value;
  }

  abortAll(reason: unknown): void {
    for (const controller of this.#controllers.values()) controller.abort(reason);
  }

  /** Cancels the running tiers from `index` on, and waits until they are logged. */
  async cancelFrom(index: number): Promise<void> {
    const { lastFailure } = this.#run;
    const losers = [...this.#visits.keys()].filter((tier) => tier.index >= index);
    for (const tier of losers) this.#controllers.get(tier)?.abort(OUTRUN);
    for (const tier of losers) {
      await this.#visits.get(tier);
      this.#visits.delete(tier);
      this.#outrun.add(tier);
      this.#discard(tier);
    }
    this.#run.lastFailure = lastFailure;
  }

  #discard(tier: Tier<A>): void {
    discardFailed(tier.lastFailed);
    if (tier.end?.ending !== "answered") return;
    // It answered just as another did.
    const { attempt, request, place, reportEnd } = tier.end;
    attempt.reason = "outrun";
    this.#run.logAttempt(attempt);
    request.cancel(OUTRUN);
    place?.release();
    reportEnd?.();
  }
}

/** Tries the tiers in order, starting the next beside any that takes longer than `afterMs`. */
export async function tryHedged<A>(run: Run, judge: Judge<A>, afterMs: number): Promise<Tier<A>[]> {
  const race = new Race(run, judge);
  const stopListening = onAbort(run.signal, (reason) => race.abortAll(reason));
  const count = tierCount(run.options);
  let isSearchOver = false;
  const hasMore = (): boolean => race.started < count && !isSearchOver && !run.signal?.aborted;

  while (race.isRunning || hasMore()) {
    if (hasMore()) race.startNext(race.started + 1 < count);
    const tier = await race.next(hasMore() ? afterMs : Infinity);
    if (!tier) continue;
    // A tier that only has to wait does so beside the next one.
    if (tier.end?.ending === "left" && tier.end.reason === "failover") race.visit(tier, undefined);
    else if (endsTheSearch(run, tier)) {
      isSearchOver = true;
      // A failure rules out only the later tiers. An earlier one may still answer.
      await race.cancelFrom(tier.end?.ending === "answered" ? 0 : tier.index);
    }
  }
  await goBack(run, race.tiers);
  stopListening();
  return race.tiers;
}
