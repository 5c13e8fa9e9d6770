import { Worker } from "node:worker_threads";
import type { FromWorker, LintService, Method, Reply, ToWorker } from "./protocol.js";

const DEFAULT_TIMEOUT_MS = 60_000;
const MAX_HEAP_MB = 2048;

type Result<M extends Method> = Awaited<ReturnType<LintService[M]>>;

/** For a request that takes long. */
export interface Watch {
  /** Stops the work, and the request then gives nothing. */
  signal?: AbortSignal;
  onFile?(file: string): void;
}

/** Runs requests one at a time on a worker thread, which starts on first use and again after a crash. */
export class WorkerClient {
  #worker: Worker | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #isDisposed = false;

  constructor(
    readonly script: string,
    readonly timeoutMs: number = DEFAULT_TIMEOUT_MS,
  ) {}

  /** `prepare` runs when the request's turn comes, and may return nothing to drop one that is out of date. It has the time for so many `files`. */
  ask<M extends Method>(
    method: M,
    prepare: () => Parameters<LintService[M]>[0] | undefined,
    files: number = 1,
    watch: Watch = {},
  ): Promise<Result<M> | undefined> {
    const answer = this.#queue.then(() => {
      const argument = this.#isDisposed || watch.signal?.aborted ? undefined : prepare();
      return argument === undefined
        ? undefined
        : (this.#send({ method, argument }, files * this.timeoutMs, watch) as Promise<Result<M>>);
    });
    this.#queue = answer.catch(() => {});
    return answer;
  }

  dispose(): void {
    this.#isDisposed = true;
    this.#stop();
  }

  #stop(): void {
    void this.#worker?.terminate();
    this.#worker = undefined;
  }

  #start(): Worker {
    const worker = new Worker(this.script, { resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB } });
    const forget = (): void => {
      if (this.#worker === worker) this.#worker = undefined;
    };
    return worker.on("error", forget).on("exit", forget);
  }

  #send(message: ToWorker, timeoutMs: number, { signal, onFile }: Watch): Promise<unknown> {
    const worker = (this.#worker ??= this.#start());
    return new Promise((resolve, reject) => {
      const settle = (reply: Reply): void => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", onAbort);
        worker.off("message", onMessage).off("error", onCrash).off("exit", onCrash);
        if ("error" in reply) reject(new Error(reply.error));
        else resolve(reply.result);
      };
      const onMessage = (said: FromWorker): void => ("file" in said ? onFile?.(said.file) : settle(said));
      const onCrash = (cause: unknown): void =>
        settle({ error: `The lint worker stopped (${String(cause)}). It restarts with the next lint.` });
      // A busy worker hears no message.
      const onAbort = (): void => {
        this.#stop();
        settle({ result: undefined });
      };
      const timer = setTimeout(() => {
        this.#stop();
        onCrash(`no answer in ${timeoutMs} ms`);
      }, timeoutMs);
      signal?.addEventListener("abort", onAbort);
      worker.on("message", onMessage).on("error", onCrash).on("exit", onCrash).postMessage(message);
    });
  }
}
