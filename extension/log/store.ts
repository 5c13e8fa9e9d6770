import type { BreakerRecord } from "../../runtime/log/records.js";
import { breakerKey, type Cleared, FolderTail, LogModel, MAX_RUNS, readLogFile } from "../../report/index.js";
import { Processes } from "./processes.js";

const CHECK_PROCESSES_MS = 1000;

/** One record for each breaker. Of those from several processes, the last that `breakers` has is taken. */
function byName(breakers: BreakerRecord[]): BreakerRecord[] {
  return [...new Map(breakers.map((breaker) => [breakerKey(breaker), breaker])).values()];
}

/** The live log of this workspace, and a file that has been opened in its place. */
export class LogStore {
  readonly live: LogModel = new LogModel();
  opened: { file: string; model: LogModel } | undefined;
  /** The latest reason why a file could not be read. */
  problem: string | undefined;
  /** What has been cleared from the live log, for the next session to leave out too. */
  cleared: Cleared;
  /** Until then, the live log lacks runs of earlier sessions. */
  readonly firstRead: Promise<void>;
  readonly #listeners = new Set<() => void>();
  readonly #tail: FolderTail;
  readonly #processes = new Processes();
  readonly #timer: NodeJS.Timeout;

  constructor(folder: string, cleared: Cleared) {
    this.cleared = cleared;
    this.live.clear(cleared);
    this.#tail = new FolderTail(folder, {
      line: (text) => this.live.line(text),
      longLine: () => this.live.longLine(),
      problem: (message) => (this.problem = message),
      changed: () => {
        this.#checkProcesses();
        this.#notify();
      },
    });
    this.firstRead = this.#tail.start();
    this.#timer = setInterval(() => this.#checkProcesses() && this.#notify(), CHECK_PROCESSES_MS);
  }

  get shown(): LogModel {
    return this.opened?.model ?? this.live;
  }

  /** Those of running processes. One that is open in any of them is open. */
  get liveBreakers(): BreakerRecord[] {
    const isOpen = ({ state }: BreakerRecord): number => Number(state !== "closed");
    // Clearing cannot close a breaker, so one that is open stays in sight.
    const breakers = [...this.live.breakers.values()].filter(
      (breaker) => isOpen(breaker) || breaker.time >= this.cleared.before,
    );
    return byName(breakers.sort((a, b) => isOpen(a) - isOpen(b)));
  }

  /** For a file, the last state that each was logged in. */
  get shownBreakers(): BreakerRecord[] {
    if (!this.opened) return this.liveBreakers;
    return byName([...this.opened.model.breakers.values()].sort((a, b) => a.time - b.time));
  }

  onChange(listener: () => void): { dispose(): void } {
    this.#listeners.add(listener);
    return { dispose: () => this.#listeners.delete(listener) };
  }

  /** Hides runs of the log that is shown. No file is changed. */
  clear(cleared: Cleared): void {
    this.shown.clear(cleared);
    if (this.opened) {
      this.opened.model.dropBreakers(({ time }) => time < cleared.before);
    } else {
      const before = Math.max(this.cleared.before, cleared.before);
      this.cleared = { before, runIds: [...this.cleared.runIds, ...cleared.runIds].slice(-MAX_RUNS) };
      this.problem = undefined;
    }
    this.#notify();
  }

  async open(file: string): Promise<void> {
    this.opened = { file, model: await readLogFile(file) };
    this.#notify();
  }

  closeFile(): void {
    this.opened = undefined;
    this.#notify();
  }

  dispose(): void {
    clearInterval(this.#timer);
    this.#tail.dispose();
  }

  /** Says whether anything has changed. */
  #checkProcesses(): boolean {
    const { revision } = this.live;
    this.live.markUnfinished((run) => this.#processes.isUnfinished(run));
    this.live.dropBreakers((breaker) => this.#processes.isGone(breaker));
    return this.live.revision !== revision;
  }

  #notify(): void {
    for (const listener of this.#listeners) listener();
  }
}
