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

/** The latest runs and breakers in a log. Reading a record twice changes nothing. */
export class LogModel implements LineSink, RecordSink {
  readonly reader: RecordReader = new RecordReader(this);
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

  /** Records from before `since` are ignored. */
  constructor(readonly since: number = 0) {}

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
    if (part.time < this.since) return;
    const known = this.#last?.id === part.runId ? this.#last : this.#byId.get(part.runId);
    const run = (this.#last = known ?? this.#addRun(emptyRun(part)));
    if (part.attempt && run.attempts.length >= MAX_ATTEMPTS_PER_RUN) return;
    const { startedAt } = run;
    addToRun(run, part);
    if (run.startedAt !== startedAt) this.#isSorted = false;
  }

  addBreaker(breaker: BreakerRecord): void {
    const key = JSON.stringify([breaker.policy, breaker.target, breaker.tier]);
    if (breaker.time < (this.breakers.get(key)?.time ?? this.since)) return;
    this.breakers.delete(key);
    if (this.breakers.set(key, breaker).size > MAX_BREAKERS)
      this.breakers.delete(this.breakers.keys().next().value!);
  }

  #addRun(run: Run): Run {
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
