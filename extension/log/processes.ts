import os from "node:os";
import { isRunning } from "../../runtime/log/process.js";
import type { BreakerRecord, ProcessStamp } from "../../runtime/log/records.js";
import type { Run } from "../../report/index.js";

// A process that is killed logs neither the end of its runs nor its breakers closing. Where the process cannot be
// looked at, as in a container or under the first release, silence for this long stands for its end.
const SILENT_RUN_MS = 15 * 60_000;
const SILENT_BREAKER_MS = 60_000;

/** Ids are handed out anew after a restart. */
function isAlive({ pid, startedAt }: ProcessStamp): boolean {
  return startedAt >= Date.now() - os.uptime() * 1000 && isRunning(pid);
}

/** Knows which of the live log's processes have ended. */
export class Processes {
  readonly #host = os.hostname();
  /** Kept, since another process may get the same id. */
  readonly #ended = new Set<string>();

  isUnfinished({ process, startedAt, attempts }: Run): boolean {
    const last = attempts.at(-1);
    const heardAt = last ? last.startedAt + last.durationMs + last.delayMs : startedAt;
    return this.#hasEnded(process) ?? Date.now() > heardAt + SILENT_RUN_MS;
  }

  isGone({ process, time, openForMs = 0 }: BreakerRecord): boolean {
    return this.#hasEnded(process) ?? Date.now() > time + openForMs + SILENT_BREAKER_MS;
  }

  /** Absent if there is no telling. */
  #hasEnded(stamp: ProcessStamp | undefined): boolean | undefined {
    if (stamp?.host !== this.#host) return undefined;
    const key = `${stamp.pid} ${stamp.startedAt}`;
    if (!this.#ended.has(key) && !isAlive(stamp)) this.#ended.add(key);
    return this.#ended.has(key);
  }
}
