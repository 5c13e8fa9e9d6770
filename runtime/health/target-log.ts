import {
  type Attempt,
  type BreakerState,
  loggedName,
  type LogRecord,
  type PauseRecord,
} from "../log/records.js";
import type { HealthSettings } from "./health-settings.js";
import type { Named } from "./switches.js";

/** A real failure this long after the last simulated one is trouble in its own right. */
const SIMULATED_LASTS_MS = 60_000;
/** Each 429 of a burst moves the end of a pause a little. */
const SAME_PAUSE_MS = 1000;

/** Writes one target's records, and knows whether its state follows from simulated failures. */
export class TargetLog {
  readonly #target: Named;
  readonly #settings: HealthSettings;
  #simulatedAt: number | undefined;
  #pausedUntil = -Infinity;

  constructor(target: Named, settings: HealthSettings) {
    this.#target = target;
    this.#settings = settings;
  }

  get isSimulated(): boolean {
    return this.#simulatedAt !== undefined;
  }

  noteAttempt({ simulated, status }: Attempt, now: number): void {
    if (simulated) this.#simulatedAt = now;
    else if (status === "failed" && now - (this.#simulatedAt ?? now) > SIMULATED_LASTS_MS)
      this.forgetSimulated();
  }

  forgetSimulated(): void {
    this.#simulatedAt = undefined;
  }

  breaker(state: BreakerState, openForMs: number | undefined, now: number): void {
    this.#write("breaker", { state, openForMs }, now);
  }

  pause(reason: PauseRecord["reason"], until: number, now: number): void {
    if (until <= now || until < this.#pausedUntil + SAME_PAUSE_MS) return;
    this.#pausedUntil = until;
    this.#write("pause", { reason, pausedForMs: until - now }, now);
  }

  #write(type: "breaker" | "pause", fields: object, now: number): void {
    const { name: policy, clock, emit } = this.#settings;
    const { name, tier } = this.#target;
    const stamp = { v: 1, type, time: clock.wallTime(now), policy, target: loggedName(name), tier };
    emit?.({ ...stamp, ...fields, ...(this.isSimulated && { simulated: true }) } as LogRecord);
  }
}
