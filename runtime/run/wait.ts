import { type Clock, startTimer, stopTimer } from "../clock.js";
import type { Pass, Target, Waiter } from "../health/target.js";
import type { StopReason } from "../log/records.js";
import { type AbortListener, listen, unlisten } from "./abort.js";

type Verdict = Pass | StopReason | undefined;

/** A backoff, or a place in a target's queue. It ends when woken, on abort, or with `onTime` after `ms`. */
export class Wait implements Waiter, AbortListener {
  readonly ended: Promise<Verdict>;
  #resolve!: (verdict: Verdict) => void;
  readonly #timer: unknown;
  readonly #clock: Clock;
  readonly #target: Target;
  readonly #signal: AbortSignal | undefined;

  constructor(
    clock: Clock,
    target: Target,
    signal: AbortSignal | undefined,
    readonly hasNextTier: boolean,
    readonly tries: number,
    readonly limit: number,
    ms: number,
    onTime?: StopReason,
  ) {
    this.#clock = clock;
    this.#target = target;
    this.#signal = signal;
    this.ended = new Promise((resolve) => (this.#resolve = resolve));
    this.#timer = startTimer(clock, () => this.wake(onTime), ms);
    if (signal) listen(signal, this);
  }

  onAbort(): void {
    this.wake("aborted");
  }

  wake(verdict: Verdict): void {
    stopTimer(this.#clock, this.#timer);
    if (this.#signal) unlisten(this.#signal, this);
    this.#target.forget(this);
    this.#resolve(verdict);
  }
}
