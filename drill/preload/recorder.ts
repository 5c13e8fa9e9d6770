import fs from "node:fs";
import path from "node:path";
import { isRunning, processStamp } from "../../runtime/log/process.js";
import type { ProcessStamp } from "../../runtime/log/records.js";
import { detach } from "../../runtime/shape.js";
import type { TraceEvent } from "../events.js";
import type { Plan } from "../plan.js";

// Taken at the start, since a test may mock them later.
const { appendFileSync, existsSync } = fs;

/** Writes one thread's events to a file of its own. Each write is synchronous, so a signal loses none. */
export class Recorder {
  readonly process: ProcessStamp = processStamp();
  readonly #name = Math.random().toString(36).slice(2, 10);
  #count = 0;

  constructor(readonly plan: Plan) {}

  /** A process may outlive its drill, and then has to be left in peace. */
  get isOn(): boolean {
    return existsSync(this.plan.folder) && isRunning(this.plan.owner);
  }

  nextId(): string {
    return `${this.#name}-${++this.#count}`;
  }

  write(event: TraceEvent): void {
    detach(() =>
      appendFileSync(path.join(this.plan.folder, `${this.#name}.jsonl`), `${JSON.stringify(event)}\n`),
    );
  }
}
