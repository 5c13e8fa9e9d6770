import { failureOf } from "../classify/classify.js";
import { expecting } from "../check.js";
import { recourseError } from "../errors.js";
import type { Attempt } from "../log/records.js";
import { listen, unlisten } from "../run/abort.js";
import type { CacheSlot } from "../run/cache.js";
import { judge, judgeFlaw } from "../run/judge.js";
import type { Run } from "../run/run.js";
import type { Task } from "../run/task.js";
import { playRun } from "../run/tree.js";
import type { RunFailure } from "../run/types.js";
import { isObject, isResponse, streamOf } from "../shape.js";
import { ErrorChunk, Source } from "./source.js";

const aStream = expecting("an async iterable", streamOf);

function failureOfChunk(run: Run, { error }: ErrorChunk): RunFailure {
  const failure = run.classify(error, "server");
  return {
    ...failure,
    error:
      error instanceof Error
        ? error
        : recourseError("STREAM_INTERRUPTED", failure.kind, "the stream sent an error", error),
  };
}

/** An attempt lasts until its first content. Up to there nothing has been delivered, so it can be retried. */
async function open(
  run: Run,
  sources: Map<Attempt, Source>,
  attempt: Attempt,
  value: unknown,
  task: Task,
): Promise<RunFailure | undefined> {
  const refused = isResponse(value) && !value.ok ? await judge(run, attempt, value) : undefined;
  if (refused) return refused;
  aStream(value, "the result of a stream's call");
  const source = new Source(streamOf(value)!, attempt, task);
  sources.set(attempt, source);
  let failure: RunFailure | undefined;
  try {
    while (!source.hasContent && !source.isDone) await source.pull();
    failure = source.flaw && judgeFlaw(run, attempt, source.flaw, undefined);
  } catch (error) {
    if (run.options.signal?.aborted) throw error;
    failure = error instanceof ErrorChunk ? failureOfChunk(run, error) : { ...run.classify(error), error };
    // An early end may be retried here, although the same error may not be once it has reached the caller.
    if (source.isDone) failure.retryable = true;
  }
  if (failure) source.close();
  return failure;
}

/** Waits for the next chunk, and says what went wrong if none came. */
async function advance(run: Run, source: Source): Promise<RunFailure | undefined> {
  const { task } = source;
  const limitMs = Math.min(run.timeout.idleMs, run.deadline - run.settings.clock.now());
  const ending = limitMs > 0 ? await task.start(() => source.pull(), limitMs) : "timeout";
  if (ending === "returned") return undefined;
  const { result } = task;
  if (ending === "aborted") return run.abortFailure(result, run.options.signal!);
  const cause =
    ending === "timeout"
      ? recourseError("TIMEOUT", "timeout", "the stream stalled")
      : result instanceof ErrorChunk
        ? result.error
        : result;
  const failure = run.classify(cause, result instanceof ErrorChunk ? "server" : undefined);
  if (failure.kind === "aborted") return { ...failure, error: cause };
  return {
    ...failure,
    error: source.isDone
      ? cause
      : recourseError(
          "STREAM_INTERRUPTED",
          failure.kind,
          "the stream broke after it had delivered content",
          cause,
        ),
  };
}

async function* deliver(
  run: Run,
  source: Source,
  status: "success" | "fallback",
  cache: CacheSlot | undefined,
  vacate: (() => void) | undefined,
): AsyncGenerator<unknown> {
  const { attempt, task, pending } = source;
  const { signal } = run.options;
  const { clock } = run.settings;
  const link = {
    onAbort(reason: unknown) {
      task.cancel(reason);
      vacate?.();
    },
  };
  const chunks: unknown[] = [];
  let failure: RunFailure | undefined;
  if (signal) listen(signal, link);
  try {
    while (!failure && (pending.length || !source.isDone || signal?.aborted)) {
      if (signal?.aborted) failure = { ...failureOf("aborted"), error: signal.reason };
      else if (!pending.length) failure = await advance(run, source);
      else {
        if (cache) chunks.push(pending[0]);
        yield pending.shift();
      }
    }
    if (failure) throw failure.error;
    if (!source.flaw) await cache?.write(chunks, clock.now());
  } finally {
    vacate?.();
    if (signal) unlisten(signal, link);
    if (!source.isDone) task.cancel(failure?.error);
    const ending = failure && (failure.kind === "aborted" ? "aborted" : "failed");
    attempt.durationMs = clock.now() - attempt.startedAt;
    attempt.kind = failure?.kind ?? source.flaw;
    if (ending)
      Object.assign(attempt, { status: ending, reason: ending === "failed" ? "interrupted" : ending });
    run.logAttempt(attempt);
    run.finish(ending ?? status, undefined, failure?.error, failure?.kind);
  }
}

/** Nothing is sent until the first chunk is asked for. */
export async function* playStream(begin: () => Run): AsyncGenerator<unknown> {
  const run = begin();
  const sources = new Map<Attempt, Source>();
  let live: AsyncGenerator<unknown> | undefined;
  run.openStream = (attempt, value, task) => open(run, sources, attempt, value, task);
  const outcome = await playRun(run, (_run, { winner, vacate }, status, cache) => {
    live = deliver(run, sources.get(winner!)!, status, cache, vacate);
    return { status, value: undefined, attempts: run.attempts };
  });
  if (live) return yield* live;
  if ("error" in outcome) throw outcome.error;
  const { value } = outcome;
  // A degraded result may be one chunk, or several.
  if (isObject(value) && (value[Symbol.asyncIterator] ?? value[Symbol.iterator]))
    yield* value as unknown as AsyncIterable<unknown>;
  else yield value;
}
