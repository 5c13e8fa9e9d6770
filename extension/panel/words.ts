// What both the page and the filter say, so that whatever is shown can be searched for.
import type { CallLabel } from "./protocol.js";

const CLOCK = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" } as const;

export interface TimeWords {
  /** Such as "09:05:31". */
  clock(time: number): string;
  /** Such as "Dec 29". */
  day(time: number): string;
  /** Such as "Dec 29, 2026, 09:05:31". */
  full(time: number): string;
}

export function timeWords(timeZone?: string): TimeWords {
  const formatOf = (options: Intl.DateTimeFormatOptions): ((time: number) => string) =>
    new Intl.DateTimeFormat("en", { ...options, timeZone }).format;
  return {
    clock: formatOf(CLOCK),
    day: formatOf({ month: "short", day: "numeric" }),
    full: formatOf({ year: "numeric", month: "short", day: "numeric", ...CLOCK }),
  };
}

/** Such as ":12", or ":12?" for a line that may have moved. */
export function lineInWords({ line, isSure }: CallLabel): string {
  return line === undefined ? "" : `:${line}${isSure ? "" : "?"}`;
}

export function callInWords(call: CallLabel): string {
  const source = call.path && call.path + lineInWords(call);
  return [call.name, source].filter(Boolean).join(" ") || "unknown";
}
