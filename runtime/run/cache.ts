import { detach, isObject, isResponse, streamOf } from "../shape.js";
import type { CacheOptions } from "./types.js";

/** What a store holds. Stores outlive releases, so a change here needs a new `v` and a reader for this one. */
export interface CacheEntry {
  v: 1;
  storedAt: number;
  value: unknown;
}

/** Orders fields, and refuses any part that JSON would drop: two tenants' keys must never become equal. */
function canonical(_name: string, part: unknown): unknown {
  if (typeof part === "bigint" || (typeof part === "number" && !Number.isFinite(part)))
    return { $: `${part}` };
  if (part === undefined || /^[fs][uy]/.test(typeof part)) throw new TypeError();
  if (!isObject(part) || Array.isArray(part)) return part;
  if (Symbol.iterator in part) return { $: [...(part as unknown as Iterable<unknown>)] };
  const entries = Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1));
  if (!entries.length && part.constructor && part.constructor.name !== "Object") throw new TypeError();
  return Object.fromEntries(entries);
}

async function hashKey(policyName: string, key: unknown): Promise<string | undefined> {
  try {
    if ([key].flat().includes(null)) return undefined;
    const text = JSON.stringify([policyName, key], canonical);
    const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
    return `llm-recourse:${Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
  } catch {
    return undefined;
  }
}

/** One run's place in a store. The key is taken at once, before the caller can change what it refers to. */
export class CacheSlot {
  readonly #key: Promise<string | undefined>;
  readonly #options: CacheOptions;

  constructor(policyName: string, options: CacheOptions) {
    this.#options = options;
    this.#key = hashKey(policyName, options.key);
  }

  /** Resolves once the write has been handed to the store, without waiting for the store. */
  async write(value: unknown, storedAt: number): Promise<void> {
    const { store, ttlMs } = this.#options;
    const key = await this.#key;
    detach(() => {
      // A body can be read only once, so it cannot be served again.
      if (!key || isResponse(value) || streamOf(value)) return undefined;
      return store.set(key, { v: 1, storedAt, value } satisfies CacheEntry as never, ttlMs);
    });
  }

  async read(now: number): Promise<CacheEntry | undefined> {
    const { store, ttlMs = Infinity } = this.#options;
    const key = await this.#key;
    const entry = key && (await store.get(key));
    return isObject(entry) && entry.v === 1 && now - entry.storedAt <= ttlMs
      ? (entry as CacheEntry)
      : undefined;
  }
}
