import type { Span } from "../../../report/index.js";
import { type TimeWords, timeWords } from "../words.js";

export const TIMES: TimeWords = timeWords();

/** A time of day is enough only if all the runs are today's. */
export function needsDates({ from, to }: Span): boolean {
  const today = new Date().toDateString();
  return to > 0 && [from, to].some((time) => new Date(time).toDateString() !== today);
}

export function timeOf(time: number, hasDate: boolean): string {
  return hasDate ? `${TIMES.day(time)} ${TIMES.clock(time)}` : TIMES.clock(time);
}
