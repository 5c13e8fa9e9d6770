import { failureOf } from "../classify/classify.js";
import { isOutage, type RunFailure } from "../classify/kinds.js";
import { recourseError } from "../errors.js";
import type { StopReason } from "../log/records.js";
import { onAbort } from "../run/abort.js";
import { findFailure } from "../run/judge.js";
import type { Run } from "../run/run.js";
import { settle, type Settled } from "../run/settle.js";
import type { LiveAnswer } from "../run/tree.js";
import { BACKSTOP_MS } from "../settings.js";
import { ignore } from "../shape.js";
import { faultIn } from "./fault.js";
import type { ReaderSignal } from "./reader-signal.js";
import type { Source } from "./source.js";

/** Callers often gather several downloads before they read any, so one that lies unread soon gives up its place. */
const UNREAD_DOWNLOAD_MS = 500;
/** Any other stream does so after this long, unless `idleMs` is set. */
const UNREAD_MS = 300_000;

/** A stream from its first content to its end. Nothing is retried here, since the reader may have seen some of it. */
export class Delivery {
  readonly #run: Run;
  readonly #live: LiveAnswer<Source>;
  readonly #reader: ReaderSignal;
  readonly #startedAt: number;
  /** A stream that ended without content was judged as a whole while it could still be retried. */
  readonly #isJudged: boolean;
  /** With the failure that the reader is owed, if any. */
  #end: { failure: RunFailure | undefined } | undefined;
  #stopWatching = ignore;

  constructor(run: Run, live: LiveAnswer<Source>, reader: ReaderSignal) {
    this.#run = run;
    this.#live = live;
    this.#reader = reader;
    this.#isJudged = live.answer.isDone;
    this.#startedAt = run.settings.clock.now() - live.attempt.durationMs;
  }

