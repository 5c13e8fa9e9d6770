import { type Evidence, headerOf } from "./evidence.js";

/** The default of `maxRetryAfterMs`. */
export const LONGEST_HINT_MS = 300_000;

const NUMBER = /^\s*\d+(\.\d+)?\s*$/;
const SPOKEN =
  /(?:(?:try again|retry) (?:in|after)|wait(?= \d)) (?:(\d+) ?m(?:in(?:ute)?s?)?(?![a-z]) ?)?(?:([\d.]+) ?(ms|milli|s(?:ec|\b)))?/i;

/** The wait that the provider asked for, in a header or else in the body. Junk gives `undefined`. */
export function retryAfterMs({ headers, retryDelay, text }: Evidence, now: number): number | undefined {
  const precise = headerOf(headers, "retry-after-ms") ?? "";
  if (NUMBER.test(precise)) return Number(precise);

  const header = headerOf(headers, "retry-after") ?? "";
  if (NUMBER.test(header)) return Math.round(Number(header) * 1000);
  // Date.parse takes nearly anything ("-1" is a year), so insist on a time of day.
  const date = /\d:\d\d:\d\d/.test(header) ? Date.parse(header) : NaN;
  // Against the server's own Date, a wrong local clock does not matter.
  if (date) return Math.max(0, date - (Date.parse(headerOf(headers, "date") ?? "") || now));

  const [, minutes = 0, amount = 0, unit = ""] =
    SPOKEN.exec(retryDelay ? `retry in ${retryDelay}` : text) ?? [];
  return Math.round(Number(minutes) * 60_000 + Number(amount) * (/^m/i.test(unit) ? 1 : 1000)) || undefined;
}
