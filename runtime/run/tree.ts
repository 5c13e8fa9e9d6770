import { failureOf } from "../classify/classify.js";
import { recourseError } from "../errors.js";
import { type CacheEntry, CacheSlot } from "./cache.js";
import { tierCount } from "./decide.js";
import { playHedged } from "./hedge.js";
import { isReturned } from "./judge.js";
import type { Run } from "./run.js";
import { Task } from "./task.js";
import { Tier } from "./tier.js";
import type { Awaitable, Outcome, RunFailure } from "./types.js";

const CACHE_READ_MS = 1000;

/** The failure of a run in which nothing could be sent. */
function neverSent({ stop, target }: Tier): RunFailure {
  const isOpen = stop === "circuit_open" || target.breaker.state !== "closed";
  const kind = isOpen ? "overloaded" : stop === "deadline" ? "timeout" : "rate_limit";
  const message = `${target.tier} was not tried (${stop})`;
  const error = recourseError(
    isOpen ? "CIRCUIT_OPEN" : stop === "queue_full" ? "QUEUE_FULL" : "TIMEOUT",
    kind,
    message,
    target.lastError,
  );
  return { ...failureOf(kind), error };
}

/** When no tier has answered: the cache, then `degrade`, then the failure itself. */
async function lastResort(run: Run, tiers: Tier[], cache: CacheSlot | undefined): Promise<Outcome<unknown>> {
  const { clock } = run.settings;
  const { degrade } = run.options;
  const signal = run.options.signal ?? undefined;
  if (run.lastFailure?.kind === "aborted")
    return run.finish("aborted", undefined, run.lastFailure.error, "aborted");

  const failure = tiers.find((tier) => tier.failure)?.failure ?? neverSent(tiers[0]!);
  const { kind, error } = failure;
  if (cache) {
    const task = new Task(clock, signal);
    const ending = await task.start(() => cache.read(clock.now()), CACHE_READ_MS);
    const entry = ending === "returned" && (task.result as CacheEntry | undefined);
    if (entry) {
      run.cacheAgeMs = Math.max(0, clock.now() - entry.storedAt);
      return run.finish("cached", entry.value, undefined, kind);
    }
  }
  if (degrade) {
    const task = new Task(clock, signal);
    const ending = await task.start(() => degrade(failure), Infinity);
    if (ending === "returned") return run.finish("degraded", task.result, undefined, kind);
    if (ending === "threw") return run.finish("failed", undefined, task.result, kind);
  }
  if (signal?.aborted) return run.finish("aborted", undefined, signal.reason, "aborted");
  return run.finish("failed", isReturned(failure) ? failure.value : undefined, error, kind);
}

/** Ends the run with a tier's answer. A stream has an ending of its own, which comes later. */
type Accept = (
  run: Run,
  tier: Tier,
  status: "success" | "fallback",
  cache: CacheSlot | undefined,
) => Awaitable<Outcome<unknown>>;

const acceptAnswer: Accept = (run, { winner, value }, status, cache) => {
  run.logAttempt(winner!);
  const outcome = run.finish(status, value);
  return cache && !winner!.kind ? cache.write(value, run.settings.clock.now()).then(() => outcome) : outcome;
};

function conclude(
  run: Run,
  tiers: Tier[],
  cache: CacheSlot | undefined,
  accept: Accept,
): Awaitable<Outcome<unknown>> {
  const tier = tiers.find(({ winner }) => winner);
  return tier ? accept(run, tier, tier.index ? "fallback" : "success", cache) : lastResort(run, tiers, cache);
}

function playFrom(
  run: Run,
  lost: Tier[],
  cache: CacheSlot | undefined,
  accept: Accept,
): Promise<Outcome<unknown>> {
  return new Tier(run, lost.length, run.options.signal ?? undefined).play().then((tier) => {
    const isLast = lost.push(tier) === tierCount(run.options) || tier.decides;
    return (isLast ? conclude : playFrom)(run, lost, cache, accept);
  });
}

/** The decision tree: each tier in turn, then the last resorts. Never rejects. */
export function playRun(run: Run, accept: Accept = acceptAnswer): Promise<Outcome<unknown>> {
  const { options, settings } = run;
  const cache = options.cache && new CacheSlot(settings.name, options.cache);
  const hedgeAfterMs = options.hedgeAfterMs ?? settings.hedgeAfterMs ?? Infinity;
  if (hedgeAfterMs === Infinity || tierCount(run.options) === 1 || options.signal?.aborted)
    return playFrom(run, [], cache, accept);
  return playHedged(run, hedgeAfterMs).then((tiers) => conclude(run, tiers, cache, accept));
}
