import { type Channel, KNOWS_TARGET_KEYS, PATIENCE_MS } from "./channel.js";
import { SCRIPT } from "./script.js";

/**
 * `open`: an outage. `probe`: who may test it. `bench`: 429s, which earlier releases also post as `pause`.
 * `off` and `on`: `disable` and `enable`.
 */
export type Topic = "open" | "probe" | "pause" | "bench" | "off" | "on";

export interface Notice {
  /** By this process's monotonic clock. */
  endsAt: number;
  isMine: boolean;
  isFromEarlierRelease: boolean;
}

const MAX_PENDING = 3000;

/** A policy's notices in Redis, and a copy of them here. */
export class Board {
  #notices = new Map<string, Notice>();
  /** For each field, when it should end. Absent deletes it. */
  #pending = new Map<string, number | undefined>();

  constructor(readonly channel: Channel) {}

  get hasPosts(): boolean {
    return this.#pending.size > 0;
  }

  read(topic: Topic, id: string): Notice | undefined {
    return this.#notices.get(`${topic} ${id}`);
  }

  idsUnder(topic: Topic): string[] {
    const prefix = `${topic} `;
    return [...this.#notices.keys()].flatMap((field) =>
      field.startsWith(prefix) ? field.slice(prefix.length) : [],
    );
  }

  isPosting(topic: Topic, id: string): boolean {
    return this.#pending.has(`${topic} ${id}`);
  }

  /** Queues a notice that lasts `ms`, or with none its removal. */
  post(topic: Topic, id: string, ms?: number): void {
    const field = `${topic} ${id}`;
    if (this.#pending.size < MAX_PENDING || this.#pending.has(field))
      this.#pending.set(field, ms === undefined ? ms : performance.now() + ms);
  }

  /** Sends what is queued and renews the copy. Says whether it has, and never rejects. */
  async exchange(): Promise<boolean> {
    const fields = await this.channel.run(SCRIPT, () => this.#takeWrites());
    if (!fields) return false;
    const now = performance.now();
    this.#notices = new Map();
    for (let index = 0; index < fields.length; index += 3) {
      this.#notices.set(String(fields[index]), {
        endsAt: now + Number(fields[index + 1]),
        isMine: String(fields[index + 2]) === this.channel.instance,
        isFromEarlierRelease: !String(fields[index + 2]).startsWith(KNOWS_TARGET_KEYS),
      });
    }
    return true;
  }

  #takeWrites(): (string | number)[] {
    const now = performance.now();
    const writes = [...this.#pending].filter(([, endsAt = Infinity]) => endsAt > now - PATIENCE_MS);
    this.#pending = new Map();
    return writes.flatMap(([field, endsAt]) => [
      field,
      endsAt === undefined ? -1 : Math.ceil(Math.max(0, endsAt - now)),
    ]);
  }
}
