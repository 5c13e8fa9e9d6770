/** The source of time. Replace it in tests to run waits without waiting. */
export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  setTimeout(callback: () => void, ms: number): unknown;
  clearTimeout(handle: never): void;
}

// The globals are looked up at each call, so that fake timers installed later take effect.
export const systemClock: Clock = {
  now: () => Date.now(),
  setTimeout: (callback, ms) => setTimeout(callback, ms),
  clearTimeout: (handle) => clearTimeout(handle),
};

/** A delay of 2^31 ms or more would overflow and fire at once, so it means "never". */
export function startTimer(clock: Clock, callback: () => void, ms: number): unknown {
  return ms < 2 ** 31 ? clock.setTimeout(callback, ms) : undefined;
}

export function stopTimer(clock: Clock, handle: unknown): void {
  if (handle !== undefined) clock.clearTimeout(handle as never);
}
