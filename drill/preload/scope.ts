import { executionAsyncResource } from "node:async_hooks";

/** As `AsyncLocalStorage`, which before Node 24 puts a field on each promise, where a test's snapshot shows it. */
export class Scope<T> {
  static readonly #all: Scope<unknown>[] = [];
  readonly #values = new WeakMap<object, T | undefined>();

  constructor() {
    Scope.#all.push(this);
  }

  /** Gives a new promise or timer the values of the code that has made it. */
  static handOn(from: object, to: object): void {
    for (const scope of Scope.#all) {
      const value = scope.#values.get(from);
      if (value !== undefined) scope.#values.set(to, value);
    }
  }

  get value(): T | undefined {
    return this.#values.get(executionAsyncResource());
  }

  run<R>(value: T | undefined, call: () => R): R {
    const [resource, before] = [executionAsyncResource(), this.value];
    this.#values.set(resource, value);
    try {
      return call();
    } finally {
      this.#values.set(resource, before);
    }
  }

  setFor(resource: object, value: T | undefined): void {
    this.#values.set(resource, value);
  }
}
