import type { BreakerRecord } from "../../runtime/log/records.js";
import { isObject, type Loose, parseJson } from "../../runtime/shape.js";
import type { LineSink } from "./lines.js";
import { attemptOf, breakerOf, numberOf, runEndOf, siteOf, tagsOf, textOf } from "./parse.js";
import type { Run } from "./run.js";

export const MAX_RUNS = 50_000;
const MAX_ATTEMPTS_PER_RUN = 100;
const MAX_BREAKERS = 1000;
/** Old runs go in batches, so that sorting them out is rare. */
const DROP_BATCH = 5000;

/** What could not be shown. */
export interface Losses {
  badLines: number;
  longLines: number;
  /** Lines of a later format version. */
  newerLines: number;
  droppedRuns: number;
}

/** The runs and breakers in a log. Reading a record twice changes nothing. */
export class LogModel implements LineSink {
  readonly breakers = new Map<string, BreakerRecord>();
  readonly losses: Losses = { badLines: 0, longLines: 0, newerLines: 0, droppedRuns: 0 };
  /** Grows with each change. */
  revision = 0;
  readonly #byId = new Map<string, Run>();
  #runs: Run[] = [];
  #isSorted = true;
  #last: Run | undefined;

  /** Records from before `since` are ignored. */
  constructor(readonly since: number = 0) {}

  /** Oldest first. */
  get runs(): readonly Run[] {
    if (!this.#isSorted) this.#runs.sort((a, b) => a.startedAt - b.startedAt);
    this.#isSorted = true;
    return this.#runs;
  }

  run(id: string): Run | undefined {
    return this.#byId.get(id);
  }

  line(text: string): void {
    const trimmed = text.trim();
    if (!trimmed) return;
    const record = trimmed.startsWith("{") ? parseJson(trimmed) : undefined;
    this.revision++;
    if (isObject(record) && record.v > 1 && typeof record.type === "string") this.losses.newerLines++;
    else if (!isObject(record) || record.v !== 1 || typeof record.type !== "string" || !this.#add(record))
      this.losses.badLines++;
  }

  longLine(): void {
    this.revision++;
    this.losses.longLines++;
  }

  /** Returns false for a record of a known type that lacks what it needs. */
  #add(record: Loose): boolean {
    const { type } = record;
    if (type !== "start" && type !== "attempt" && type !== "run" && type !== "breaker") return true;
    const time = numberOf(record.time);
    if (time === undefined) return false;
    if (time < this.since) return true;
    if (type === "breaker") return this.#addBreaker(breakerOf(record, time));

    const attempt = type === "attempt" ? attemptOf(record) : undefined;
    const end = type === "run" ? runEndOf(record, time) : undefined;
    const id = textOf(record.runId);
    if (!id || (type !== "start" && !attempt && !end)) return false;
    const run = this.#runFor(id, record, attempt?.startedAt ?? time - (end?.durationMs ?? 0));
    if (end) run.end = end;
    if (
      attempt &&
      run.attempts.length < MAX_ATTEMPTS_PER_RUN &&
      !run.attempts.some(({ number }) => number === attempt.number)
    ) {
      if (run.attempts.push(attempt) > 1) run.attempts.sort((a, b) => a.number - b.number);
    }
    return true;
  }

  #addBreaker(breaker: BreakerRecord | undefined): boolean {
    if (!breaker) return false;
    const key = JSON.stringify([breaker.policy, breaker.target, breaker.tier]);
    if ((this.breakers.get(key)?.time ?? 0) > breaker.time) return true;
    this.breakers.delete(key);
    if (this.breakers.set(key, breaker).size > MAX_BREAKERS)
      this.breakers.delete(this.breakers.keys().next().value!);
    return true;
  }

  #runFor(id: string, record: Loose, startedAt: number): Run {
    let run = this.#last?.id === id ? this.#last : this.#byId.get(id);
    if (!run) {
      if (this.#runs.length >= MAX_RUNS) this.#dropOldest();
      run = {
        id,
        policy: textOf(record.policy) ?? "default",
        target: textOf(record.target),
        name: textOf(record.name),
        tags: tagsOf(record.tags),
        startedAt,
        site: siteOf(record.site),
        attempts: [],
        end: undefined,
      };
      this.#isSorted &&= (this.#runs.at(-1)?.startedAt ?? 0) <= startedAt;
      this.#byId.set(id, run);
      this.#runs.push(run);
    } else if (record.type === "start" && startedAt < run.startedAt) {
      run.startedAt = startedAt;
      this.#isSorted = false;
    }
    return (this.#last = run);
  }

  #dropOldest(): void {
    for (const { id } of this.runs.slice(0, DROP_BATCH)) this.#byId.delete(id);
    this.#runs = this.#runs.slice(DROP_BATCH);
    this.losses.droppedRuns += DROP_BATCH;
  }
}
