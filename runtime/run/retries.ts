import { delayAfter } from "../backoff.js";
import { ADAPTABLE, type RunFailure } from "../classify/kinds.js";
import type { Attempt, StopReason } from "../log/records.js";
import type { MaxAttempts } from "../settings.js";
import { attemptLimit } from "./decide.js";
import type { Run } from "./run.js";

/** A call that comes back much later than it was told to may find the next minute's limit used up. */
const MAX_HINT_JITTER_MS = 2000;
const BACKLOG_ATTEMPTS = 10;

export interface Retry extends Pick<Attempt, "delayMs" | "delaySource"> {
  /** The tier's own attempts are spent, and this one is for its target's backlog to send. */
  isExtra?: boolean;
}

/** Counts one tier's failures, and says whether and when to send again. */
export class Retries {
  /** Bad output is counted apart, so that a few 429s do not use up the attempts for repairing it. */
  #badOutputs = 0;
  #otherFailures: number;
  #lastDelayMs = 0;
  readonly #run: Run;
  readonly #limits: (MaxAttempts | undefined)[];

  constructor(run: Run, ownLimit: MaxAttempts | undefined) {
    this.#run = run;
    this.#limits = [ownLimit, run.options.maxAttempts, run.settings.maxAttempts];
    this.#otherFailures = run.hooks.sdk?.attemptsMade ?? 0;
  }

  get attemptsMade(): number {
    return this.#badOutputs + this.#otherFailures;
  }

  /** Counts the failure, and gives the wait before the next attempt or the reason why there is to be none. */
  after(failure: RunFailure): Retry | StopReason {
    const { kind, retryable, retryAfterMs } = failure;
    const isBadOutput = ADAPTABLE.includes(kind);
    const ofItsSort = isBadOutput ? ++this.#badOutputs : ++this.#otherFailures;
    if (kind === "aborted") return "aborted";

    const { attempts, source } = attemptLimit(failure, this.#run.options, this.#limits);
    const made = source === "overall" ? this.attemptsMade : ofItsSort;
    const extra = kind === "rate_limit" && retryable && source === "default" ? BACKLOG_ATTEMPTS : 0;
    if (made >= attempts + extra) return attempts > 1 || retryable ? "exhausted" : "not_retryable";
    // Bad output does not improve with time.
    if (isBadOutput && !retryable) return { delayMs: 0 };
    if ((retryAfterMs ?? 0) > this.#run.settings.maxRetryAfterMs) return "hint_too_long";
    if (made >= attempts) return { delayMs: 0, isExtra: true };

    const retry = this.#waitAfter(retryAfterMs);
    this.#lastDelayMs = retry.delayMs;
    return retry;
  }

  #waitAfter(hintMs: number | undefined): Retry {
    const { backoff, settings } = this.#run;
    const { random, maxRetryAfterMs } = settings;
    if (!hintMs) {
      // A hint of no time at all still gets a jittered wait, but not a growing one.
      const step = hintMs === 0 ? 1 : this.#otherFailures;
      return { delayMs: delayAfter(step, backoff, random, this.#lastDelayMs), delaySource: "backoff" };
    }
    const spreadMs = Math.min(hintMs / 4, MAX_HINT_JITTER_MS, maxRetryAfterMs - hintMs);
    return { delayMs: Math.ceil(hintMs + spreadMs * random()), delaySource: "retry_after" };
  }
}
