import type { Amounts } from "./ledger.js";

/** Each counts over any minute, for each target by itself. */
export interface RateLimit {
  /** A selector for the requests that it applies to. Default: those for which no other entry sets that limit. */
  for?: string;
  requestsPerMinute?: number;
  /** Input and output together. */
  tokensPerMinute?: number;
}

export interface Limits extends Amounts {
  /** Those of the selectors that chose them which pick only some of a target's requests. The others are counted apart. */
  scope: string;
  isAzure: boolean;
}

/** The limits for a request that the selectors in `names` pick. Where several entries apply, the lowest holds. */
export function limitsFor(
  entries: readonly RateLimit[],
  names: readonly string[],
  partial: readonly unknown[],
): Limits | undefined {
  const picked = entries.filter((entry) => entry.for && names.includes(entry.for));
  const general = entries.filter((entry) => !entry.for);
  const lowest = (field: "requestsPerMinute" | "tokensPerMinute"): number => {
    const applicable = picked.some((entry) => entry[field]) ? picked : general;
    return Math.min(...applicable.map((entry) => entry[field] ?? Infinity));
  };
  const [requests, tokens] = [lowest("requestsPerMinute"), lowest("tokensPerMinute")];
  const scope = picked
    .map((entry) => entry.for)
    .filter((name) => partial.includes(name))
    .join();
  return Math.min(requests, tokens) < Infinity
    ? { requests, tokens, scope, isAzure: names.includes("azure") }
    : undefined;
}
