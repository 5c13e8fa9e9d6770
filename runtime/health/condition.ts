import { type FailureKind, isOutage, type RunFailure } from "../classify/kinds.js";
import type { BreakerState, PauseRecord, StopReason } from "../log/records.js";
import { AdaptiveBreaker } from "./adaptive-breaker.js";
import type { Breaker, BreakerTicket, HeldCall, OnBreakerChange } from "./breaker.js";
import type { HealthSettings } from "./health-settings.js";
import { Pacer, type PacerTicket } from "./pacer.js";
import { RetryBudget } from "./retry-budget.js";
import { Suspension, type Trouble } from "./suspension.js";
import { TextbookBreaker } from "./textbook-breaker.js";

const ANSWERING_MS = 120_000;

/** What a condition remembers about one request. */
export interface Ticket {
  sentAt: number;
  breaker: BreakerTicket | undefined;
  pacer: PacerTicket;
}

interface Owner {
  countCalls(): number;
  onBreakerChange: OnBreakerChange;
  onPause(reason: PauseRecord["reason"], until: number, now: number): void;
}

function makeBreaker({ breaker, random }: HealthSettings, onChange: OnBreakerChange): Breaker | undefined {
  if (!breaker) return undefined;
  const isTextbook = breaker.threshold !== undefined || breaker.resetAfterMs !== undefined;
  return isTextbook ? new TextbookBreaker(breaker, random, onChange) : new AdaptiveBreaker(onChange);
}

/** What a target's answers and failures have taught. Each part keeps its own state; this consults and informs them. */
export class Condition {
  readonly breaker: Breaker | undefined;
  readonly pacer: Pacer;
  readonly suspension: Suspension = new Suspension();
  /** The user's `retryBudget`. */
  readonly retryBudget: RetryBudget | undefined;
  /** Against a real limit, more attempts than an SDK's only crowd out other calls, so they are rationed. */
  readonly extraAttempts: RetryBudget = new RetryBudget();
  /** The provider's error that last counted against the target. */
  lastError: unknown;
  /** For `fallbackOn`, an open breaker counts as an overload, and as the kind of failure that it last met. */
  outageKinds: FailureKind[] = ["overloaded"];
  hasEverFailed = false;
  readonly #settings: HealthSettings;
  readonly #owner: Owner;
  #answeredAt = -Infinity;

  constructor(settings: HealthSettings, owner: Owner) {
    this.#settings = settings;
    this.#owner = owner;
    this.breaker = makeBreaker(settings, owner.onBreakerChange);
    this.pacer = new Pacer(owner.countCalls);
    this.retryBudget = settings.retryBudget && new RetryBudget(settings.retryBudget);
  }

  get breakerState(): BreakerState {
    return this.breaker?.state ?? "closed";
  }

  /** Whether it has lately answered other requests, so that a 429 may be only about the one that got it. */
  isAnswering(now: number): boolean {
    return now - this.#answeredAt < ANSWERING_MS;
  }

  /** Why a call that has another tier should not try this one now. */
  trouble(now: number): Trouble | undefined {
    const { breaker } = this;
    if (breaker?.isBlocking(now))
      return { reason: "circuit_open", kinds: this.outageKinds, until: breaker.probeAt };
    return this.suspension.troubleAt(now);
  }

  /** Why a call should stop waiting for this target, although it may have nowhere else to go. */
  refusal(call: HeldCall, now: number): StopReason | undefined {
    if (this.breaker?.turnsAway(call, now)) return "circuit_open";
    return this.pacer.surelyPausedUntil > Math.max(now, call.giveUpAt) ? "wait_limit" : undefined;
  }

  readyAt(attemptsMade: number): number {
    return Math.max(this.breaker?.readyAt() ?? 0, this.pacer.readyAt(attemptsMade));
  }

  admit(attemptsMade: number, now: number): Ticket {
    const pacer = this.pacer.admit(now, attemptsMade);
    const ticket = { sentAt: now, pacer, breaker: this.breaker?.admit(now, attemptsMade === 0) };
    this.suspension.sent(ticket);
    return ticket;
  }

  noteSuccess(ticket: Ticket, now: number): void {
    this.#answeredAt = now;
    this.pacer.accepted(ticket.pacer, now);
    this.suspension.answered(ticket, now);
    this.retryBudget?.earn();
    this.extraAttempts.earn();
  }

  noteFailure(ticket: Ticket, { kind, retryAfterMs = 0, error }: RunFailure, now: number): void {
    const { maxRetryAfterMs } = this.#settings;
    this.suspension.failed(ticket, kind, now);
    if (kind !== "rate_limit") return;
    this.lastError = error;
    if (retryAfterMs <= maxRetryAfterMs) {
      this.pacer.refused(ticket.pacer, retryAfterMs, now);
      return this.#owner.onPause("cooldown", this.pacer.pausedUntil, now);
    }
    // Nobody would wait such a hint out, so there is no point in holding calls.
    this.suspension.suspendForHint(now + maxRetryAfterMs);
    this.#owner.onPause("hint_too_long", now + maxRetryAfterMs, now);
  }

  /** No `failure` is a success. */
  tellBreaker(ticket: Ticket, failure: RunFailure | undefined, now: number): void {
    this.hasEverFailed ||= failure !== undefined;
    if (failure && isOutage(failure.kind)) {
      this.lastError = failure.error;
      this.outageKinds = ["overloaded", failure.kind];
    }
    ticket.breaker?.report(now, failure);
  }

  withdraw(ticket: Ticket, now: number): void {
    this.suspension.withdrawn(ticket);
    ticket.breaker?.withdraw(now);
  }
}
