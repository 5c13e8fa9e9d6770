import type { Settings } from "../settings.js";
import type { Join } from "./shared.js";
import { Target } from "./target.js";

const FORGET_AFTER_MS = 300_000;
const MAX_IDLE_TARGETS = 5000;
const FIRST_SWEEP_AT = 256;

/** One policy's targets. Idle ones are swept as new ones arrive, so no timer is needed. */
export class Targets {
  readonly #byKey = new Map<string, Target>();
  readonly #objectNames = new WeakMap<object, string>();
  readonly #settings: Settings;
  #objectCount = 0;
  #sweepAt = FIRST_SWEEP_AT;

  constructor(settings: Settings) {
    this.#settings = settings;
    settings.link = (settings.health?.join as Join | undefined)?.(settings, this.#byKey);
  }

  get(owner: string | object | null | undefined, tier: string, now: number): Target {
    const name = typeof owner === "string" ? owner : owner ? this.#nameOf(owner) : "";
    const key = name ? `${name}\0${tier}` : tier;
    let target = this.#byKey.get(key);
    if (!target || (!target.users && this.#isStale(target, now))) {
      if (this.#byKey.size >= this.#sweepAt) this.#sweep(now);
      this.#byKey.set(key, (target = new Target(this.#settings, name || "default", tier)));
      this.#settings.link?.added(target);
    }
    target.lastUsed = now;
    return target;
  }

  #nameOf(owner: object): string {
    if (!this.#objectNames.has(owner)) this.#objectNames.set(owner, `object #${++this.#objectCount}`);
    return this.#objectNames.get(owner)!;
  }

  #isStale({ lastUsed, breaker, cooldown }: Target, now: number): boolean {
    return now - Math.max(lastUsed, breaker.probeAt, cooldown.until) > FORGET_AFTER_MS;
  }

  #sweep(now: number): void {
    const idle = [...this.#byKey].filter(([, target]) => !target.users);
    idle.sort(([, a], [, b]) => b.lastUsed - a.lastUsed);
    let kept = 0;
    for (const [key, target] of idle) {
      const hasNews =
        target.breaker.failures ||
        target.retriesOwed ||
        target.breaker.probeAt > now ||
        target.cooldown.until;
      if (!hasNews || this.#isStale(target, now) || ++kept > MAX_IDLE_TARGETS) this.#byKey.delete(key);
    }
    this.#sweepAt = Math.max(FIRST_SWEEP_AT, this.#byKey.size * 2);
  }
}
