import { hostLog } from "#host";
import { aFunction } from "./check.js";
import { Targets } from "./health/targets.js";
import type { Site } from "./log/records.js";
import { SITE } from "./log/site-key.js";
import { hooksOf } from "./run/adapter.js";
import { checkDeadline, checkRunOptions, checkStreamOptions } from "./run/options.js";
import { Run, type RunParts } from "./run/run.js";
import { runToEnd } from "./run/tree.js";
import type { AnyCall, AnyOptions, Call, Outcome, RunOptions, Streamed, StreamOptions } from "./run/types.js";
import { type PolicyOptions, readEnvironment, resolveSettings } from "./settings.js";
import { runAsStream } from "./stream/stream.js";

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

function valueOf(outcome: Outcome<unknown>): unknown {
  if ("value" in outcome) return outcome.value;
  throw outcome.error;
}

export function policy(options: PolicyOptions = {}): Policy {
  const settings = resolveSettings(options);
  const targets = new Targets(settings, options.health);
  let hasRun = false;

  /** Checks a run's arguments, and finds the caller of `entry` while that is still on the stack. */
  function prepare(entry: CallableFunction, call: AnyCall, runOptions: AnyOptions = {}): RunParts {
    aFunction(call, "call");
    const { wholeOf, deadline } = hooksOf(runOptions ?? {});
    const checkOptions = entry === stream && !wholeOf ? checkStreamOptions : checkRunOptions;
    checkOptions(runOptions, "options");
    if (deadline !== undefined) checkDeadline(deadline, settings.clock.wallTime());
    if (!hasRun) readEnvironment(settings);
    hasRun = true;
    const site = SITE in runOptions ? (runOptions[SITE] as Site | undefined) : settings.log?.callSite(entry);
    return { settings, targets, call, options: runOptions, site: settings.log && site };
  }

  async function run(call: AnyCall, runOptions?: AnyOptions): Promise<unknown> {
    const parts = prepare(run, call, runOptions);
    return valueOf(await (hooksOf(parts.options).carryOut?.(parts) ?? runToEnd(new Run(parts))));
  }

  async function track(call: AnyCall, runOptions?: AnyOptions): Promise<unknown> {
    return runToEnd(new Run(prepare(track, call, runOptions)));
  }

  function stream(call: AnyCall, runOptions?: AnyOptions): unknown {
    return runAsStream(prepare(stream, call, runOptions));
  }

  return { run, track, stream, [SITE]: (entry: CallableFunction) => hostLog()?.callSite(entry) } as Policy;
}
