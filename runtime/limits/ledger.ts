/** A minute, and a second for a request that reaches the provider more slowly than one sent a minute later. */
export const WINDOW_MS = 61_000;

export interface Amounts {
  requests: number;
  tokens: number;
}

export interface Entry extends Amounts {
  readonly sentAt: number;
}

/**
 * What has been sent to a target in the last minute. Whoever keeps that within a limit stays within it whether
 * the provider counts by fixed minutes, by a sliding minute or with a bucket that refills.
 */
export class Ledger {
  readonly #entries = new Set<Entry>();
  readonly #total: Amounts = { requests: 0, tokens: 0 };

  totalAt(now: number): Readonly<Amounts> {
    for (const entry of this.#entries) {
      if (entry.sentAt + WINDOW_MS > now) break;
      this.correct(entry, { requests: 0, tokens: 0 });
      this.#entries.delete(entry);
    }
    return this.#total;
  }

  add({ requests, tokens }: Amounts, now: number): Entry {
    this.totalAt(now);
    const entry = { requests: 0, tokens: 0, sentAt: now };
    this.#entries.add(entry);
    this.correct(entry, { requests, tokens });
    return entry;
  }

  correct(entry: Entry, amounts: Amounts): void {
    if (!this.#entries.has(entry)) return;
    for (const unit of ["requests", "tokens"] as const) {
      // Whole numbers, so that the total does not drift.
      const amount = Math.floor(amounts[unit]);
      this.#total[unit] += amount - entry[unit];
      entry[unit] = amount;
    }
  }

  /** The tokens that will still count at `time`, if nothing more is sent. */
  tokensAt(time: number): number {
    return [...this.#entries].reduce(
      (sum, { sentAt, tokens }) => sum + (sentAt + WINDOW_MS > time ? tokens : 0),
      0,
    );
  }

  /** When `cost` will fit within `limits`. One that is above a limit waits until nothing else is counted. */
  readyAt(cost: Amounts, limits: Amounts, now: number): number {
    let { requests, tokens } = this.totalAt(now);
    const fits = (used: number, unit: keyof Amounts): boolean =>
      used <= Math.max(0, limits[unit] - Math.floor(cost[unit]));
    let readyAt = 0;
    for (const entry of this.#entries) {
      if (fits(requests, "requests") && fits(tokens, "tokens")) break;
      requests -= entry.requests;
      tokens -= entry.tokens;
      readyAt = entry.sentAt + WINDOW_MS;
    }
    return readyAt;
  }
}
