import type { Task } from "./task.js";
import type { CallContext, RunFailure } from "./types.js";

/** What a call is given. */
export class Context implements CallContext<unknown, string | undefined> {
  // An own getter, so that the signal is made only when read and yet survives `{ ...context }`.
  static readonly #lazySignal: PropertyDescriptor = {
    enumerable: true,
    get(this: Context) {
      return this.#task.signal;
    },
  };

  declare readonly signal: AbortSignal;
  readonly #task: Task;

  constructor(
    task: Task,
    readonly attempt: number,
    readonly input: unknown,
    readonly model: string | undefined,
    readonly lastFailure: RunFailure | undefined,
  ) {
    this.#task = task;
    Object.defineProperty(this, "signal", Context.#lazySignal);
  }
}
