import { detach, type Loose } from "../shape.js";
import { SCRIPT } from "./script.js";

/** An ioredis or node-redis client, or a cluster of either. */
export interface RedisClient {
  eval(script: string, ...rest: never[]): unknown;
}

/** `open`: a breaker. `probe`: who may test it. `pause`: a cooldown. `bench`: one too long to wait for. */
export type Topic = "open" | "probe" | "pause" | "bench";

export interface Notice {
  /** By this process's monotonic clock. */
  endsAt: number;
  isMine: boolean;
}

/** An answer that took longer is too old to act on, and trouble that lasts longer is reported. */
const PATIENCE_MS = 2000;
const MAX_PENDING = 3000;

/** A policy's notices in Redis, and a copy of them here. At most one command is under way at a time. */
export class Board {
  #notices = new Map<string, Notice>();
  /** For each field, when it should end. Absent deletes it. */
  #pending = new Map<string, number | undefined>();
  isBusy = false;
  #heardAt = performance.now();
  #error: unknown = "it is slow to answer";
  #hasReported = false;
  readonly #instance = Math.random().toString(36).slice(2, 12);

  constructor(
    readonly client: RedisClient,
    readonly key: string,
    readonly onError: (error: Error) => unknown,
  ) {}

  get isFresh(): boolean {
    return performance.now() - this.#heardAt < PATIENCE_MS;
  }

  get hasPosts(): boolean {
    return this.#pending.size > 0;
  }

  read(topic: Topic, id: string): Notice | undefined {
    return this.#notices.get(`${topic} ${id}`);
  }

  isPosting(topic: Topic, id: string): boolean {
    return this.#pending.has(`${topic} ${id}`);
  }

  /** Queues a notice that lasts `ms`, or with none its removal. */
  post(topic: Topic, id: string, ms?: number): void {
    if (this.#pending.size < MAX_PENDING)
      this.#pending.set(`${topic} ${id}`, ms === undefined ? ms : performance.now() + ms);
  }

  /** Sends what is queued and renews the copy. Says whether it has, and never rejects. */
  async exchange(): Promise<boolean> {
    if (this.isBusy) return this.#fail(this.#error);
    this.isBusy = true;
    const sentAt = performance.now();
    const writes = [...this.#pending].filter(([, endsAt = Infinity]) => endsAt > sentAt - PATIENCE_MS);
    this.#pending = new Map();
    try {
      const args = writes.flatMap(([field, endsAt]) => [
        field,
        String(endsAt === undefined ? -1 : Math.ceil(Math.max(0, endsAt - sentAt))),
      ]);
      const [hadJunk, ...fields] = await this.#evaluate([this.#instance, ...args]);
      const now = performance.now();
      if (now - sentAt > PATIENCE_MS) return false;
      this.#notices = new Map();
      for (let index = 0; index < fields.length; index += 3) {
        this.#notices.set(String(fields[index]), {
          endsAt: now + Number(fields[index + 1]),
          isMine: String(fields[index + 2]) === this.#instance,
        });
      }
      this.#heardAt = now;
      this.#error = "it is slow to answer";
      if (hadJunk) this.#report("it held entries that were not ours, which have been dropped");
      else this.#hasReported = false;
      return true;
    } catch (error) {
      return this.#fail((this.#error = error));
    } finally {
      this.isBusy = false;
    }
  }

  #evaluate(args: string[]): Promise<unknown[]> {
    const client = this.client as Loose;
    const isIoredis = "defineCommand" in client;
    return isIoredis
      ? client.eval(SCRIPT, 1, this.key, ...args)
      : client.eval(SCRIPT, { keys: [this.key], arguments: args });
  }

  #fail(cause: unknown): false {
    if (!this.isFresh) this.#report(cause);
    return false;
  }

  #report(cause: unknown): void {
    const message = `llm-recourse: this instance carries on without ${this.key} in Redis for now: ${String(cause)}`;
    if (!this.#hasReported) detach(() => this.onError(new Error(message, { cause })));
    this.#hasReported = true;
  }
}
