import { detach, type Loose } from "../shape.js";

/** An ioredis or node-redis client, or a cluster of either. */
export interface RedisClient {
  eval(script: string, ...rest: never[]): unknown;
}

/** An answer that took longer is too old to act on, and trouble that lasts longer is reported. */
export const PATIENCE_MS = 2000;
/** The start of the name of each instance that posts under a target's own key, which those of 0.2 and before do not. */
export const KNOWS_TARGET_KEYS = "K";
const SLOW = "it is slow to answer";

/** Runs a script on one key in Redis, one command at a time, and reports when that has stopped working. */
export class Channel {
  isBusy = false;
  readonly instance: string = KNOWS_TARGET_KEYS + Math.random().toString(36).slice(2, 12);
  #heardAt = performance.now();
  #error: unknown = SLOW;
  #hasReported = false;

  constructor(
    readonly client: RedisClient,
    readonly key: string,
    readonly onError: (error: Error) => unknown,
  ) {}

  get isFresh(): boolean {
    return performance.now() - this.#heardAt < PATIENCE_MS;
  }

  /** It has answered well within the time that it is given. */
  get isWorking(): boolean {
    return performance.now() - this.#heardAt < PATIENCE_MS / 2;
  }

  /**
   * The script gets the instance before its other arguments, and starts its reply with whether it found junk.
   * This gives the rest, or nothing if it cannot be had in time. It never rejects.
   */
  async run(script: string, makeArguments: () => (string | number)[]): Promise<unknown[] | undefined> {
    if (this.isBusy) return this.#fail(this.#error);
    this.isBusy = true;
    const sentAt = performance.now();
    try {
      const [hadJunk, ...reply] = await this.#evaluate(script, [
        this.instance,
        ...makeArguments().map(String),
      ]);
      if (performance.now() - sentAt > PATIENCE_MS) return undefined;
      this.#heardAt = performance.now();
      this.#error = SLOW;
      if (hadJunk) this.#report("it held entries that were not ours, which have been dropped");
      else this.#hasReported = false;
      return reply;
    } catch (error) {
      return this.#fail((this.#error = error));
    } finally {
      this.isBusy = false;
    }
  }

  #evaluate(script: string, args: string[]): Promise<unknown[]> {
    const client = this.client as Loose;
    const isIoredis = "defineCommand" in client;
    return isIoredis
      ? client.eval(script, 1, this.key, ...args)
      : client.eval(script, { keys: [this.key], arguments: args });
  }

  #fail(cause: unknown): undefined {
    if (!this.isFresh) this.#report(cause);
    return undefined;
  }

  #report(cause: unknown): void {
    const message = `llm-recourse: this instance carries on without ${this.key} in Redis for now: ${String(cause)}`;
    if (!this.#hasReported) detach(() => this.onError(new Error(message, { cause })));
    this.#hasReported = true;
  }
}
