import { hostLog } from "#host";
import { aFunction, aName } from "./check.js";
import { FALLBACK_MODELS } from "./fallback-models.js";
import { Faults, faultsFromEnvironment, isDrilled, SIMULATE, type Simulate } from "./faults.js";
import type { TierHealth } from "./health/report.js";
import { Targets } from "./health/targets.js";
import { SITE, sitesOf } from "./log/site-key.js";
import type { Stats } from "./log/stats.js";
import { hooksOf } from "./run/adapter.js";
import { checkDeadline, checkRunOptions, checkStreamOptions } from "./run/options.js";
import { Run, type RunParts } from "./run/run.js";
import { tiersOf } from "./run/tiers.js";
import { runToEnd } from "./run/tree.js";
import type { AnyCall, AnyOptions, Call, Outcome, RunOptions, Streamed, StreamOptions } from "./run/types.js";
import { type PolicyOptions, readEnvironment, resolveSettings, type Settings } from "./settings.js";
import { runAsStream } from "./stream/stream.js";

/** Says how hard to try, and remembers each target's health. Make one and share it. */
export interface Policy {
  /** Gives the call's value. On failure it rethrows the last error of the first tier that made an attempt. */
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
  /** The state, as of now, of the targets used in the last five minutes. Of many, idle healthy ones are left out. */
  health(): TierHealth[];
  stats(): Stats;
  /**
   * Runs skip what the selector picks until `enable`. It is a vendor, a host, a model, a target or a tier's name.
   * With `health`, both reach the fleet.
   */
  disable(selector: string): void;
  enable(selector: string): void;
  /**
   * In this process, closes every breaker, ends every backlog's pause and enables every tier. `stats()` and
   * the count for `rateLimit` stay, and shared `health` can bring the old state back.
   */
  reset(): void;
}

/** How `protectedFetch`, which ends a run in its own way, begins one. */
export const PREPARE: unique symbol = Symbol.for("llm-recourse.prepare");
export interface Preparing {
  settings: Settings;
  prepare(call: AnyCall, options: AnyOptions): RunParts;
}

function valueOf(outcome: Outcome<unknown>): unknown {
  if ("value" in outcome) return outcome.value;
  throw outcome.error;
}

export function policy(options: PolicyOptions = {}): Policy {
  const settings = resolveSettings(options);
  // A drill may well run with production's settings.
  const targets = new Targets(settings, isDrilled() ? undefined : options.health);
  const faults = new Faults(settings.random);
  let hasRun = false;

  /** Checks a run's arguments, and finds the caller of `entry` while that is still on the stack. */
  function prepare(entry: CallableFunction, call: AnyCall, runOptions: AnyOptions = {}): RunParts {
    aFunction(call, "call");
    const { wholeOf, deadline, failWith } = hooksOf(runOptions ?? {});
    const checkOptions = entry === stream && !wholeOf ? checkStreamOptions : checkRunOptions;
    checkOptions(runOptions, "options");
    if (deadline !== undefined) checkDeadline(deadline, settings.clock.wallTime());
    if (!hasRun) {
      readEnvironment(settings);
      faults.ofEnvironment = faultsFromEnvironment() ?? [];
    }
    hasRun = true;
    const sites = settings.log && sitesOf(settings.log, entry, runOptions);
    const tiers = tiersOf(call, runOptions, settings).map((tier) => faults.around(tier, failWith));
    return { settings, targets, tiers, options: runOptions, sites };
  }

  async function run(call: AnyCall, runOptions?: AnyOptions): Promise<unknown> {
    return valueOf(await runToEnd(new Run(prepare(run, call, runOptions))));
  }

  async function track(call: AnyCall, runOptions?: AnyOptions): Promise<unknown> {
    return runToEnd(new Run(prepare(track, call, runOptions)));
  }

  function stream(call: AnyCall, runOptions?: AnyOptions): unknown {
    return runAsStream(prepare(stream, call, runOptions));
  }

  function setSwitch(tier: string, isOn: boolean): void {
    aName(tier, `the tier given to ${isOn ? "enable" : "disable"}`);
    targets.setSwitch(tier, isOn);
  }

  const simulate: Simulate = (fault) => {
    faults.ofTests.add(fault);
    return () => {
      if (!faults.ofTests.delete(fault)) return;
      targets.forgetSimulated();
      if (fault.hasHit) return;
      const used = targets.health().map(({ target, tier }) => `"${tier}" at "${target}"`);
      const what = fault.tier ? `the selector "${fault.tier}" picked no attempt` : "no attempt was made";
      console.warn(
        `llm-recourse: simulate failed nothing, since ${what}. In use: ${used.slice(0, 10).join(", ") || "no tier"}`,
      );
    };
  };

  return {
    run,
    track,
    stream,
    health: () => targets.health(),
    stats: () => ({ ...settings.stats, outcomes: { ...settings.stats.outcomes } }),
    disable: (tier) => setSwitch(tier, false),
    enable: (tier) => setSwitch(tier, true),
    reset: () => targets.reset(),
    [SITE]: (entry: CallableFunction) => hostLog()?.callSite(entry),
    [SIMULATE]: simulate,
    [FALLBACK_MODELS]: {
      models: settings.fallbackModels,
      warn: settings.warnOnce,
      backoff: settings.backoff,
    },
    [PREPARE]: {
      settings,
      prepare: (call, runOptions) => prepare(run, call, runOptions),
    } satisfies Preparing,
  } as Policy;
}
