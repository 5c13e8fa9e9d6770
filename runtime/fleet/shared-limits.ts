import type { SteadyClock } from "../clock.js";
import { fingerprint } from "../health/address.js";
import type { Target } from "../health/target.js";
import type { Amounts } from "../limits/ledger.js";
import type { FleetShare, RateLimiter } from "../limits/rate-limiter.js";
import type { Channel } from "./channel.js";
import { LIMIT_SCRIPT } from "./limit-script.js";

/** Stands in for no limit, which the script could not count with. */
const UNLIMITED = 1e13;
/** The share of a limit that an instance may use unasked until it knows how many others there are. */
const FIRST_SHARE = 0.05;
/** A count that is made so soon after joining may lack instances that were started at the same time. */
const JOINING_MS = 300;
/** Exchanges between polls are this far apart, so that one instance cannot take everything before the rest can ask. */
const HURRY_GAP_MS = 200;

/** What the last exchange said about one target. */
interface Pool {
  taken: Amounts;
  credit: Amounts | undefined;
  /** The other instances that use it. */
  others: number;
}

const scaled = ({ requests, tokens }: Amounts, factor: number): Amounts => ({
  requests: requests * factor,
  tokens: tokens * factor,
});

/** This instance's credit for one target. */
class Share implements FleetShare {
  /** Since the exchange that gave the credit was sent, and since the one that is under way was. */
  spent: Amounts = { requests: 0, tokens: 0 };
  spentSinceAsking: Amounts = { requests: 0, tokens: 0 };
  /** The call that waits for credit. */
  need: { tokens: number; since: number } | undefined;

  readonly limits: Amounts;

  constructor(
    readonly id: string,
    readonly target: Target,
    readonly limiter: RateLimiter,
    readonly fleet: SharedLimits,
  ) {
    const countable = (limit: number): number => Math.floor(Math.min(limit, UNLIMITED));
    this.limits = { requests: countable(limiter.limits.requests), tokens: countable(limiter.limits.tokens) };
  }

  readyAt(cost: Amounts, now: number): number {
    const { fleet, spent } = this;
    if (!fleet.channel.isFresh) return this.limiter.ledger.readyAt(cost, fleet.evenShareOf(this), now);
    const credit = fleet.creditFor(this);
    // Until Redis has answered, one request goes whatever its size, since it may not fit `FIRST_SHARE`.
    const isFirstCall = !fleet.hasHeard && !spent.requests;
    const tokens = Math.floor(Math.min(cost.tokens, this.limits.tokens));
    const fits = spent.requests + 1 <= credit.requests && (!tokens || spent.tokens + tokens <= credit.tokens);
    if (fits || isFirstCall) return 0;
    if (!this.need) fleet.askSoon();
    return Infinity;
  }

  spend({ tokens }: Amounts): void {
    for (const total of [this.spent, this.spentSinceAsking]) {
      total.requests++;
      total.tokens += Math.floor(tokens);
    }
    this.need = undefined;
  }

  /** The script's arguments for this target, unless it has neither used nor wants anything. */
  report(now: number): (string | number)[] {
    const { limiter, limits } = this;
    const { first } = this.target.queue;
    const used = limiter.ledger.totalAt(now);
    const wanted = first && limiter.wantOfFleet(first.demand, now);
    const tokens = wanted && Math.floor(Math.min(wanted.tokens, limits.tokens));
    this.need = tokens === undefined ? undefined : { tokens, since: this.need?.since ?? now };
    this.spentSinceAsking = { requests: 0, tokens: 0 };
    const { need } = this;
    if (!used.requests && !need) return [];
    return [
      this.id,
      used.requests,
      used.tokens,
      ...(need ? [need.tokens, Math.round(now - need.since)] : [-1, -1]),
      limits.requests,
      limits.tokens,
    ];
  }
}

/** Makes a policy's `rateLimit` hold for the fleet. Calls spend credit that is fetched on the side. */
export class SharedLimits {
  #pools = new Map<string, Pool>();
  #instances: number | undefined;
  #joinedAt: number | undefined;
  #isCountSettled = false;
  #hurriedAt = -Infinity;

  constructor(
    readonly channel: Channel,
    readonly clock: SteadyClock,
    readonly targets: ReadonlyMap<string, Target>,
  ) {}

  get hasHeard(): boolean {
    return this.#instances !== undefined;
  }

  added(target: Target, id: string): void {
    const { limiter } = target;
    if (!limiter) return;
    // Requests that a `for` has picked are counted apart from the target's others.
    const { scope } = limiter.limits;
    limiter.shares.push(new Share(scope ? fingerprint(id + scope) : id, target, limiter, this));
  }

  /** For a target that it has not used, an instance takes what the script would have given it. */
  creditFor({ id, limits }: Share): Amounts {
    const { credit, taken = { requests: 0, tokens: 0 } } = this.#pools.get(id) ?? {};
    const free = { requests: limits.requests - taken.requests, tokens: limits.tokens - taken.tokens };
    const share = 1 / (2 * (this.#instances ?? 1));
    return credit ?? scaled(free, this.#isCountSettled ? share : Math.min(share, FIRST_SHARE));
  }

  /** Without Redis, the instances that were last known to use a target split its limit. */
  evenShareOf({ id, limits }: Share): Amounts {
    const pool = this.#pools.get(id);
    return scaled(limits, 1 / (pool ? pool.others + 1 : (this.#instances ?? 1)));
  }

  /** A call that lacks credit need not wait for the next poll. It has joined its queue by the time that this runs. */
  askSoon(): void {
    const now = performance.now();
    if (now - this.#hurriedAt < HURRY_GAP_MS) return;
    this.#hurriedAt = now;
    queueMicrotask(() => void this.exchange());
  }

  async exchange(): Promise<void> {
    const shares = [...this.targets.values()].flatMap((target) => target.limiter?.shares ?? []) as Share[];
    const report = (): (string | number)[] => shares.flatMap((share) => share.report(this.clock.now()));
    const reply = await this.channel.run(LIMIT_SCRIPT, report);
    if (!reply) return;
    this.#read(reply);
    for (const share of shares) {
      share.spent = { ...share.spentSinceAsking };
      share.target.queue.wake(this.clock.now());
    }
  }

  #read([instances, ...fields]: unknown[]): void {
    this.#instances = Number(instances);
    this.#joinedAt ??= performance.now();
    this.#isCountSettled = performance.now() - this.#joinedAt > JOINING_MS;
    this.#pools = new Map();
    for (let index = 0; index < fields.length; index += 6) {
      const at = (offset: number): number => Number(fields[index + offset]);
      this.#pools.set(String(fields[index]), {
        taken: { requests: at(1), tokens: at(2) },
        credit: at(3) < 0 ? undefined : { requests: at(3), tokens: at(4) },
        others: at(5),
      });
    }
  }
}
