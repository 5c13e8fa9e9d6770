import { aCount, atLeast, fields } from "../check.js";
import type { CacheStore } from "../run/types.js";

export interface MemoryCacheOptions {
  /** Beyond this, the entry that was used longest ago goes. Default 1000. */
  maxEntries?: number;
  /** Default: entries do not expire. */
  ttlMs?: number;
}

/** A bounded store in this process's memory. It keeps the answers themselves, not copies. */
export function memoryCache(options: MemoryCacheOptions = {}): CacheStore {
  fields({ maxEntries: aCount, ttlMs: atLeast(1) })(options, "memoryCache");
  const { maxEntries = 1000, ttlMs: defaultTtlMs = Infinity } = options;
  const entries = new Map<string, { entry: unknown; expiresAt: number }>();
  return {
    get(key) {
      const found = entries.get(key);
      entries.delete(key);
      if (!found || found.expiresAt < Date.now()) return undefined;
      entries.set(key, found);
      return found.entry;
    },
    set(key, entry, ttlMs = defaultTtlMs) {
      entries.delete(key);
      entries.set(key, { entry, expiresAt: Date.now() + ttlMs });
      if (entries.size > maxEntries) entries.delete(entries.keys().next().value!);
    },
  };
}
