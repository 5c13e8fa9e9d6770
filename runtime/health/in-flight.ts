/** A request is overdue after so many times the usual time for an answer, and no sooner than this. */
const OVERDUE = { timesUsual: 5, leastMs: 10_000 };
/** The usual time follows a slow answer at once, and forgets it by this much with each quick one. */
const FADE = 0.95;
/** A request that has been out this long no longer counts: an edge runtime may have dropped its call. */
const LAPSES_MS = 600_000;

interface Request {
  sentAt: number;
}

/** A target's requests that have not ended. They show that it hangs, long before the first of them times out. */
export class InFlight {
  /** In order of sending, each with the number of answers before it. */
  readonly #requests = new Map<Request, number>();
  answers = 0;
  #answeredAt = Infinity;
  #usualMs = 0;

  get size(): number {
    return this.#requests.size;
  }

  /** Of the requests that were sent since the last answer. Nothing can be told until there has been one. */
  countOverdue(now: number): number {
    const sentBy = now - this.#overdueMs;
    if (this.#answeredAt >= sentBy) return 0;
    return [...this.#requests].filter(([{ sentAt }, answers]) => answers === this.answers && sentAt < sentBy)
      .length;
  }

  /** Whether a request that was withdrawn after so long may have hung. A caller may give up on a healthy one. */
  wasOverdue(durationMs: number, wasOutrun: boolean): boolean {
    return wasOutrun ? durationMs >= OVERDUE.leastMs : this.answers > 0 && durationMs >= this.#overdueMs;
  }

  hasAnsweredSince(time: number): boolean {
    return this.answers > 0 && this.#answeredAt > time;
  }

  get #overdueMs(): number {
    return Math.max(OVERDUE.leastMs, OVERDUE.timesUsual * this.#usualMs);
  }

  sent(request: Request): void {
    for (const old of this.#requests.keys()) {
      if (request.sentAt - old.sentAt < LAPSES_MS) break;
      this.#requests.delete(old);
    }
    this.#requests.set(request, this.answers);
  }

  answered({ sentAt }: Request, now: number): void {
    this.#usualMs = Math.max(now - sentAt, FADE * this.#usualMs);
    this.answers++;
    this.#answeredAt = now;
  }

  ended(request: Request): void {
    this.#requests.delete(request);
  }

  clear(): void {
    this.#requests.clear();
  }
}
