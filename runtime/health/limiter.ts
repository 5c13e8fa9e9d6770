import type { Failure } from "../classify/kinds.js";
import { Backlog, type Waiting } from "./backlog.js";
import type { HealthSettings } from "./health-settings.js";
import type { Attempt } from "../log/records.js";
import { headersOf } from "../log/usage.js";
import { type Cost, Costs } from "../limits/costs.js";
import type { Demand } from "../limits/demand.js";
import { readLimits } from "../limits/headers.js";
import { LearntLimits, type SentRequest } from "../limits/learnt-limits.js";
import { type Amounts, type Entry, Ledger } from "../limits/ledger.js";

/** A request of unknown size counts as this share of the limit until one has been answered. */
const UNKNOWN_SHARE = 0.1;
/** A guess from the text must be this many times the limit before it is sure not to fit. */
const GUESS_MARGIN = 2;
/** Requests that left together do not lapse in the very same millisecond. */
const OVERTAKING_SLACK_MS = 1000;
/** Calls that go out of turn leave this share of the tokens alone, to take up estimates that fall short. */
const OVERTAKING_RESERVE = 0.02;
/** Under a learnt limit, overtakers may put off a turn by so many times its wait, and by no more than this. */
const GIVING_WAY = { times: 3, mostMs: 80_000 };

/** This instance's part of a limit that holds for a fleet. */
export interface FleetShare {
  /** `Infinity` while the rest of the fleet has it. */
  readyAt(cost: Amounts, now: number): number;
  spend(cost: Amounts): void;
}

export interface LimitTicket {
  request: SentRequest;
  entry: Entry | undefined;
}

export function limitsIn({ rateLimit }: Pick<HealthSettings, "rateLimit">): Amounts | undefined {
  const { requestsPerMinute: requests = Infinity, tokensPerMinute: tokens = Infinity } = rateLimit || {};
  return Math.min(requests, tokens) < Infinity ? { requests, tokens } : undefined;
}

/**
 * Keeps a target's requests within the user's `rateLimit`, and within the limits that its headers tell of.
 * `Costs` foresees a request's tokens from the usage of earlier answers. `rateLimit` takes that as it is. Each learnt
 * limit scales it once more, by what its own headers show, since a provider counts in its own way.
 */
export class Limiter {
  readonly ledger: Ledger = new Ledger();
  share: FleetShare | undefined;
  readonly #limits: Amounts | undefined;
  readonly #settings: HealthSettings;
  readonly #costs: Costs;
  #learnt = new LearntLimits(this.ledger);
  #backlog: Backlog | undefined;
  readonly #latestTurns = new WeakMap<Demand, number>();

