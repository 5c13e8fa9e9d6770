// The decision tree of a run: each tier in turn, then the cache, then `degrade`, then the failure itself.
import type { RunFailure } from "../classify/kinds.js";
import { isObject, streamOf } from "../shape.js";
import type { Judge } from "./attempt.js";
import { tryTiers } from "./failover.js";
import { findFailure, isReturned } from "./judge.js";
import { discardFailed, type FailedAttempt, linkValue, valueIn } from "./live-value.js";
import { neverSent } from "./never-sent.js";
import type { Run } from "./run.js";
import { settle } from "./settle.js";
import { type Answered, OUTRUN, type TierRun } from "./tier-run.js";
import type { Outcome } from "./types.js";

const CACHE_READ_MS = 1000;

/** A tier's answer. The run is not finished until the answer has been handed over, which a stream does slowly. */
export interface LiveAnswer<A> extends Answered<A> {
  status: "success" | "fallback";
}

async function lastResort(run: Run, failure: RunFailure): Promise<Outcome<unknown>> {
  const { cache, signal, lastFailure } = run;
  const { clock } = run.settings;
  const { degrade } = run.options;
  const { kind, error } = failure;
  if (lastFailure?.kind === "aborted")
    return run.finish({ status: "aborted", kind: "aborted", error: lastFailure.error });

  if (cache) {
    const read = await settle(() => cache.read(clock.wallTime()), { clock, limitMs: CACHE_READ_MS, signal });
    if (read.ending === "returned" && read.value) {
      const { value, storedAt } = read.value;
      return run.finish({
        status: "cached",
        value,
        kind,
        cacheAgeMs: Math.max(0, clock.wallTime() - storedAt),
      });
    }
  }
  if (degrade) {
    const degraded = await settle(() => degrade(failure), { clock, limitMs: Infinity, signal });
    if (degraded.ending === "returned")
      return run.finish({ status: "degraded", value: degraded.value, kind });
    if (degraded.ending === "threw") return run.finish({ status: "failed", error: degraded.error, kind });
  }
  if (signal?.aborted) return run.finish({ status: "aborted", kind: "aborted", error: signal.reason });
  return run.finish({
    status: "failed",
    value: isReturned(failure) ? failure.value : undefined,
    error,
    kind,
  });
}

/** Whether the caller gets what the attempt returned: as it is, in a wrapper from `degrade`, or on the error. */
function handsOver({ value, error }: Outcome<unknown>, failed: FailedAttempt): boolean {
  const returned = valueIn(failed);
  if (!streamOf(returned)) return false;
  const holds = (holder: unknown): boolean =>
    holder === returned || (isObject(holder) && Object.values(holder).some((part) => part === returned));
  return holds(value) || holds(error) || streamOf(value) !== undefined;
}

async function endWithoutAnswer(run: Run, tiers: TierRun<unknown>[]): Promise<Outcome<unknown>> {
  const [first, ...others] = tiers.flatMap((tier) => tier.lastFailed ?? []);
  others.forEach(discardFailed);
  const outcome = await lastResort(run, first?.failure ?? neverSent(run, tiers));
  if (first && handsOver(outcome, first)) linkValue(valueIn(first), first.request, run.signal);
  else discardFailed(first);
  return outcome;
}

/** For a hedged tier that answered just as another did. */
function discardAnswer(run: Run, { attempt, request, pass, isArriving }: Answered<unknown>): void {
  run.logAttempt(Object.assign(attempt, { reason: "outrun" }));
  request.cancel(OUTRUN);
  if (isArriving) pass.end(attempt, "up");
}

/** Gives a tier's answer or, if none has one, the outcome of the finished run. Never rejects. */
export async function seekAnswer<A>(run: Run, judge: Judge<A>): Promise<LiveAnswer<A> | Outcome<unknown>> {
  const tiers = await tryTiers(run, judge);
  const [winner, ...others] = tiers
    .map(({ answered }) => answered)
    .filter((answered) => answered !== undefined);
  if (!winner) return endWithoutAnswer(run, tiers);
  for (const answered of others) discardAnswer(run, answered);
  for (const tier of tiers) discardFailed(tier.lastFailed);
  return { ...winner, status: winner === tiers[0]!.answered ? "success" : "fallback" };
}

export const judgeWhole: Judge<unknown> = async (run, value, attempt) => {
  const failure = await findFailure(run, attempt, value);
  return failure ? { failure } : { answer: value };
};

/** Ends a run whose answer is one value. The caller's `signal` can still cancel one that is arriving. */
export async function handOver(
  run: Run,
  { answer: value, attempt, request, status }: LiveAnswer<unknown>,
  signal: AbortSignal | undefined,
): Promise<Outcome<unknown>> {
  linkValue(value, request, signal);
  run.logAttempt(attempt);
  const outcome = run.finish({ status, value });
  if (run.cache) await run.remember(value, attempt.kind);
  return outcome;
}

/** A run whose answer is one value. Never rejects. */
export async function runToEnd(run: Run): Promise<Outcome<unknown>> {
  const result = await seekAnswer(run, judgeWhole);
  return "answer" in result ? handOver(run, result, run.signal) : result;
}
