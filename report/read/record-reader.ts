import type { Attempt, BreakerRecord } from "../../runtime/log/records.js";
import type { Loose } from "../../runtime/shape.js";
import { attemptOf, breakerOf, recordTimeOf, type RunEnd, runEndOf, textOf } from "./fields.js";
import type { LineSink } from "./lines.js";
import { recordsInLine, recordsInValue } from "./unwrap.js";

/** What could not be read. */
export interface Losses {
  /** Lines with no record in them, and records that lack what they need. */
  badLines: number;
  longLines: number;
  /** Records of a later format version. */
  newerLines: number;
}

/** One record of a run. With neither `attempt` nor `end`, it is the start. */
export interface RunPart {
  runId: string;
  time: number;
  attempt: Attempt | undefined;
  end: RunEnd | undefined;
  /** As it was read, for the fields that all records of a run repeat. */
  record: Loose;
}

export interface RecordSink {
  addPart(part: RunPart): void;
  addBreaker?(breaker: BreakerRecord): void;
}

/** Finds the records in lines, checks them, and hands them on. */
export class RecordReader implements LineSink {
  readonly losses: Losses = { badLines: 0, longLines: 0, newerLines: 0 };
  /** Those of this format version, whatever their type. */
  records = 0;
  readonly #sink: RecordSink;

  constructor(sink: RecordSink) {
    this.#sink = sink;
  }

  line(text: string): void {
    const trimmed = text.trim();
    if (trimmed) this.#readAll(recordsInLine(trimmed));
  }

  /** An item of a JSON array, which counts as a line. */
  item(value: unknown): void {
    this.#readAll(recordsInValue(value));
  }

  longLine(): void {
    this.losses.longLines++;
  }

  #readAll(records: Loose[]): void {
    if (!records.length) this.losses.badLines++;
    for (const record of records) {
      if (record.v > 1) this.losses.newerLines++;
      else if (this.#read(record)) this.records++;
      else this.losses.badLines++;
    }
  }

  /** Returns false for a record of a known type that lacks what it needs. */
  #read(record: Loose): boolean {
    const { type } = record;
    if (type !== "start" && type !== "attempt" && type !== "run" && type !== "breaker") return true;
    const time = recordTimeOf(record);
    if (time === undefined) return false;
    if (type === "breaker") {
      const breaker = breakerOf(record, time);
      if (breaker) this.#sink.addBreaker?.(breaker);
      return breaker !== undefined;
    }
    const attempt = type === "attempt" ? attemptOf(record) : undefined;
    const end = type === "run" ? runEndOf(record, time) : undefined;
    const runId = textOf(record.runId);
    if (!runId || (type !== "start" && !attempt && !end)) return false;
    this.#sink.addPart({ runId, time, attempt, end, record });
    return true;
  }
}
