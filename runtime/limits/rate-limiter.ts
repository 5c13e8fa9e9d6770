import type { Attempt } from "../log/records.js";
import { limitedInputTokens } from "../log/usage.js";
import { Costs } from "./costs.js";
import type { Demand } from "./demand.js";
import { type Amounts, Ledger, WINDOW_MS } from "./ledger.js";
import type { Gate, Waiter } from "./queue.js";
import type { Limits } from "./rate-limit.js";

/** So many requests may go at once. More are spread over the minute, since Azure checks every 1 or 10 seconds. */
const BURST = 10;
/** Requests that go out of turn leave this share of the tokens alone, to take up estimates that fall short. */
const RESERVE = 0.015;

/** This instance's part of a limit that holds for a fleet. */
export interface FleetShare {
  /** `Infinity` while the rest of the fleet has it. */
  readyAt(cost: Amounts, now: number): number;
  spend(cost: Amounts): void;
}

/** Keeps a target's requests within the user's `rateLimit`. */
export class RateLimiter implements Gate {
  readonly name = "rate_limit";
  readonly ledger: Ledger = new Ledger();
  readonly shares: FleetShare[] = [];
  readonly #costs: Costs;
  /** The requests since the last lull, and when the last of them would have gone at an even pace. */
  #stretch = { requests: 0, evenAt: -Infinity };

  constructor(
    readonly limits: Limits,
    readonly warn: (message: string) => void,
  ) {
    this.#costs = new Costs(limits.tokens);
  }

  /** A guess from the text is rough, so what cannot be cached must be twice the limit before it is sure not to fit. */
  canEverFit({ tokens, guess }: Demand): boolean {
    return (
      (tokens ?? ((guess?.inputTokens ?? 0) - (guess?.cacheable?.().at(-1)?.tokens ?? 0)) / 2) <=
      this.limits.tokens
    );
  }

  readyAt(demand: Demand, now: number): number {
    const cost = this.#costOf(demand);
    const readyAt = this.#readyHereAt(cost, now);
    return readyAt > now ? readyAt : Math.max(0, ...this.shares.map((share) => share.readyAt(cost, now)));
  }

  /** While a large request waits for room: one that fits now, and still leaves it its room in time. */
  choose(waiters: readonly Waiter[], now: number): Waiter | undefined {
    const { ledger, limits } = this;
    const cost = this.#costOf(waiters[0]!.demand);
    const turnAt = ledger.readyAt(cost, { ...limits, requests: Infinity }, now);
    if (turnAt <= now) return undefined;
    const takenThen = ledger.tokensAt(turnAt) + cost.tokens;
    const spare = limits.tokens - Math.max(ledger.tokensAt(now) + RESERVE * limits.tokens, takenThen);
    return spare > 0 ? waiters.find(({ demand }) => this.#costs.of(demand) <= spare) : undefined;
  }

  /** What the call needs of the fleet, unless this instance's own count holds it back anyway. */
  wantOfFleet(demand: Demand, now: number): Amounts | undefined {
    const cost = this.#costOf(demand);
    return this.#readyHereAt(cost, now) > now ? undefined : cost;
  }

  /** Counts a request. Gives the function that puts what its attempt used in place of what was foreseen. */
  admit(demand: Demand, now: number): (attempt: Attempt) => void {
    const cost = this.#costOf(demand);
    this.#costs.sent(demand, now);
    const entry = this.ledger.add(cost, now);
    for (const share of this.shares) share.spend(cost);
    const gapMs = WINDOW_MS / this.limits.requests;
    if (now > this.#stretch.evenAt + gapMs) this.#stretch = { requests: 0, evenAt: now };
    this.#stretch.requests++;
    this.#stretch.evenAt = Math.min(this.#stretch.evenAt + gapMs, now + BURST * gapMs);
    return (attempt) => this.ledger.correct(entry, this.#used(demand, attempt) ?? entry);
  }

  /** Absent for an attempt that failed although the provider may have been at work. */
  #used(demand: Demand, attempt: Attempt): Amounts | undefined {
    const { status, kind, simulated, httpStatus = 0, outputTokens } = attempt;
    if (simulated) return { requests: 0, tokens: 0 };
    // After a 429 the room is not really there, and handing it on would only get the next request refused.
    if (httpStatus >= 400 && kind !== "rate_limit") return { requests: 1, tokens: 0 };
    if (status !== "success" && outputTokens === undefined) return undefined;
    const tokens = this.#costs.learn(demand, limitedInputTokens(attempt), outputTokens);
    if (tokens === undefined && this.limits.tokens < Infinity) {
      this.warn(
        "rateLimit.tokensPerMinute cannot count a call whose answer has no usage. Give the run `tokens`, or call reportUsage",
      );
    }
    return { requests: 1, tokens: tokens ?? 0 };
  }

  #costOf(demand: Demand): Amounts {
    return { requests: 1, tokens: this.#costs.of(demand) };
  }

  #readyHereAt(cost: Amounts, now: number): number {
    const { ledger, limits } = this;
    const used = ledger.totalAt(now);
    // Where tokens may run out first, an even pace would leave some of them unused.
    const isSpread = limits.isAzure || (2 * used.tokens) / limits.tokens < used.requests / limits.requests;
    const evenAt = isSpread && this.#stretch.requests >= BURST ? this.#stretch.evenAt : 0;
    return Math.max(evenAt, ledger.readyAt(cost, limits, now));
  }
}
