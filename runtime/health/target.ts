import type { Demand } from "../limits/demand.js";
import { type Place, Places } from "../limits/places.js";
import { Queue } from "../limits/queue.js";
import { RateLimiter } from "../limits/rate-limiter.js";
import { RetryBudget } from "../limits/retry-budget.js";
import { type Attempt, loggedName, type LogRecord } from "../log/records.js";
import { Backlog } from "./backlog.js";
import { Breaker, type Setback } from "./breaker.js";
import type { HealthSettings } from "./health-settings.js";
import type { Identity } from "./identity.js";
import type { HealthLink } from "./shared.js";

const DEFAULT_MAX_QUEUED = 1000;

/** What the end of a request says about the provider. "unknown" is for an abort or a bug in the call. */
export type Finding = "up" | "unknown" | Setback;

/** One request that may be sent. */
export interface Pass {
  /** Under `maxConcurrent`. A stream's reader may let go of it for a while. */
  place: Place | undefined;
  /** An answer has come, or a stream's first content. */
  answered(isArriving: boolean): void;
  /** The request is over. A stream's is at its last chunk, since a provider that cuts every stream is down. */
  end(attempt: Attempt, finding: Finding): void;
}

/** What is known about one target, and the queue for the limits that the user has set on it. */
export class Target {
  readonly breaker: Breaker;
  readonly backlog: Backlog = new Backlog();
  readonly limiter: RateLimiter | undefined;
  readonly queue: Queue;
  retryBudget: RetryBudget | undefined;
  /** The runs that are waiting for it or are in an attempt, and the streams that it is delivering. */
  calls = 0;
  streams = 0;
  lastUsed: number;
  hasFailed = false;
  hasSimulated = false;
  readonly #places: Places | undefined;
  #resets = 0;

  constructor(
    /** That of the first tier that reached it. */
    readonly identity: Identity,
    readonly settings: HealthSettings,
    readonly link: HealthLink | undefined,
  ) {
    const { clock, maxConcurrent, retryBudget, warnOnce } = settings;
    this.lastUsed = clock.now();
    this.breaker = new Breaker(settings, (now) => {
      const { state, probeAt } = this.breaker;
      this.log("breaker", { state, openForMs: state === "open" ? probeAt - now : undefined }, now);
    });
    this.limiter = identity.limits && new RateLimiter(identity.limits, warnOnce);
    this.retryBudget = retryBudget && new RetryBudget(retryBudget);
    if (maxConcurrent) this.#places = new Places(maxConcurrent, clock, () => this.queue.wake(clock.now()));
    this.queue = new Queue([this.#places, this.limiter, this.breaker].filter((gate) => gate !== undefined));
  }

  get isInUse(): boolean {
    return this.calls > 0 || this.#places?.isEmpty === false;
  }

  hasRoomToWait(now: number): boolean {
    const { maxConcurrent, maxQueued = maxConcurrent ? DEFAULT_MAX_QUEUED : Infinity } = this.settings;
    // Only a call that waits can find out that a place has been abandoned.
    return this.queue.size + this.backlog.queue.size < maxQueued || this.#places?.hasOverdue(now) === true;
  }

  admit(demand: Demand, now: number): Pass {
    const { breaker, settings } = this;
    const resets = this.#resets;
    const request = breaker.admit(demand, now);
    const correctUsage = this.limiter?.admit(demand, now);
    const place = this.#places?.take();
    let isStream = false;
    if (!request.isProbe) this.queue.movedAt = now;

    const tell = (finding: Finding): void => {
      const time = settings.clock.now();
      const { cause } = breaker;
      this.lastUsed = time;
      if (finding === "unknown" || resets !== this.#resets) breaker.withdraw(request, time);
      else if (finding === "up") breaker.foundUp(request, time);
      else breaker.failed(request, finding, time);
      if (breaker.cause !== cause && !cause?.isSimulated) this.link?.changed(this);
      this.queue.wake(time);
    };
    const answered = (isArriving: boolean): void => {
      breaker.inFlight.answered(request, settings.clock.now());
      this.retryBudget?.earn();
      if (!isArriving) return;
      isStream = true;
      this.streams++;
      // An open breaker need not wait for the end of a long stream.
      if (breaker.cause) tell("up");
    };
    const end = (attempt: Attempt, finding: Finding): void => {
      if (isStream) this.streams--;
      this.hasFailed ||= attempt.status === "failed";
      this.hasSimulated ||= attempt.simulated === true;
      breaker.inFlight.ended(request);
      correctUsage?.(attempt);
      place?.release();
      tell(finding);
    };
    return { place, answered, end };
  }

  /** Takes the end of an attempt that the backlog has sent. No `failure` is an answer. */
  noteBacklogResult(sentAt: number, failure: Setback | undefined): void {
    const { backlog } = this;
    const now = this.settings.clock.now();
    if (!failure) backlog.queue.movedAt = now;
    if (failure?.kind === "rate_limit" && backlog.refused(sentAt, failure.retryAfterMs, now))
      this.log("pause", { reason: "cooldown", pausedForMs: backlog.nextAt - now }, now);
  }

  /** Forgets what failures have taught. Places and the count for `rateLimit` are facts, and stay. */
  reset(): void {
    const { clock, retryBudget } = this.settings;
    this.#resets++;
    this.hasSimulated = false;
    this.retryBudget = retryBudget && new RetryBudget(retryBudget);
    this.breaker.close(clock.now());
    this.breaker.inFlight.clear();
    this.backlog.reset();
    this.queue.wake(clock.now());
  }

  log(type: "breaker" | "pause", fields: object, now: number): void {
    const { name: policy, policyNumber, clock, emit } = this.settings;
    const { name, tier } = this.identity;
    const stamp = {
      v: 1,
      type,
      time: clock.wallTime(now),
      policy,
      policyNumber,
      target: loggedName(name),
      tier,
    };
    emit?.({ ...stamp, ...fields, ...(this.breaker.cause?.isSimulated && { simulated: true }) } as LogRecord);
  }
}
