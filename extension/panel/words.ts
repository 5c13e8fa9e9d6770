// What both the page and the filter say, so that whatever is shown can be searched for.
import { attemptLabel, type Outcome, type Run } from "../../report/index.js";
import type { CallLabel } from "./protocol.js";

export const GLYPHS: Record<Outcome, string> = {
  "in flight": "…",
  unfinished: "⊘",
  success: "✓",
  recovered: "↻",
  fallback: "↪",
  cached: "▤",
  degraded: "▽",
  failed: "✕",
  aborted: "■",
};

const MAX_LABELS = 4;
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

export function attemptCount({ end, attempts }: Run): string {
  return String(end?.attempts ?? attempts.length);
}

/** Such as "503 → 503 → ok". */
export function trailInWords({ attempts }: Run): string {
  const labels = attempts.map(attemptLabel);
  return (labels.length > MAX_LABELS ? [...labels.slice(0, 2), "…", labels.at(-1)] : labels).join(" → ");
}
