import { delayAfter } from "../backoff.js";
import { ADAPTABLE, type RunFailure, SDK_ATTEMPTS } from "../classify/kinds.js";
import type { Target } from "../health/target.js";
import type { Attempt, StopReason } from "../log/records.js";
import type { MaxAttempts } from "../settings.js";
import { type AttemptLimit, attemptLimit } from "./decide.js";
import type { Run } from "./run.js";

/** A call that comes back much later than it was told to may find the next minute's limit used up. */
const MAX_HINT_JITTER_MS = 2000;
/** An extra attempt after a longer wait would only take the place of a newer call in the next minute. */
const MAX_EXTRA_WAIT_MS = 35_000;
/** More waits than this are not added up: the call's waiting time runs out first. */
const MAX_FORESEEN_WAITS = 100;

export interface Retry extends Pick<Attempt, "delayMs" | "delaySource"> {
  /** The provider asked for more than `maxRetryAfterMs`, so any other tier is to be tried first. */
  overridesHint?: true;
}

/** Counts one tier's failures, and says whether and when to send again. */
export class Retries {
  /** Bad output is counted apart, so that a few 429s do not use up the attempts for repairing it. */
  #badOutputs = 0;
  #otherFailures = 0;
  #lastDelayMs = 0;
  readonly #run: Run;
  readonly #target: Target;
  readonly #limits: (MaxAttempts | undefined)[];

  constructor(run: Run, target: Target, ownLimit: MaxAttempts | undefined) {
    this.#run = run;
    this.#target = target;
    this.#limits = [ownLimit, run.options.maxAttempts, run.settings.maxAttempts];
  }

  get attemptsMade(): number {
    return this.#badOutputs + this.#otherFailures;
  }

  /** Counts the failure, and gives the wait before the next attempt or the reason why there is to be none. */
  after(failure: RunFailure): Retry | StopReason {
    const isBadOutput = ADAPTABLE.includes(failure.kind);
    if (isBadOutput) this.#badOutputs++;
    else this.#otherFailures++;

    if (failure.kind === "aborted") return "aborted";
    const limit = this.#limitFor(failure);
    if (this.#attemptsLeft(failure, limit) <= 0)
      return limit.attempts > 1 || failure.retryable ? "exhausted" : "not_retryable";
    // Bad output does not improve with time.
    if (isBadOutput) return { delayMs: 0 };

    const retry = this.#waitAfter(failure);
    if (typeof retry === "string") return retry;
    if (retry.delayMs > MAX_EXTRA_WAIT_MS && this.#isExtra(failure)) return "exhausted";
    this.#lastDelayMs = retry.delayMs;
    return retry;
  }

  /** Takes the retry out of the target's budgets, and says whether they allowed it. */
  spend(failure: RunFailure): boolean {
    if (!failure.retryable) return true;
    const { retryBudget, extraAttempts } = this.#target.condition;
    return (!this.#isExtra(failure) || extraAttempts.spend()) && (retryBudget?.spend() ?? true);
  }

  /** The longest that the waits between the remaining attempts could be, if each of those met `failure`. */
  patienceMs(failure: RunFailure): number {
    const { backoff, settings } = this.#run;
    const { retryAfterMs = 0 } = failure;
    const waits = this.#attemptsLeft(failure, this.#limitFor(failure)) - 1;
    if (waits > MAX_FORESEEN_WAITS) return Infinity;
    let totalMs = 0;
    for (let wait = 1; wait <= waits; wait++) {
      const isHinted = retryAfterMs > 0 && retryAfterMs <= settings.maxRetryAfterMs;
      totalMs += isHinted ? retryAfterMs : delayAfter(this.#otherFailures + wait, backoff, () => 1);
    }
    return totalMs;
  }

  /** Whether the next attempt would be one more than an SDK makes, which nobody has asked for and no pace protects. */
  #isExtra(failure: RunFailure): boolean {
    return (
      failure.kind === "rate_limit" &&
      this.#otherFailures >= SDK_ATTEMPTS &&
      this.#limitFor(failure).source === "default" &&
      !this.#target.condition.pacer.isPacing &&
      !this.#target.limiter?.isCounting(this.#run.settings.clock.now())
    );
  }

  #limitFor(failure: RunFailure): AttemptLimit {
    return attemptLimit(failure, this.#run.options, this.#limits);
  }

  #attemptsLeft({ kind }: RunFailure, { attempts, source }: AttemptLimit): number {
    if (source === "overall") return attempts - this.attemptsMade;
    return attempts - (ADAPTABLE.includes(kind) ? this.#badOutputs : this.#otherFailures);
  }

  #waitAfter({ retryAfterMs }: RunFailure): Retry | StopReason {
    const { random, maxRetryAfterMs, hasOwnHintLimit, clock } = this.#run.settings;
    if (retryAfterMs && retryAfterMs <= maxRetryAfterMs) {
      const spreadMs = Math.min(retryAfterMs / 4, MAX_HINT_JITTER_MS, maxRetryAfterMs - retryAfterMs);
      const delayMs = Math.ceil(retryAfterMs + spreadMs * random());
      return { delayMs, delaySource: "retry_after" };
    }
    // The SDKs back off as usual after such a hint. Where other requests get through, that saves calls.
    const mayOverride =
      !hasOwnHintLimit &&
      this.#target.condition.isAnswering(clock.now()) &&
      this.#otherFailures < SDK_ATTEMPTS;
    if (retryAfterMs && !mayOverride) return "hint_too_long";
    const delayMs = delayAfter(this.#otherFailures, this.#run.backoff, random, this.#lastDelayMs);
    return { delayMs, delaySource: "backoff", ...(retryAfterMs && { overridesHint: true }) };
  }
}
