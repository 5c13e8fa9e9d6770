// Taken at the start, since a test may fake the clock and the timers later.
import timers from "node:timers";

const { timeOrigin } = performance;
const elapsed = performance.now.bind(performance);

export const { setTimeout, clearTimeout, setImmediate }: typeof timers = timers;

/** Milliseconds since the epoch. */
export function now(): number {
  return Math.round(timeOrigin + elapsed());
}
