import { hostLog } from "#host";
import { aFunction } from "./check.js";
import { Targets } from "./health/targets.js";
import type { Site } from "./log/records.js";
import { SITE } from "./log/site-key.js";
import { checkRunOptions, checkStreamOptions } from "./run/options.js";
import { Run } from "./run/run.js";
import { playRun } from "./run/tree.js";
import type { AnyCall, AnyOptions, Call, Outcome, RunOptions, Streamed, StreamOptions } from "./run/types.js";
import { type PolicyOptions, readEnvironment, resolveSettings } from "./settings.js";
import { playStream } from "./stream/stream.js";

/** Says how hard to try, and remembers each target's health. Make one and share it. */
export interface Policy {
  /** Gives the call's value. On failure it throws the first tier's last error, the very object. */
  run<T, I = undefined, M extends string | undefined = undefined>(
    call: Call<T, I, M>,
    options?: RunOptions<T, I, M>,
  ): Promise<T>;
  /** Like `run`, but gives the outcome and its attempts, and never rejects for a failed call. */
  track<T, I = undefined, M extends string | undefined = undefined>(
    call: Call<T, I, M>,
    options?: RunOptions<T, I, M>,
  ): Promise<Outcome<T>>;
  /**
   * The SDK's own chunks. It retries or falls back only until content has been delivered; after that a
   * failure throws an error with the code `STREAM_INTERRUPTED`. Nothing is sent until the first chunk is read.
   */
  stream<C, I = undefined, M extends string | undefined = undefined>(
    call: Call<Streamed<C>, I, M>,
    options?: StreamOptions<C, I, M>,
  ): AsyncIterableIterator<C>;
}

const NO_OPTIONS: AnyOptions = {};

function valueOf(outcome: Outcome<unknown>): unknown {
  if ("value" in outcome) return outcome.value;
  throw outcome.error;
}

export function policy(options: PolicyOptions = {}): Policy {
  const settings = resolveSettings(options);
  const targets = new Targets(settings);
  let hasRun = false;

  /** Checks a run's arguments, and finds its caller while that is still on the stack. */
  function prepare(entry: CallableFunction, call: AnyCall, runOptions: AnyOptions): Site | undefined {
    aFunction(call, "call");
    if (runOptions !== NO_OPTIONS)
      (entry === stream ? checkStreamOptions : checkRunOptions)(runOptions, "options");
    if (!hasRun) readEnvironment(settings);
    hasRun = true;
    return (
      settings.log &&
      (SITE in runOptions ? (runOptions[SITE] as Site | undefined) : settings.log.callSite(entry))
    );
  }

  function play(entry: CallableFunction, call: AnyCall, runOptions = NO_OPTIONS): Promise<Outcome<unknown>> {
    try {
      return playRun(new Run(settings, targets, call, runOptions, prepare(entry, call, runOptions)));
    } catch (wrongOption) {
      return Promise.reject(wrongOption);
    }
  }

  const run = (call: AnyCall, runOptions?: AnyOptions): unknown => play(run, call, runOptions).then(valueOf);
  const track = (call: AnyCall, runOptions?: AnyOptions): unknown => play(track, call, runOptions);
  const stream = (call: AnyCall, runOptions = NO_OPTIONS): unknown => {
    const site = prepare(stream, call, runOptions);
    return playStream(() => new Run(settings, targets, call, runOptions, site));
  };
  return { run, track, stream, [SITE]: (entry: CallableFunction) => hostLog()?.callSite(entry) } as Policy;
}
