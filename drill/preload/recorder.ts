import fs from "node:fs";
import path from "node:path";
import { processStamp } from "../../runtime/log/file-log.js";
import type { ProcessStamp } from "../../runtime/log/records.js";
import { detach } from "../../runtime/shape.js";
import type { TraceEvent } from "../events.js";

// Taken at the start, since a test may mock them later.
const { appendFileSync, existsSync } = fs;

/** Writes one thread's events to a file of its own. Each write is synchronous, so a signal loses none. */
export class Recorder {
  readonly process: ProcessStamp = processStamp();
  readonly #name = Math.random().toString(36).slice(2, 10);
  #count = 0;

  constructor(readonly folder: string) {}

  /** A process may outlive its drill, and then has to be left in peace. */
  get isOn(): boolean {
    return existsSync(this.folder);
  }

  nextId(): string {
    return `${this.#name}-${++this.#count}`;
  }

  write(event: TraceEvent): void {
    detach(() => appendFileSync(path.join(this.folder, `${this.#name}.jsonl`), `${JSON.stringify(event)}\n`));
  }
}
