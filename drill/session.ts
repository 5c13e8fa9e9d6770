import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { FolderTail } from "../report/index.js";
import { fileLog } from "../runtime/log/file-log.js";
import { ignore, parseJson } from "../runtime/shape.js";
import { BareLog } from "./bare-log.js";
import type { TraceEvent } from "./events.js";
import { DEFAULT_PATIENCE_MS, faultsIn, selectorsIn, variablesFor } from "./plan.js";
import { Trace } from "./trace.js";
import { judge, type Judgement } from "./verdicts/judge.js";
import { noticesOf } from "./verdicts/seen.js";
import type { Sources } from "./verdicts/sources.js";

export interface SessionOptions {
  /** The path of the bundle that each process is to load. */
  preload: string;
  /** Without one, the command is only watched. */
  fault?: string;
  patienceMs?: number;
  /** Where the attempt log goes. Default: nowhere. */
  logFolder?: string;
}

/** One drill or one watch, as seen from outside the command's processes. */
export class Session {
  readonly #folder = fs.mkdtempSync(path.join(os.tmpdir(), "llm-recourse-trace-"));
  readonly #trace = new Trace();
  readonly #options: SessionOptions;
  readonly #patienceMs: number;
  readonly #log: BareLog | undefined;
  readonly #tail: FolderTail;
  #reading = Promise.resolve(false);
  #events = 0;
  #endedAt: number | undefined;

  constructor(options: SessionOptions) {
    this.#options = options;
    this.#patienceMs = options.patienceMs ?? DEFAULT_PATIENCE_MS;
    this.#log = options.logFolder ? new BareLog(fileLog(options.logFolder)) : undefined;
    const line = (text: string): void => this.#take(parseJson(text) as TraceEvent | undefined);
    this.#tail = new FolderTail(this.#folder, { line, longLine: ignore, problem: ignore, changed: ignore });
  }

  /** How many LLM requests have been seen. */
  get requests(): number {
    return this.#trace.requests.size;
  }

  /** What could not be seen. */
  get notices(): string[] {
    return noticesOf(this.#trace);
  }

  /** The variables to add to `env`, which the command would otherwise have had. */
  environment(env: NodeJS.ProcessEnv): Record<string, string> {
    const { preload, fault = "", logFolder } = this.#options;
    return {
      NODE_OPTIONS: `${env.NODE_OPTIONS ?? ""} --require ${JSON.stringify(preload)}`.trim(),
      ...variablesFor(this.#folder, fault, this.#patienceMs),
      ...(logFolder && { RECOURSE_LOG_DIR: logFolder }),
    };
  }

  /** Reads what is new and logs it. Says whether there was any. */
  poll(): Promise<boolean> {
    const read = async (): Promise<boolean> => {
      const [before, now] = [this.#events, Date.now()];
      await this.#tail.scan();
      this.#log?.flush(now);
      return this.#events > before;
    };
    return (this.#reading = this.#reading.then(read, read));
  }

  /** The command is over. Any process that outlives it is left in peace from now on. */
  async end(): Promise<void> {
    this.#endedAt ??= Date.now();
    await this.poll().finally(() => fs.rmSync(this.#folder, { recursive: true, force: true, maxRetries: 3 }));
    this.#trace.close();
    this.#log?.flush(Infinity);
  }

  /** The verdicts so far. Calls in `files` that have not run are listed too. */
  judge(sources: Sources, files: string[]): Promise<Judgement> {
    const time = {
      now: this.#endedAt ?? Date.now(),
      isOver: this.#endedAt !== undefined,
      patienceMs: this.#patienceMs,
    };
    return judge(this.#trace, sources, files, time, selectorsIn(faultsIn(this.#options.fault)));
  }

  #take(event: TraceEvent | undefined): void {
    if (!event) return;
    this.#events++;
    this.#trace.add(event);
    if (event.type === "request") this.#log?.add(this.#trace.requests.get(event.id)!);
  }
}
