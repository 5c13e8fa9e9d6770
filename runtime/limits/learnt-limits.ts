import type { Failure } from "../classify/kinds.js";
import type { Cost } from "./costs.js";
import type { Demand } from "./demand.js";
import { CAUTION_MS, isNearlyUsedUp, type Reading } from "./headers.js";
import type { Ledger } from "./ledger.js";
import { Meter } from "./meter.js";

/** Before a target's first response, so many requests go at once, and twice as many after each such time. */
const FIRST_BURST = 16;
const DOUBLING_MS = 300;
/** A limit that changes twice in this time is several limits, of models or keys that share the target. */
const STEADY_MS = 60_000;
/** Hints are rounded up, and our idea of a request's cost is rough. */
const HINT_SLACK_MS = 2000;

export interface SentRequest {
  demand: Demand;
  cost: Cost;
  sentAt: number;
  /** All that had been sent, this request included. */
  totals: Cost;
}

/** The limits that a provider's headers tell of. They hold back only what the provider would refuse. */
export class LearntLimits {
  readonly #meters = new Map<keyof Cost, Meter>();
  readonly #ledger: Ledger;
  #totals: Cost = { requests: 0, tokens: 0, inputTokens: 0, outputTokens: 0 };
  #firstSentAt: number | undefined;
  #hasResponse = false;
  /** The place, in order of sending, of the request whose headers were last read. */
  #readUpTo = 0;
  #changedAt = -Infinity;
  #mixedUntil = 0;
  /** The provider gives its allowance back a minute after its use, and not evenly. */
  #countsMinutesUntil = 0;
  #emptyUntil = 0;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  get areKnown(): boolean {
    return this.#meters.size > 0;
  }

  /** A burst at an unknown target starts slowly, so that its first response can speak for the rest. */
  startReadyAt({ guess }: Demand): number {
    if (this.#hasResponse || !guess || this.#totals.requests < FIRST_BURST) return 0;
    return this.#firstSentAt! + Math.ceil(DOUBLING_MS * Math.log2((this.#totals.requests + 1) / FIRST_BURST));
  }

  readyAt(cost: Cost, { shortfalls }: Demand, now: number): number {
    if (now < this.#mixedUntil) return 0;
    if (now < this.#countsMinutesUntil)
      return Math.max(this.#emptyUntil, this.#readyByMinuteAt(cost.tokens * 2 ** shortfalls, now));
    let readyAt = 0;
    for (const [unit, meter] of this.#meters)
      readyAt = Math.max(readyAt, meter.readyAt(cost[unit], shortfalls, now));
    return readyAt;
  }

  sent(demand: Demand, cost: Cost, now: number): SentRequest {
    const before = this.#totals;
    this.#firstSentAt ??= now;
    this.#totals = {
      requests: before.requests + cost.requests,
      tokens: before.tokens + cost.tokens,
      inputTokens: before.inputTokens + cost.inputTokens,
      outputTokens: before.outputTokens + cost.outputTokens,
    };
    for (const [unit, meter] of this.#meters) meter.spend(cost[unit], now);
    return { demand, cost, sentAt: now, totals: this.#totals };
  }

  /** No `failure` is a success. */
  responded(request: SentRequest, readings: Reading[], failure: Failure | undefined, now: number): void {
    this.#hasResponse = true;
    if (!readings.length) return;
    if (now < this.#countsMinutesUntil && readings.some(isNearlyUsedUp))
      this.#countsMinutesUntil = now + CAUTION_MS;
    const isLatest = request.totals.requests > this.#readUpTo;
    const refillTimes = [];
    for (const reading of readings) {
      const { unit } = reading;
      const meter = this.#meterFor(reading, now);
      const metered = { sentAt: request.sentAt, cost: request.cost[unit] };
      if (!failure) meter.accepted(reading, metered);
      else if (failure.kind === "rate_limit") refillTimes.push(meter.refused(reading, metered, now));
      if (isLatest) meter.update(reading, metered, this.#totals[unit] - request.totals[unit], now);
    }
    if (isLatest) this.#keepOnly(readings, request);
    const explained = refillTimes.filter((ms) => ms !== undefined);
    if (explained.length) this.#fellShort(request, Math.max(...explained), failure!, now);
  }

  #readyByMinuteAt(tokens: number, now: number): number {
    const limitOf = (unit: keyof Cost): number => this.#meters.get(unit)?.limit ?? Infinity;
    const limits = {
      requests: limitOf("requests"),
      tokens: Math.min(limitOf("tokens"), limitOf("inputTokens")),
    };
    return this.#ledger.readyAt({ requests: 1, tokens }, limits, now);
  }

  #meterFor(reading: Reading, now: number): Meter {
    const known = this.#meters.get(reading.unit);
    if (known?.limit === reading.limit) return known;
    if (known) {
      // One response changes several limits at once.
      if (now > this.#changedAt && now - this.#changedAt < STEADY_MS) this.#mixedUntil = now + STEADY_MS;
      this.#changedAt = now;
    }
    const meter = new Meter(reading, now);
    this.#meters.set(reading.unit, meter);
    return meter;
  }

  #keepOnly(readings: Reading[], { totals }: SentRequest): void {
    this.#readUpTo = totals.requests;
    for (const unit of this.#meters.keys())
      if (!readings.some((reading) => reading.unit === unit)) this.#meters.delete(unit);
  }

  #fellShort({ demand }: SentRequest, refillMs: number, { retryAfterMs = 0 }: Failure, now: number): void {
    demand.shortfalls++;
    if (retryAfterMs <= 2 * refillMs + HINT_SLACK_MS || retryAfterMs > STEADY_MS + HINT_SLACK_MS) return;
    this.#countsMinutesUntil = now + CAUTION_MS;
    this.#emptyUntil = Math.max(this.#emptyUntil, now + retryAfterMs);
  }
}
