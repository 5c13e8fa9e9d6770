import type { BreakerRecord } from "../../runtime/log/records.js";
import type { LineSink } from "../read/lines.js";
import { type Losses, RecordReader, type RecordSink, type RunPart } from "../read/record-reader.js";
import { addToRun, emptyRun } from "./assemble.js";
import type { Run } from "./run.js";

export const MAX_RUNS = 50_000;
const MAX_ATTEMPTS_PER_RUN = 100;
const MAX_BREAKERS = 1000;
/** Old runs go in batches, so that sorting them out is rare. */
const DROP_BATCH = 5000;

/** What the user has cleared: all that began before a time, and single runs. */
export interface Cleared {
  before: number;
  runIds: string[];
}

/** The same for one breaker in each process of an app. */
export function breakerKey({ policy, policyNumber, target, tier }: BreakerRecord): string {
  return JSON.stringify([policy, policyNumber, target, tier]);
}

/** The latest runs and breakers in a log. Reading a record twice changes nothing. */
export class LogModel implements LineSink, RecordSink {
  readonly reader: RecordReader = new RecordReader(this);
  /** The last record of each breaker in each process. */
  readonly breakers = new Map<string, BreakerRecord>();
  /** Grows with each change. */
  revision = 0;
  /** Why the log could not be read to its end. */
  brokeOff: string | undefined;
  readonly #byId = new Map<string, Run>();
  #runs: Run[] = [];
  #droppedRuns = 0;
  #isSorted = true;
  #last: Run | undefined;
  #clearedBefore = 0;
  /** Also those that began before the time and have not ended, whose later records do not show when they began. */
  readonly #clearedIds = new Set<string>();

  /** Oldest first. */
  get runs(): readonly Run[] {
    if (!this.#isSorted) this.#runs.sort((a, b) => a.startedAt - b.startedAt);
    this.#isSorted = true;
    return this.#runs;
  }

  /** What cannot be shown. */
  get losses(): Losses & { droppedRuns: number } {
    return { ...this.reader.losses, droppedRuns: this.#droppedRuns };
  }

  run(id: string): Run | undefined {
    return this.#byId.get(id);
  }

  line(text: string): void {
    this.revision++;
    this.reader.line(text);
  }

  longLine(): void {
    this.revision++;
    this.reader.longLine();
  }

  addPart(part: RunPart): void {
    const known = this.#last?.id === part.runId ? this.#last : this.#byId.get(part.runId);
    const run = known ?? this.#addRun(part);
    if (!run) return;
    this.#last = run;
    if (part.attempt && run.attempts.length >= MAX_ATTEMPTS_PER_RUN) return;
    const { startedAt } = run;
    addToRun(run, part);
    if (run.startedAt !== startedAt) this.#isSorted = false;
  }

  addBreaker(breaker: BreakerRecord): void {
    const key = JSON.stringify([breakerKey(breaker), breaker.process]);
    if (breaker.time < (this.breakers.get(key)?.time ?? 0)) return;
    this.breakers.delete(key);
    if (this.breakers.set(key, breaker).size > MAX_BREAKERS)
      this.breakers.delete(this.breakers.keys().next().value!);
  }

  /** Asks of each run that has no end whether it never will. */
  markUnfinished(isUnfinished: (run: Run) => boolean): void {
    for (const run of this.#runs) {
      if (run.end || run.isUnfinished === isUnfinished(run)) continue;
      run.isUnfinished = !run.isUnfinished;
      this.revision++;
    }
  }

  dropBreakers(isGone: (breaker: BreakerRecord) => boolean): void {
    for (const [key, breaker] of this.breakers) {
      if (!isGone(breaker)) continue;
      this.breakers.delete(key);
      this.revision++;
    }
  }

  /** Removes runs whole: those of their records that are still to come are passed over too. */
  clear({ before, runIds }: Cleared): void {
    for (const id of runIds) this.#clearedIds.add(id);
    if (before > this.#clearedBefore) {
      this.#clearedBefore = before;
      this.#droppedRuns = 0;
      Object.assign(this.reader.losses, { badLines: 0, longLines: 0, newerLines: 0 });
    }
    for (const run of this.#runs) if (this.#isCleared(run, run.end !== undefined)) this.#byId.delete(run.id);
    this.#runs = this.#runs.filter(({ id }) => this.#byId.has(id));
    this.#last = undefined;
    this.revision++;
  }

  #isCleared({ id, startedAt }: Run, hasEnded: boolean): boolean {
    if (startedAt >= this.#clearedBefore) return this.#clearedIds.has(id);
    if (hasEnded) this.#clearedIds.delete(id);
    else this.#clearedIds.add(id);
    return true;
  }

  #addRun(part: RunPart): Run | undefined {
    const run = emptyRun(part);
    if (this.#isCleared(run, part.end !== undefined)) return undefined;
    if (this.#runs.length >= MAX_RUNS) this.#dropOldest();
    this.#isSorted &&= (this.#runs.at(-1)?.startedAt ?? 0) <= run.startedAt;
    this.#byId.set(run.id, run);
    this.#runs.push(run);
    return run;
  }

  #dropOldest(): void {
    for (const { id } of this.runs.slice(0, DROP_BATCH)) this.#byId.delete(id);
    this.#runs = this.#runs.slice(DROP_BATCH);
    this.#droppedRuns += DROP_BATCH;
  }
}
