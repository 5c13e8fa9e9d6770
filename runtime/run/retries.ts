import { delayAfter } from "../backoff.js";
import { ADAPTABLE, type RunFailure } from "../classify/kinds.js";
import type { Attempt, StopReason } from "../log/records.js";
import type { MaxAttempts } from "../settings.js";
import { attemptLimit } from "./decide.js";
import type { Run } from "./run.js";

/** A call that comes back much later than it was told to may find the next minute's limit used up. */
const MAX_HINT_JITTER_MS = 2000;
/** A run in the backlog may lose many times to new runs. But while nobody is answered, it soon gives up. */
const BACKLOG_ATTEMPTS = { unanswered: 10, most: 60 };

export interface Retry extends Pick<Attempt, "delayMs" | "delaySource"> {
  /** The tier's own attempts are spent, and this one is for its target's backlog to send. */
  isExtra?: boolean;
  /** The least that it has to wait there. */
  notBeforeMs?: number;
  /** The tier has changed its request. */
  isMended?: boolean;
}

/** Counts one tier's failures, and says whether and when to send again. */
export class Retries {
  /** Bad output is counted apart, so that a few 429s do not use up the attempts for repairing it. */
  #badOutputs = 0;
  #otherFailures: number;
  #lastDelayMs = 0;
  /** The target's count of answers, and the attempts that had been made when that was last seen to rise. */
  #progress = { answers: 0, made: 0 };
  readonly #run: Run;
  readonly #limits: (MaxAttempts | undefined)[];

  constructor(run: Run, ownLimit: MaxAttempts | undefined, madeBySdk: number) {
    this.#run = run;
    this.#limits = [ownLimit, run.options.maxAttempts, run.settings.maxAttempts];
    this.#otherFailures = madeBySdk;
  }

  get attemptsMade(): number {
    return this.#badOutputs + this.#otherFailures;
  }

  /**
   * Counts the failure, and gives the wait before the next attempt or the reason why there is to be none. The target
   * has given so many `answers` in all.
   */
  after(failure: RunFailure, answers: number): Retry | StopReason {
    const { kind, retryable, retryAfterMs } = failure;
    const isBadOutput = ADAPTABLE.includes(kind);
    const ofItsSort = isBadOutput ? ++this.#badOutputs : ++this.#otherFailures;
    if (kind === "aborted") return "aborted";

    const { attempts, source } = attemptLimit(failure, this.#run.options, this.#limits);
    const made = source === "overall" ? this.attemptsMade : ofItsSort;
    if (answers !== this.#progress.answers) this.#progress = { answers, made };
    const { unanswered, most } = BACKLOG_ATTEMPTS;
    const withBacklog = Math.min(attempts + most, Math.max(attempts, this.#progress.made) + unanswered);
    const mayJoinBacklog = kind === "rate_limit" && retryable && source === "default";
    if (made >= (mayJoinBacklog ? withBacklog : attempts))
      return attempts > 1 || retryable ? "exhausted" : "not_retryable";
    // Bad output does not improve with time.
    if (isBadOutput && !retryable) return { delayMs: 0 };
    if ((retryAfterMs ?? 0) > this.#run.settings.maxRetryAfterMs) return "hint_too_long";
    // It goes after all that got the same hint for an attempt of their own, so as not to take their places.
    if (made >= attempts)
      return { delayMs: 0, isExtra: true, notBeforeMs: this.#jittered(retryAfterMs ?? 0, 1) };

    const retry = this.#waitAfter(retryAfterMs);
    this.#lastDelayMs = retry.delayMs;
    return retry;
  }

  #waitAfter(hintMs: number | undefined): Retry {
    const { backoff, settings } = this.#run;
    const { random } = settings;
    if (!hintMs) {
      // A hint of no time at all still gets a jittered wait, but not a growing one.
      const step = hintMs === 0 ? 1 : this.#otherFailures;
      return { delayMs: delayAfter(step, backoff, random, this.#lastDelayMs), delaySource: "backoff" };
    }
    return { delayMs: this.#jittered(hintMs, random()), delaySource: "retry_after" };
  }

  #jittered(hintMs: number, share: number): number {
    const spreadMs = Math.min(hintMs / 4, MAX_HINT_JITTER_MS, this.#run.settings.maxRetryAfterMs - hintMs);
    return Math.ceil(hintMs + spreadMs * share);
  }
}
