import { listen, unlisten } from "./abort.js";
import { tierCount } from "./decide.js";
import { OUTRUN } from "./ending.js";
import type { Run } from "./run.js";
import { Task } from "./task.js";
import { Tier } from "./tier.js";

/**
 * Plays the tiers in order, starting the next beside any that takes longer than `afterMs`. Gives those that
 * ran to their end, in order. Once one decides the run, the rest are cancelled and logged.
 */
export async function playHedged(run: Run, afterMs: number): Promise<Tier[]> {
  const { signal } = run.options;
  const tiers: Tier[] = [];
  const controllers: AbortController[] = [];
  const running = new Map<Tier, Promise<Tier>>();
  const link = {
    onAbort: (reason: unknown) => controllers.forEach((controller) => controller.abort(reason)),
  };
  const hasMore = (): boolean => tiers.length < tierCount(run.options) && !signal?.aborted;
  if (signal) listen(signal, link);

  while (running.size || hasMore()) {
    if (hasMore()) {
      const controller = new AbortController();
      const tier = new Tier(run, tiers.length, controller.signal, running.size > 0);
      controllers.push(controller);
      running.set(tier, tier.play());
      tiers.push(tier);
    }
    const race = new Task(run.settings.clock, undefined);
    const ending = await race.start(() => Promise.race(running.values()), hasMore() ? afterMs : Infinity);
    if (ending === "threw") throw race.result;
    if (running.delete(race.result as Tier) && (race.result as Tier).decides) break;
  }

  const { lastFailure } = run;
  for (const { index } of running.keys()) controllers[index]!.abort(OUTRUN);
  for (const ended of running.values()) (await ended).discard();
  run.lastFailure = lastFailure;
  if (signal) unlisten(signal, link);
  return tiers.filter((tier) => !running.has(tier));
}
