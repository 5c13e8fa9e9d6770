import { aFunction } from "./check.js";
import { Targets } from "./health/targets.js";
import { checkRunOptions } from "./run/options.js";
import { Run } from "./run/run.js";
import { playRun } from "./run/tree.js";
import type { AnyCall, AnyOptions, Call, Outcome, RunOptions } from "./run/types.js";
import { type PolicyOptions, readEnvironment, resolveSettings } from "./settings.js";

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

  function begin(entry: CallableFunction, call: AnyCall, runOptions: AnyOptions = NO_OPTIONS): Run {
    aFunction(call, "call");
    if (runOptions !== NO_OPTIONS) checkRunOptions(runOptions, "run");
    if (!hasRun) readEnvironment(settings);
    hasRun = true;
    return new Run(settings, targets, call, runOptions, settings.log?.callSite(entry));
  }

  function play(entry: CallableFunction, call: AnyCall, runOptions?: AnyOptions): Promise<Outcome<unknown>> {
    try {
      return playRun(begin(entry, call, runOptions));
    } catch (wrongOption) {
      return Promise.reject(wrongOption);
    }
  }

  const run = (call: AnyCall, runOptions?: AnyOptions): unknown => play(run, call, runOptions).then(valueOf);
  const track = (call: AnyCall, runOptions?: AnyOptions): unknown => play(track, call, runOptions);
  return { run, track } as Policy;
}
