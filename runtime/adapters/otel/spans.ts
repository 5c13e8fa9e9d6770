import type { Attempt, AttemptRecord, LogRecord, RunRecord, StartRecord } from "../../log/records.js";
import { detach, type Loose } from "../../shape.js";
import { attemptAttributes, labelAttributes, runAttributes } from "./attributes.js";

const CLIENT_SPAN = 2;
const ERROR_STATUS = { code: 2 };
/** A stream that is neither read nor closed never ends its run. */
const MAX_OPEN_RUNS = 200_000;

interface OpenRun {
  span: Loose;
  /** By their numbers. */
  attempts: Map<number, Loose>;
}

/** A span for each run under the caller's active one, and a child of it for each attempt. */
export class Spans {
  readonly #runs = new Map<string, OpenRun>();

  constructor(
    readonly api: Loose,
    readonly scope: string,
  ) {}

  take(record: LogRecord): void {
    if (record.type === "start") this.#startRun(record);
    else if (record.type === "attempt") this.#endAttempt(record);
    else if (record.type === "run") this.#endRun(record);
  }

  /** Makes the call with its attempt's span active. A tracer that throws must not fail it. */
  around<T>(runId: string, attempt: Attempt, call: () => T): T {
    const { trace, context } = this.api;
    const run = this.#runs.get(runId);
    let active: unknown;
    detach(() => void (active = run && trace.setSpan(context.active(), this.#spanOf(run, attempt))));
    return active && context.with ? context.with(active, call) : call();
  }

  #start(name: string, options: object, parent: unknown): Loose {
    return this.api.trace.getTracer(this.scope).startSpan(name, options, parent);
  }

  #startRun(record: StartRecord): void {
    const attributes = { "llm_recourse.target": record.target, ...labelAttributes(record) };
    const options = { startTime: new Date(record.time), attributes };
    const span = this.#start(`run ${record.policy}`, options, this.api.context.active());
    if (this.#runs.size >= MAX_OPEN_RUNS) this.#runs.delete(this.#runs.keys().next().value!);
    this.#runs.set(record.runId, { span, attempts: new Map() });
  }

  /** A listener that is called by another has not been round the call, and starts the span only at its end. */
  #spanOf({ span, attempts }: OpenRun, { number, tier, startedAt }: Attempt): Loose {
    const { trace, context } = this.api;
    const options = { kind: CLIENT_SPAN, startTime: new Date(startedAt) };
    if (!attempts.has(number))
      attempts.set(number, this.#start(`attempt ${tier}`, options, trace.setSpan(context.active(), span)));
    return attempts.get(number)!;
  }

  #endAttempt(record: AttemptRecord): void {
    const run = this.#runs.get(record.runId);
    if (!run) return;
    const span = this.#spanOf(run, record);
    span.setAttributes({ ...attemptAttributes(record), ...labelAttributes(record) });
    if (record.status === "failed") span.setStatus(ERROR_STATUS);
    span.end(new Date(record.startedAt + record.durationMs));
  }

  #endRun(record: RunRecord): void {
    const span = this.#runs.get(record.runId)?.span;
    this.#runs.delete(record.runId);
    span?.setAttributes({
      ...runAttributes(record),
      "llm_recourse.attempts": record.attempts,
      "llm_recourse.cache_age_ms": record.cacheAgeMs,
    });
    if (record.status === "failed") span?.setStatus(ERROR_STATUS);
    span?.end(new Date(record.time));
  }
}
