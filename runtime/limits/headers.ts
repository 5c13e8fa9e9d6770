// The rate-limit headers of OpenAI, Azure, Groq and Anthropic.
import { headerOf } from "../classify/evidence.js";
import type { Loose } from "../shape.js";
import type { Cost } from "./costs.js";

/** What one response says about one limit. */
export interface Reading {
  unit: keyof Cost;
  limit: number;
  remaining: number;
  /** How much of it comes back each millisecond. */
  rate: number;
}

const MINUTE_MS = 60_000;
/** A limit that takes longer to come back is a quota, such as Groq's requests a day, and is not waited for. */
const LONGEST_RESET_MS = 120_000;
const UNIT_MS: Record<string, number> = { h: 3_600_000, m: MINUTE_MS, s: 1000, ms: 1, "": 1000 };

/** "6m0s", "7.66s", "120ms" or a number of seconds. 0 for anything else. */
function durationMs(text = ""): number {
  if (!/^[\d.hms]{1,30}$/.test(text)) return 0;
  const parts = [...text.matchAll(/([\d.]+)(ms|[hms]|)/g)];
  return parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * UNIT_MS[unit!]!, 0) || 0;
}

function readingOf(unit: Reading["unit"], field: (name: string) => string | undefined): Reading | undefined {
  const limit = Number(field("limit"));
  if (!(limit > 0 && limit < Infinity)) return undefined;
  const remaining = Math.min(limit, Number(field("remaining") || NaN));
  const periodMs = durationMs(field("renewalperiod")) || MINUTE_MS;
  const resetMs = durationMs(field("reset"));
  // Azure says -1 where it does not know.
  if (!(remaining >= 0) || Math.max(periodMs, resetMs) > LONGEST_RESET_MS) return undefined;
  // Some hosts use the same headers for a limit each second, which shows only in how soon it is back.
  return {
    unit,
    limit,
    remaining,
    rate: Math.max(limit / periodMs, resetMs && (limit - remaining) / resetMs),
  };
}

/** What a 429 has taught about a limit is kept for this long after the limit was last nearly used up. */
export const CAUTION_MS = 300_000;

export function isNearlyUsedUp({ limit, remaining }: Reading): boolean {
  return remaining < limit / 4;
}

export function readLimits(headers: Loose): Reading[] {
  const ofOpenAi = (unit: "requests" | "tokens"): Reading | undefined =>
    readingOf(unit, (field) => headerOf(headers, `x-ratelimit-${field}-${unit}`));
  const ofAnthropic = (unit: Reading["unit"], name: string): Reading | undefined =>
    readingOf(unit, (field) => headerOf(headers, `anthropic-ratelimit-${name}-${field}`));
  return [
    ofOpenAi("requests") ?? ofAnthropic("requests", "requests"),
    // Anthropic's "tokens" only repeats whichever of its other two is tighter.
    ofOpenAi("tokens") ?? ofAnthropic("inputTokens", "input-tokens") ?? ofAnthropic("tokens", "tokens"),
    ofAnthropic("outputTokens", "output-tokens"),
  ].filter((reading) => reading !== undefined);
}
