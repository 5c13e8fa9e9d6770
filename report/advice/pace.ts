import type { Attempt } from "../../runtime/log/records.js";
import { WINDOW_MS } from "../../runtime/limits/ledger.js";
import { entryOf } from "../figures/counts.js";

const MINUTE_MS = 60_000;
/** A week of traffic. Further minutes are left out. */
const MAX_MINUTES = 10_080;
/** A minute is at the limit if this many of its attempts, and this share, got a 429. */
const MIN_REFUSED = 3;
const MIN_REFUSED_SHARE = 0.1;
const MIN_LIMITED_MINUTES = 3;
/** How far from a limit the traffic of a minute at that limit may be. */
const TOLERANCE = 0.25;

interface Minute {
  /** The requests that would have been sent under a limit, which are all but the repeats after a 429. */
  wanted: number;
  refused: number;
  /** What the provider did not refuse. */
  requests: number;
  tokens: number;
}

export interface Limit {
  unit: "requests" | "tokens";
  perMinute: number;
  /** How many minutes were at it. */
  minutes: number;
  /** How much those minutes differ, as a share of `perMinute`. */
  spread: number;
  /** They differ less than chance would make them, so something has held the traffic at this level. */
  isCertain: boolean;
}

/** A span of time, in milliseconds since the epoch. */
class Span {
  from = Infinity;
  to = -Infinity;

  include(time: number): void {
    this.from = Math.min(this.from, time);
    this.to = Math.max(this.to, time);
  }
}

/** A fifth of the minutes may stray at each end: those in which a burst begins or ends. */
function levelsOf(minutes: Minute[], unit: Limit["unit"]): { low: number; median: number; high: number } {
  const amounts = minutes.map((minute) => minute[unit]).sort((a, b) => a - b);
  const strays = Math.ceil((amounts.length - 1) / 5);
  return {
    low: amounts[strays]!,
    median: amounts[Math.floor(amounts.length / 2)]!,
    high: amounts.at(-1 - strays)!,
  };
}

/**
 * A limit lets the same amount through in each minute that has 429s, and no more in any other. A provider
 * that sheds load refuses at any pace, and a limit of ours would only slow that traffic down.
 */
function plateauOf(all: Minute[], limited: Minute[], unit: Limit["unit"]): Limit | undefined {
  const { low, median, high } = levelsOf(limited, unit);
  const isLevel = low >= median * (1 - TOLERANCE) && levelsOf(all, unit).high <= median * (1 + TOLERANCE);
  if (!median || !isLevel) return undefined;
  const spread = (high - low) / median;
  // Random arrivals, n a minute, spread by 1.7 √n. This allows a third of that, and one request.
  const requests = levelsOf(limited, "requests").median;
  const isCertain = spread <= (0.6 * Math.sqrt(requests) + 1) / requests;
  return { unit, perMinute: median, minutes: limited.length, spread, isCertain };
}

/** The requests of one lane, minute by minute. */
export class Pace {
  sent = 0;
  refused = 0;
  /** Attempts that waited under a limit of the policy's own. */
  held = 0;
  readonly #minutes = new Map<number, Minute>();
  readonly #traffic = new Span();
  readonly #refusals = new Span();

  add({ kind, queuedFor, startedAt, inputTokens = 0, outputTokens = 0 }: Attempt, isRepeat: boolean): void {
    const minute = entryOf(this.#minutes, Math.floor(startedAt / MINUTE_MS), MAX_MINUTES, () => ({
      wanted: 0,
      refused: 0,
      requests: 0,
      tokens: 0,
    }));
    if (!minute) return;
    this.sent++;
    if (!isRepeat) minute.wanted++;
    if (queuedFor === "rate_limit") this.held++;
    this.#traffic.include(startedAt);
    if (kind === "rate_limit") {
      this.refused++;
      minute.refused++;
      this.#refusals.include(startedAt);
    } else {
      minute.requests++;
      minute.tokens += inputTokens + outputTokens;
    }
  }

  /** The first and the last minute are cut short by the log, and measure nothing. */
  get canMeasure(): boolean {
    return this.#minutes.size - 2 >= MIN_LIMITED_MINUTES;
  }

  /** Whether 429s came through at least half of the traffic's time, and not in one spell. */
  get isRefusedThroughout(): boolean {
    return this.#refusals.to - this.#refusals.from >= (this.#traffic.to - this.#traffic.from) / 2;
  }

  /** The limit that explains most of the 429s, if one does. */
  limit(): Limit | undefined {
    const all = this.#inOrder()
      .slice(1, -1)
      .map(([, minute]) => minute);
    const limited = all.filter(
      ({ refused, requests }) => refused >= Math.max(MIN_REFUSED, (refused + requests) * MIN_REFUSED_SHARE),
    );
    const refusedIn = (minutes: Minute[]): number => minutes.reduce((sum, { refused }) => sum + refused, 0);
    if (limited.length < MIN_LIMITED_MINUTES || refusedIn(limited) < refusedIn(all) / 2) return undefined;
    const plateaus = (["requests", "tokens"] as const).flatMap((unit) => plateauOf(all, limited, unit) ?? []);
    return plateaus.sort((a, b) => a.spread - b.spread)[0];
  }

  /** The longest queue that is left at the end of a minute, and one more window for how the requests fall within it. */
  longestQueueMs({ unit, perMinute }: Limit): number {
    let [queuedMs, longestMs, previous] = [0, 0, -Infinity];
    let size = 1;
    for (const [index, minute] of this.#inOrder()) {
      size = minute[unit] / minute.requests || size;
      const idleMs = (index - previous - 1) * MINUTE_MS;
      const workMs = ((minute.wanted * size) / perMinute) * WINDOW_MS;
      queuedMs = Math.max(0, Math.max(0, queuedMs - idleMs) + workMs - MINUTE_MS);
      longestMs = Math.max(longestMs, queuedMs);
      previous = index;
    }
    return Math.round(longestMs + WINDOW_MS);
  }

  #inOrder(): [number, Minute][] {
    return [...this.#minutes].sort(([a], [b]) => a - b);
  }
}
