import { CAUTION_MS, isNearlyUsedUp, type Reading } from "./headers.js";

/** After a refusal, this share of the limit is left unused for a while, to take up our errors. */
const RESERVE = 0.1;
const SCALE_STEP = 1.25;
const MAX_SCALE = 8;
/** Anthropic rounds what remains to a thousand tokens. */
const ROUNDING = 1000;

/** A request, as one meter sees it. */
export interface Metered {
  sentAt: number;
  cost: number;
}

/** One of a provider's limits, as a bucket that refills evenly. Each response says how full it really is. */
export class Meter {
  #reading: Reading;
  #level: number;
  #levelAt: number;
  /** What the provider counts for each token that we foresee. It may count `max_tokens`, or leave out cached input. */
  #scale = 1;
  #cautiousUntil = 0;
  #scaledUpAt = -Infinity;

  constructor(reading: Reading, now: number) {
    this.#reading = reading;
    this.#level = reading.remaining;
    this.#levelAt = now;
  }

  get limit(): number {
    return this.#reading.limit;
  }

  /** A request that has fallen short before asks for twice the room each time. */
  readyAt(cost: number, shortfalls: number, now: number): number {
    const { limit, rate, unit } = this.#reading;
    if (!cost) return 0;
    const reserve = now < this.#cautiousUntil ? RESERVE * limit : 0;
    const room = unit === "requests" ? cost : cost * this.#scale * 2 ** shortfalls;
    const lack = Math.min(limit, room + reserve) - this.#level;
    return lack > 0 ? this.#levelAt + Math.ceil(lack / rate) : 0;
  }

  spend(cost: number, now: number): void {
    const { limit, rate } = this.#reading;
    this.#setLevel(Math.min(limit, this.#level + rate * (now - this.#levelAt)) - cost * this.#scale, now);
  }

  /** `sentSince` went out after the request that got this reading, and so is not in it. */
  update(reading: Reading, { sentAt }: Metered, sentSince: number, now: number): void {
    this.#reading = reading;
    if (now < this.#cautiousUntil && isNearlyUsedUp(reading)) this.#cautiousUntil = now + CAUTION_MS;
    this.#setLevel(reading.remaining + reading.rate * (now - sentAt) - sentSince * this.#scale, now);
  }

  /** An accepted request has cost no more than all that is gone. If some has come back since, we err towards sending. */
  accepted({ unit, limit, remaining }: Reading, { cost }: Metered): void {
    if (unit !== "requests" && cost)
      this.#scale = Math.min(this.#scale, (limit - remaining + ROUNDING) / cost);
  }

  /** Takes a 429. If this limit can explain it, gives the time that a bucket would need to make room. */
  refused(
    { unit, limit, remaining, rate }: Reading,
    { sentAt, cost }: Metered,
    now: number,
  ): number | undefined {
    if (remaining >= (unit === "requests" ? 1 : Math.max(limit / 2, 2 * cost))) return undefined;
    this.#cautiousUntil = now + CAUTION_MS;
    const foreseen = cost * Math.max(1, this.#scale);
    if (unit !== "requests" && remaining >= cost * this.#scale && sentAt > this.#scaledUpAt) {
      this.#scale = Math.min(MAX_SCALE, SCALE_STEP * Math.max(1, this.#scale));
      this.#scaledUpAt = now;
    }
    return foreseen / rate;
  }

  #setLevel(level: number, now: number): void {
    this.#level = Math.max(0, Math.min(this.#reading.limit, level));
    this.#levelAt = now;
  }
}
