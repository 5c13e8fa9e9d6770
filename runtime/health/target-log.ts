import {
  type Attempt,
  type BreakerState,
  loggedName,
  type LogRecord,
  type PauseRecord,
} from "../log/records.js";
import type { HealthSettings } from "./health-settings.js";
import type { Named } from "./switches.js";

/** Each 429 of a burst moves the end of a pause a little. */
const SAME_PAUSE_MS = 1000;

/** Writes one target's records, and knows whether its state follows from simulated failures. */
export class TargetLog {
  hasEverSimulated = false;
  readonly #target: Named;
  readonly #settings: HealthSettings;
  /** Simulated failures less real ones, since the target was last well. Absent if there has been none. */
  #simulatedLead: number | undefined;
  #pausedUntil = -Infinity;

  constructor(target: Named, settings: HealthSettings) {
    this.#target = target;
    this.#settings = settings;
  }

  get isSimulated(): boolean {
    return this.#simulatedLead !== undefined;
  }

  /** Trouble is real once real failures outnumber the simulated ones, or a real probe has failed. */
  noteAttempt({ simulated, status }: Attempt, isProbe: boolean): void {
    this.hasEverSimulated ||= simulated === true;
    if (simulated) this.#simulatedLead = (this.#simulatedLead ?? 0) + 1;
    else if (
      status === "failed" &&
      this.#simulatedLead !== undefined &&
      (isProbe || --this.#simulatedLead < 0)
    )
      this.forgetSimulated();
  }

  forgetSimulated(): void {
    this.#simulatedLead = undefined;
  }

  reset(): void {
    this.forgetSimulated();
    this.hasEverSimulated = false;
    this.#pausedUntil = -Infinity;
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
