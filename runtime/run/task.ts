import { type Clock, startTimer, stopTimer } from "../clock.js";
import { type AbortListener, listen, unlisten } from "./abort.js";
import type { Awaitable } from "./types.js";

export type Ending = "returned" | "threw" | "timeout" | "aborted";

/** How long an aborted call gets to reject with its own abort error, which callers' catches expect. */
const ABORT_GRACE_MS = 10;

/** Work that ends when it settles, its time is up or the caller aborts, even if it ignores its signal. */
export class Task implements AbortListener {
  /** What was returned or thrown, or the reason for the abort. */
  result: unknown;
  /** Made only when asked for: an `AbortController` costs more than the rest of a run. */
  controller: AbortController | undefined;
  #resolve: ((ending: Ending) => void) | undefined;
  #timer: unknown;
  #cancelled: [reason: unknown] | undefined;
  readonly #clock: Clock;
  readonly callerSignal: AbortSignal | undefined;

  constructor(clock: Clock, callerSignal: AbortSignal | undefined) {
    this.#clock = clock;
    this.callerSignal = callerSignal;
  }

  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    if (this.#cancelled) this.controller.abort(this.#cancelled[0]);
    return this.controller.signal;
  }

  /** Never rejects. A task may be started again once it has ended. */
  start(work: () => Awaitable<unknown>, limitMs: number): Promise<Ending> {
    const signal = this.callerSignal;
    const ended = new Promise<Ending>((resolve) => (this.#resolve = resolve));
    if (signal?.aborted) {
      this.#end("aborted", signal.reason);
      return ended;
    }
    if (signal) listen(signal, this);
    this.#timer = startTimer(this.#clock, this.#expire.bind(this), limitMs);
    try {
      Promise.resolve(work()).then(this.#onReturn.bind(this), this.#onThrow.bind(this));
    } catch (error) {
      this.#onThrow(error);
    }
    return ended;
  }

  cancel(reason: unknown): void {
    this.#cancelled ??= [reason];
    this.controller?.abort(reason);
  }

  onAbort(reason: unknown): void {
    if (!this.controller) return this.#expire();
    stopTimer(this.#clock, this.#timer);
    this.#timer = startTimer(this.#clock, this.#expire.bind(this), ABORT_GRACE_MS);
    this.cancel(reason);
  }

  #expire(): void {
    this.#end("timeout", undefined);
  }

  #onReturn(value: unknown): void {
    this.#end("returned", value);
  }

  #onThrow(error: unknown): void {
    this.#end("threw", error);
  }

  #end(ending: Ending, result: unknown): void {
    const resolve = this.#resolve;
    const signal = this.callerSignal;
    if (!resolve) return;
    this.#resolve = undefined;
    stopTimer(this.#clock, this.#timer);
    this.#timer = undefined;
    if (signal) unlisten(signal, this);
    this.result = signal?.aborted && ending !== "threw" ? signal.reason : result;
    if (signal?.aborted) this.cancel(signal.reason);
    resolve(signal?.aborted ? "aborted" : ending);
  }
}
