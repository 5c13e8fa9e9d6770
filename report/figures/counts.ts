// A log can name any number of kinds, tiers or calls, so every table of them has a limit.

const MAX_KEYS = 50;

/** The entry for `key`, made if there is room for it. */
export function entryOf<Key, Entry>(
  table: Map<Key, Entry>,
  key: Key,
  limit: number,
  make: () => Entry,
): Entry | undefined {
  let entry = table.get(key);
  if (entry === undefined && table.size < limit) table.set(key, (entry = make()));
  return entry;
}

/** How often each word has been seen. Those past the limit count as "other". */
export class Counts {
  readonly #counts = new Map<string, number>();

  add(word: string): void {
    const key = this.#counts.size < MAX_KEYS || this.#counts.has(word) ? word : "other";
    this.#counts.set(key, (this.#counts.get(key) ?? 0) + 1);
  }

  /** The most frequent first. */
  toObject(): Record<string, number> {
    return Object.fromEntries([...this.#counts].sort((a, b) => b[1] - a[1]));
  }
}
