/** To three significant digits, so that any number of durations fit into a few thousand counts. */
function rounded(ms: number): number {
  let unit = 1;
  while (ms >= 1000 * unit) unit *= 10;
  return Math.round(ms / unit) * unit;
}

/** Durations, for their percentiles. */
export class Distribution {
  count = 0;
  readonly #counts = new Map<number, number>();

  add(ms: number): void {
    const key = rounded(ms);
    this.#counts.set(key, (this.#counts.get(key) ?? 0) + 1);
    this.count++;
  }

  /** The least duration that `share` of them do not exceed. 0 if there is none. */
  percentile(share: number): number {
    let remaining = Math.ceil(this.count * share);
    for (const [ms, count] of [...this.#counts].sort((a, b) => a[0] - b[0])) {
      remaining -= count;
      if (remaining <= 0) return ms;
    }
    return 0;
  }

  /** How many are longer than `limitMs`, and their sum. */
  above(limitMs: number): { count: number; totalMs: number } {
    const found = { count: 0, totalMs: 0 };
    for (const [ms, count] of this.#counts) {
      if (ms <= limitMs) continue;
      found.count += count;
      found.totalMs += ms * count;
    }
    return found;
  }
}
