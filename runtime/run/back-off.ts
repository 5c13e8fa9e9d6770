import type { SteadyClock } from "../clock.js";
import type { Target } from "../health/target.js";
import { ignore } from "../shape.js";
import { sleep } from "./sleep.js";

/** Waits before a retry, unless the target is disabled or the call is aborted meanwhile. */
export async function backOff(
  target: Target,
  ms: number,
  signal: AbortSignal | undefined,
  clock: SteadyClock,
): Promise<void> {
  const endsAt = clock.now() + ms;
  let wakeMe = ignore;
  for (let leftMs = ms; leftMs > 0; leftMs = endsAt - clock.now()) {
    const cause = await sleep(clock, leftMs, signal, (wake) => target.sleepers.add((wakeMe = wake)));
    target.sleepers.delete(wakeMe);
    if (cause === "timer" || signal?.aborted || target.isDisabled) return;
  }
}
