// The attempt log of calls that have no policy. One call of an SDK is a run, and its own retries are the attempts.
import { NO_POLICY } from "../report/index.js";
import { isTransient } from "../runtime/classify/kinds.js";
import type { Attempt, LogRecord, RunRecord } from "../runtime/log/records.js";
import { mayGoOn, type Request } from "./trace.js";

function stampOf(
  { id, target, stack, process }: Request,
  time: number,
): Omit<RunRecord, "type" | "status" | "attempts" | "durationMs"> {
  return { v: 1, time, policy: NO_POLICY, runId: id, target, site: stack[0], process };
}

function sequelOf(request: Request): Pick<Attempt, "reason" | "delayMs" | "delaySource"> {
  const { next, end, target, response } = request;
  const { status, kind, retryAfterMs = Infinity } = end!.result;
  if (next?.target === target) {
    const delayMs = Math.max(0, next.time - end!.time);
    return { reason: "retry", delayMs, delaySource: delayMs >= retryAfterMs ? "retry_after" : "backoff" };
  }
  if (status !== "failed") return { reason: status === "success" ? "ok" : "aborted", delayMs: 0 };
  if (response?.result.status === "success" && kind === "network")
    return { reason: "interrupted", delayMs: 0 };
  return { reason: isTransient(kind!) ? "exhausted" : "not_retryable", delayMs: 0 };
}

/** The record of a request that has ended, and that of its run if nothing follows. */
function recordsOf(request: Request, run: Request[]): LogRecord[] {
  const requests = run.slice(0, run.indexOf(request) + 1);
  const [first, end] = [requests[0]!, request.end!];
  const { result } = end;
  const stamp = stampOf(first, end.time);
  const isFallback = request.target !== first.target;
  const attempt: LogRecord = {
    ...stamp,
    type: "attempt",
    number: requests.length,
    tier: isFallback ? (request.model ?? request.host) : "primary",
    target: request.target,
    startedAt: request.time,
    durationMs: end.time - request.time,
    requestModel: request.model,
    ...result,
    ...sequelOf(request),
    simulated: request.hit && true,
  };
  if (request.next) return [attempt];
  const ending: LogRecord = {
    ...stamp,
    type: "run",
    status: result.status === "success" && isFallback ? "fallback" : result.status,
    kind: result.status === "success" ? undefined : result.kind,
    attempts: requests.length,
    durationMs: end.time - first.time,
    simulated: requests.some(({ hit }) => hit) || undefined,
  };
  return [attempt, ending];
}

/** A failed attempt is written once it is known what follows it. */
export class BareLog {
  /** Each with the requests of its run. */
  readonly #unwritten = new Map<Request, Request[]>();

  constructor(readonly write: (record: LogRecord) => void) {}

  add(request: Request): void {
    // Its policy logs it.
    if (request.within) return;
    // A retry that comes after its run was written off begins another.
    const run = this.#unwritten.get(request.previous!) ?? [];
    this.#unwritten.set(request, run);
    if (run.push(request) === 1) this.write({ ...stampOf(request, request.time), type: "start" });
  }

  /** Writes what can change no more by `now`. */
  flush(now: number): void {
    for (const [request, run] of this.#unwritten) {
      const isLast = request.end?.result.status === "success" || !request.isThroughLibrary;
      if (!request.end || (!isLast && mayGoOn(request, now))) continue;
      this.#unwritten.delete(request);
      recordsOf(request, run).forEach(this.write);
    }
  }
}
