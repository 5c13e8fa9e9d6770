import { loggedName } from "../log/records.js";
import { isObject } from "../shape.js";
import { clientName } from "./client-name.js";
import type { HealthSettings } from "./health-settings.js";
import { healthOf, type TierHealth } from "./report.js";
import type { HealthLink, Join, SharedHealth } from "./shared.js";
import { type Named, namesOf, Switches } from "./switches.js";
import { Target } from "./target.js";
import { addressName } from "./target-name.js";

const FORGET_AFTER_MS = 300_000;
const MAX_IDLE_TARGETS = 5000;
const FIRST_SWEEP_AT = 256;

interface Identity {
  name: string;
  /** The name means nothing to other processes. */
  isLocal: boolean;
}

/** A tier's name, and the `target` option that applies to it. */
export interface Destination extends Pick<Named, "name" | "isInherited"> {
  target: string | object | null | undefined;
}

function isStale({ lastUsed, condition: { breaker, pacer } }: Target, now: number): boolean {
  return now - Math.max(lastUsed, breaker?.probeAt ?? 0, pacer.pausedUntil) > FORGET_AFTER_MS;
}

function hasNews({ condition, limiter }: Target, now: number): boolean {
  const { hasEverFailed, breakerState, pacer } = condition;
  return hasEverFailed || breakerState !== "closed" || pacer.isPacing || limiter?.isCounting(now) === true;
}

/** One policy's targets. Idle ones are swept as new ones arrive, so no timer is needed. */
export class Targets {
  readonly #byKey = new Map<string, Target>();
  readonly #objectNames = new WeakMap<object, string>();
  readonly #switches = new Switches();
  readonly #settings: HealthSettings;
  readonly #link: HealthLink | undefined;
  #objectCount = 0;
  #sweepAt = FIRST_SWEEP_AT;

  constructor(settings: HealthSettings, shared: SharedHealth | undefined) {
    this.#settings = settings;
    this.#link = (shared?.join as Join | undefined)?.(settings, this.#byKey, this.#switches);
  }

  get({ target: owner, name: tier, isInherited }: Destination, now: number): Target {
    const { name, isLocal } = this.identify(owner ?? "");
    const key = name ? `${name}\0${tier}` : tier;
    const known = this.#byKey.get(key);
    if (known && (known.isInUse || !isStale(known, now))) return known;

    if (this.#byKey.size >= this.#sweepAt) this.#sweep(now);
    const link = isLocal ? undefined : this.#link;
    const target = new Target(
      { name: name || "default", tier, isInherited },
      { settings: this.#settings, switches: this.#switches, onResult: link?.reported.bind(link) },
    );
    this.#byKey.set(key, target);
    link?.added(target);
    return target;
  }

  health(): TierHealth[] {
    const now = this.#settings.clock.now();
    // A stream is shown, but does not count as use: one that its reader has abandoned would keep the target for ever.
    const targets = [...this.#byKey.values()].filter(
      (target) => target.isInUse || target.streams > 0 || !isStale(target, now),
    );
    const known = new Set(targets.flatMap(namesOf));
    const unmet = [...this.#switches.off.values()].filter((name) => name && !known.has(name)) as string[];
    return [
      ...targets.map((target) => healthOf(target, now)),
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
    this.#switches.set(name, isOn);
    this.#link?.switched(name, isOn);
    for (const target of this.#byKey.values()) target.wakeIfDisabled();
  }

  reset(): void {
    this.#switches.off.clear();
    for (const target of this.#byKey.values()) target.reset();
  }

  forgetSimulated(): void {
    for (const target of this.#byKey.values()) {
      const { breakerState, pacer } = target.condition;
      const hasRealTrouble = !target.isSimulated && (breakerState !== "closed" || pacer.isPacing);
      if (target.log.hasEverSimulated && !hasRealTrouble) target.reset();
    }
  }

  /** A list is known by its parts, and an object that is not an SDK client by its identity. */
  identify(owner: string | object): Identity {
    if (typeof owner === "string") return { name: owner, isLocal: false };
    if (!Array.isArray(owner) || !owner.length) return this.#identifyObject(owner);
    const parts = owner.map((part: unknown) =>
      (isObject(part) || typeof part === "function") && !(part instanceof URL)
        ? this.#identifyObject(part)
        : { name: addressName(String(part ?? "")), isLocal: false },
    );
    return {
      name: parts
        .map(({ name }) => name)
        .join(" ")
        .trim(),
      isLocal: parts.some(({ isLocal }) => isLocal),
    };
  }

  #identifyObject(owner: object): Identity {
    const name = clientName(owner);
    if (name) return { name, isLocal: false };
    if (!this.#objectNames.has(owner)) this.#objectNames.set(owner, `object #${++this.#objectCount}`);
    return { name: this.#objectNames.get(owner)!, isLocal: true };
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