  async *chunks(): AsyncGenerator<unknown> {
    const { cache, hooks } = this.#run;
    const source = this.#live.answer;
    const { signal } = this.#reader;
    const delivered: unknown[] = [];
    try {
      while (!this.#end) {
        if (signal.aborted) this.#finish(this.#abortFailure());
        else if (source.pending.length) {
          const chunk = source.pending.shift();
          if (cache || hooks.wholeOf) delivered.push(chunk);
          this.#watchWhileUnread();
          yield chunk;
          this.#stopWatching();
        } else if (source.isDone) {
          this.#finish(await this.#conclude(delivered));
        } else {
          const failure = await this.#readMore();
          if (failure) this.#finish(failure);
        }
      }
      if (this.#end.failure) throw this.#end.failure.error;
    } finally {
      this.#finish(undefined);
    }
  }

  /**
   * The reader may never ask for another chunk. An abort or the deadline ends the stream all the same, and after
   * `idleMs` it lets go of its place and of the caller's signal, until the reader does come back.
   */
  #watchWhileUnread(): void {
    const { settings, timeout, deadline, deadlineName } = this.#run;
    const { clock } = settings;
    const source = this.#live.answer;
    const { place } = this.#live.pass;
    const reader = this.#reader;
    let isReleased = false;
    let isDetached = false;
    const release = (): void => {
      isReleased = true;
      place?.release();
    };
    const letGo = (): void => {
      release();
      isDetached = true;
      reader.detach();
    };
    // What has wholly arrived in time may still be read.
    const expire = (): void => (source.isDone ? letGo() : this.#finish(this.#stalled(deadlineName)));
    const stops = [
      onAbort(reader.signal, () => this.#finish(this.#abortFailure())),
      clock.startTimer(letGo, timeout.idleMs ?? UNREAD_MS, { background: true }),
      clock.startTimer(expire, Math.max(0, deadline - clock.now()), { background: true }),
    ];
    if (place && source.isOpaque)
      stops.push(clock.startTimer(release, UNREAD_DOWNLOAD_MS, { background: true }));
    this.#stopWatching = () => {
      this.#stopWatching = ignore;
      for (const stop of stops) stop();
      if (this.#end) return;
      if (isReleased) place?.hold();
      if (isDetached) reader.attach();
    };
  }

  /** Waits for the next chunk, and says what went wrong if none came. */
  async #readMore(): Promise<RunFailure | undefined> {
    const { settings, timeout, deadline, deadlineName } = this.#run;
    const { answer: source } = this.#live;
    const { idleMs = BACKSTOP_MS } = timeout;
    const limitMs = Math.min(idleMs, deadline - settings.clock.now());
    if (limitMs <= 0) return this.#stalled(deadlineName);
    const pulled = await this.#settle(() => source.pull(), limitMs);
    if (pulled.ending === "returned") return undefined;
    return this.#failureOf(pulled, limitMs < idleMs ? deadlineName : "idleMs");
  }

  /** Once everything has been delivered: says what was wrong with it, or else caches it. */
  async #conclude(chunks: unknown[]): Promise<RunFailure | undefined> {
    const run = this.#run;
    const { answer: source, attempt } = this.#live;
    const fault = faultIn(run, source.findings);
    if (fault) return source.findings.reported ? this.#interruption(fault.error, fault) : fault;

    attempt.kind ??= source.findings.flaw;
    const whole = run.hooks.wholeOf?.(chunks);
    if (whole && !this.#isJudged) {
      // The answer has come in time and been delivered, so the deadline does not apply to `validate`.
      const judged = await this.#settle(
        () => findFailure(run, attempt, whole),
        run.timeout.attemptMs ?? BACKSTOP_MS,
      );
      const failure = judged.ending === "returned" ? judged.value : this.#failureOf(judged, "attemptMs");
      if (failure) return failure;
    }
    await run.remember(whole ?? chunks, attempt.kind);
    return undefined;
  }

  #settle<T>(work: () => Promise<T>, limitMs: number): Promise<Settled<T>> {
    const { clock } = this.#run.settings;
    return settle(work, { clock, limitMs, signal: this.#reader.signal, request: this.#live.request });
  }

  /** `option` is the one that set the time limit. */
  #failureOf(settled: Exclude<Settled<unknown>, { ending: "returned" }>, option: string): RunFailure {
    if (settled.ending === "aborted")
      return this.#run.abortFailure(settled.error, this.#reader.signal.reason);
    return settled.ending === "timeout" ? this.#stalled(option) : this.#interruption(settled.error);
  }

  #stalled(option: string): RunFailure {
    const cause = recourseError("TIMEOUT", "timeout", `the stream stalled for longer than ${option} allows`);
    const message = `${option} ended the stream after it had delivered content`;
    return {
      ...this.#run.classify(cause),
      error: recourseError("STREAM_INTERRUPTED", "timeout", message, cause),
    };
  }

  #abortFailure(): RunFailure {
    return { ...failureOf("aborted"), error: this.#reader.signal.reason };
  }

  #interruption(cause: unknown, failure: RunFailure = this.#run.classify(cause)): RunFailure {
    if (failure.kind === "aborted") return { ...failure, error: cause };
    const message = "the stream broke after it had delivered content";
    return { ...failure, error: recourseError("STREAM_INTERRUPTED", failure.kind, message, cause) };
  }

  /** Whether a reader that hung up had the whole answer. An SDK that reads bytes does so at the last event. */
  #hadEnough(): boolean {
    const { finishMarker, passesErrorsOn } = this.#live.answer;
    if (finishMarker === "seen") return this.#reader.isClosed || passesErrorsOn;
    // Of a stream that has no finish marker, only its reader knows the end.
    return finishMarker === "unknown" && this.#reader.isClosed;
  }

  /** An abort may be no more than the SDK hanging up, at an error event or at the end. */
  #failureToLog(cause: RunFailure | undefined): RunFailure | undefined {
    if (cause?.kind !== "aborted") return cause;
    return faultIn(this.#run, this.#live.answer.findings) ?? (this.#hadEnough() ? undefined : cause);
  }

  /** Lets go of everything, and logs the attempt and the run. Only the first call counts. */
  #finish(cause: RunFailure | undefined): void {
    if (this.#end) return;
    const run = this.#run;
    const { answer: source, request, pass, attempt } = this.#live;
    const hasBeenTold = source.isDone && source.passesErrorsOn && source.findings.reported;
    this.#end = { failure: this.#reader.isClosed || hasBeenTold ? undefined : cause };
    this.#stopWatching();
    this.#reader.detach();

    // Neither the run's own deadline nor a slow `validate` says anything against the provider.
    const hasComeWhole = source.isDone && !faultIn(run, source.findings);
    const isOurDoing = hasComeWhole || run.settings.clock.now() >= run.deadline;
    if (!source.isDone) request.cancel(cause?.error);
    const failure = this.#failureToLog(cause);
    const isTheirs = failure && isOutage(failure.kind) && !isOurDoing;
    this.#note(failure);
    pass.end(attempt, isTheirs ? { kind: failure.kind } : "up");
    run.logAttempt(attempt, failure);
    run.finish({
      status: failure ? attempt.status : this.#live.status,
      error: failure?.error,
      kind: failure?.kind,
    });
  }

  #note(failure: RunFailure | undefined): void {
    const run = this.#run;
    const { answer: source, attempt } = this.#live;
    attempt.durationMs = run.settings.clock.now() - this.#startedAt;
    attempt.kind = failure?.kind ?? attempt.kind ?? source.findings.flaw;
    if (failure) {
      attempt.status = failure.kind === "aborted" ? "aborted" : "failed";
      attempt.reason = reasonFor(failure);
    }
  }
}

function reasonFor(failure: RunFailure): StopReason {
  if (failure.kind === "aborted") return "aborted";
  // An answer that came whole and was then rejected.
  return "value" in failure ? "not_retryable" : "interrupted";
}
