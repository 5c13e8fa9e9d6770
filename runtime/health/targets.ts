import { loggedName } from "../log/records.js";
import { fingerprint } from "./address.js";
import type { HealthSettings } from "./health-settings.js";
import type { Identity } from "./identity.js";
import { healthOf, type TierHealth } from "./report.js";
import type { HealthLink, Join, SharedHealth } from "./shared.js";
import { Switches } from "./switches.js";
import { Target } from "./target.js";

const FORGET_AFTER_MS = 300_000;
const MAX_IDLE_TARGETS = 5000;
const FIRST_SWEEP_AT = 256;

function isStale({ isInUse, lastUsed, breaker }: Target, now: number): boolean {
  return !isInUse && now - Math.max(lastUsed, breaker.probeAt) > FORGET_AFTER_MS;
}

function hasNews({ hasFailed, breaker, limiter }: Target, now: number): boolean {
  return hasFailed || breaker.state !== "closed" || Boolean(limiter?.ledger.totalAt(now).requests);
}

/** One policy's targets. Idle ones are swept as new ones arrive, so no timer is needed. */
export class Targets {
  readonly switches: Switches = new Switches();
  readonly #byKey = new Map<string, Target>();
  readonly #settings: HealthSettings;
  readonly #link: HealthLink | undefined;
  #sweepAt = FIRST_SWEEP_AT;

  constructor(settings: HealthSettings, shared: SharedHealth | undefined) {
    this.#settings = settings;
    this.#link = (shared?.join as Join | undefined)?.(settings, this.#byKey, this.switches);
  }

  get(identity: Identity, now: number): Target {
    const key = `${identity.key}\0${identity.limits?.scope}`;
    let target = this.#byKey.get(key);
    if (!target || isStale(target, now)) {
      if (this.#byKey.size >= this.#sweepAt) this.#sweep(now);
      this.#byKey.set(key, (target = new Target(identity, this.#settings, this.#link)));
    }
    target.lastUsed = now;
    if (identity.storedKey) this.#link?.reached(target, identity.storedKey);
    return target;
  }

  health(): TierHealth[] {
    const now = this.#settings.clock.now();
    // A stream is shown, but does not count as use: one that its reader has abandoned would keep the target for ever.
    const targets = [...this.#byKey.values()].filter((target) => target.streams || !isStale(target, now));
    const known = new Set(targets.flatMap(({ identity }) => identity.selectors));
    const unmet = [...this.switches.off.values()].filter((name) => name && !known.has(name)) as string[];
    return [
      ...targets.map((target) => healthOf(target, this.switches.isOff(target.identity.selectors), now)),
      ...unmet.map((name): TierHealth => ({
        target: "default",
        tier: loggedName(name),
        state: "disabled",
        calls: 0,
        queued: 0,
      })),
    ];
  }

  setSwitch(name: string, isOn: boolean): void {
    if (isOn) this.switches.off.delete(fingerprint(name));
    else this.switches.turnOff(fingerprint(name), name);
    this.#link?.switched(name, isOn);
  }

  reset(): void {
    this.switches.off.clear();
    for (const target of this.#byKey.values()) target.reset();
  }

  forgetSimulated(): void {
    for (const target of this.#byKey.values()) {
      const { cause } = target.breaker;
      if (cause ? cause.isSimulated : target.hasSimulated) target.reset();
    }
  }

  #sweep(now: number): void {
    const idle = [...this.#byKey].filter(([, target]) => !target.isInUse);
    idle.sort(([, a], [, b]) => b.lastUsed - a.lastUsed);
    let kept = 0;
    for (const [key, target] of idle) {
      if (hasNews(target, now) && !isStale(target, now) && kept < MAX_IDLE_TARGETS) kept++;
      else this.#byKey.delete(key);
    }
    this.#sweepAt = Math.max(FIRST_SWEEP_AT, this.#byKey.size * 2);
  }
}