  constructor(settings: HealthSettings) {
    const { tokens = Infinity } = (this.#limits = limitsIn(settings)) ?? {};
    this.#settings = settings;
    this.#costs = new Costs(tokens < Infinity ? UNKNOWN_SHARE * tokens : 0);
  }

  /** Whether it knows a limit, and has lately counted a request against that. */
  isCounting(now: number): boolean {
    return (this.#limits !== undefined || this.#learnt.areKnown) && this.ledger.totalAt(now).requests > 0;
  }

  canEverFit({ tokens, guess }: Demand): boolean {
    const least = tokens ?? (guess?.inputTokens ?? 0) / GUESS_MARGIN;
    return least <= (this.#limits?.tokens ?? Infinity);
  }

  readyAt(demand: Demand, now: number): number {
    if (!this.#limits && !this.#learnt.areKnown) return this.#learnt.startReadyAt(demand);
    const cost = this.#costs.of(demand, now);
    const readyAt = this.#readyHereAt(cost, demand, now);
    return readyAt > now ? readyAt : (this.share?.readyAt(cost, now) ?? readyAt);
  }

  /** Whether a call may take room that the one `ahead` is waiting for. */
  letsOvertake(demand: Demand, ahead: Demand, now: number): boolean {
    if (this.#limits) return this.#fitsBeside(demand, ahead, this.#limits, now);
    return this.#learnt.areKnown && this.#givesWay(ahead, now);
  }

  /** What the call needs of the fleet, unless this instance's own count holds it back anyway. */
  wantOfFleet(demand: Demand, now: number): Amounts | undefined {
    const cost = this.#costs.of(demand, now);
    return this.#readyHereAt(cost, demand, now) > now ? undefined : cost;
  }

  admit(demand: Demand, now: number): LimitTicket {
    const cost = this.#costs.of(demand, now);
    const isCounted = this.#limits ?? demand.guess ?? this.#learnt.areKnown;
    const entry = isCounted ? this.ledger.add(cost, now) : undefined;
    this.share?.spend(cost);
    this.#backlog?.noteAdmission();
    this.#latestTurns.delete(demand);
    return { request: this.#learnt.sent(demand, cost, now), entry };
  }

  /** Takes the response's headers. No `failure` is a success. */
  responded({ request }: LimitTicket, attempt: Attempt, failure: Failure | undefined, now: number): void {
    const headers = headersOf(attempt);
    const readings = headers ? readLimits(headers) : [];
    const tokens = readings.find(({ unit }) => unit === "tokens");
    if (tokens) this.#costs.responded(request.demand, tokens, failure?.kind === "rate_limit", now);
    this.#learnt.responded(request, readings, failure, now);
  }

  /** Puts what the attempt used in place of what was foreseen. One that may have been at work keeps that. */
  settle({ request, entry }: LimitTicket, attempt: Attempt): void {
    const { status, kind, simulated, httpStatus = 0 } = attempt;
    // After a 429 the room is not really there, and handing it on would only get the next request refused.
    const isTurnedAway = simulated ?? (httpStatus >= 400 && kind !== "rate_limit");
    if (status !== "success" && !isTurnedAway && attempt.outputTokens === undefined) return;
    const tokens = isTurnedAway ? 0 : this.#costs.learn(request.demand, attempt, request.sentAt);
    if (entry) this.ledger.correct(entry, { requests: simulated ? 0 : 1, tokens: tokens ?? 0 });
    if (tokens === undefined && (this.#limits?.tokens ?? Infinity) < Infinity) {
      this.#settings.warnOnce(
        "rateLimit.tokensPerMinute cannot count a call whose answer has no usage. Give the run `tokens`, or call reportUsage",
      );
    }
  }

  /** `calls` are under way at the target, and `queued` of them wait. */
  noteArrival(calls: number, queued: number, now: number): void {
    if (this.#limits || this.#settings.maxConcurrent || !this.#learnt.areKnown || !queued)
      this.#backlog = undefined;
    else (this.#backlog ??= new Backlog(calls, now)).noteArrival(calls, 0, now);
  }

  /** Nobody asked for the queue behind a learnt limit, so it must not keep new calls waiting without end. */
  prefersNewest(waiting: Waiting, now: number): boolean {
    return this.#backlog?.prefersNewest(waiting, now) ?? false;
  }

  forgetLearnt(): void {
    this.#learnt = new LearntLimits(this.ledger);
    this.#backlog = undefined;
  }

  /** Whether `rateLimit` will have room for both by the time that it has room for the one `ahead`. */
  #fitsBeside(demand: Demand, ahead: Demand, limits: Amounts, now: number): boolean {
    const { ledger } = this;
    const [own, other] = [this.#costs.of(demand, now), this.#costs.of(ahead, now)];
    if (ledger.totalAt(now).tokens + own.tokens > (1 - OVERTAKING_RESERVE) * limits.tokens) return false;
    const turnAt = ledger.readyAt(other, limits, now);
    const both = { requests: 2, tokens: own.tokens + other.tokens };
    if (turnAt <= now || both.tokens > limits.tokens) return false;
    return ledger.readyAt(both, limits, now) <= this.#latestTurnOf(ahead, turnAt + OVERTAKING_SLACK_MS);
  }

  /** Under a learnt limit, a small call would simply have gone without us. So a large one gives way, up to a point. */
  #givesWay(ahead: Demand, now: number): boolean {
    const turnAt = this.#learnt.readyAt(this.#costs.of(ahead, now), ahead, now);
    const slackMs = Math.min(GIVING_WAY.times * (turnAt - now), GIVING_WAY.mostMs);
    return turnAt > now && turnAt < this.#latestTurnOf(ahead, turnAt + slackMs);
  }

  /** A turn is put off only once, or a steady trickle of small requests could put it off for ever. */
  #latestTurnOf(demand: Demand, at: number): number {
    const promised = this.#latestTurns.get(demand) ?? at;
    this.#latestTurns.set(demand, promised);
    return Math.min(at, promised);
  }

  #readyHereAt(cost: Cost, demand: Demand, now: number): number {
    const ownAt = this.#limits ? this.ledger.readyAt(cost, this.#limits, now) : 0;
    return Math.max(ownAt, this.#learnt.readyAt(cost, demand, now));
  }
}
