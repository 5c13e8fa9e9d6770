import type { RecordSink, RunPart } from "../read/record-reader.js";
import { addToRun, emptyRun } from "../runs/assemble.js";
import type { Run } from "../runs/run.js";

/** Past this many open runs and attempts, those that have waited longest are handed on as they are. */
const MAX_HELD = 100_000;
const RELEASE_BATCH = 10_000;
/** A repeated record is known for one until between this many runs and twice as many have ended. */
const REMEMBERED_RUNS = 50_000;

/** Puts runs together from records in any order, and hands each on once it is whole, so that memory is bounded. */
export class RunCollector implements RecordSink {
  readonly #onRun: (run: Run) => void;
  readonly #open = new Map<string, Run>();
  #held = 0;
  #endedLately = new Set<string>();
  #endedEarlier = new Set<string>();

  constructor(onRun: (run: Run) => void) {
    this.#onRun = onRun;
  }

  addPart(part: RunPart): void {
    const { runId } = part;
    let run = this.#open.get(runId);
    if (!run) {
      if (this.#endedLately.has(runId) || this.#endedEarlier.has(runId)) return;
      this.#held++;
      this.#open.set(runId, (run = emptyRun(part)));
    }
    this.#held -= run.attempts.length;
    addToRun(run, part);
    this.#held += run.attempts.length;
    if (run.end && run.attempts.length >= run.end.attempts) this.#handOn(run);
    else if (this.#held > MAX_HELD) this.#releaseDownTo(MAX_HELD - RELEASE_BATCH);
  }

  /** Hands on the runs that still lack a record. */
  end(): void {
    this.#releaseDownTo(0);
  }

  #releaseDownTo(held: number): void {
    for (const run of this.#open.values()) {
      if (this.#held <= held) return;
      this.#handOn(run);
    }
  }

  #handOn(run: Run): void {
    this.#open.delete(run.id);
    this.#held -= 1 + run.attempts.length;
    if (run.end && this.#endedLately.add(run.id).size >= REMEMBERED_RUNS) {
      this.#endedEarlier = this.#endedLately;
      this.#endedLately = new Set();
    }
    run.isUnfinished = !run.end;
    this.#onRun(run);
  }
}
