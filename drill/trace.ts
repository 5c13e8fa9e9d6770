import type { FailureKind } from "../runtime/classify/kinds.js";
import { isRunning } from "../runtime/log/process.js";
import type { Attempt, RunRecord } from "../runtime/log/records.js";
import type {
  AttemptId,
  EndEvent,
  Origin,
  PolicyEvent,
  RequestEvent,
  ResponseEvent,
  TraceEvent,
  UnseenEvent,
} from "./events.js";

/** An SDK's longest backoff is 8 s. LangChain's doubles without end. */
const LEAST_QUIET_MS = 10_000;
const BACKOFF_GROWTH = 4;

export interface Request extends RequestEvent {
  /** The drill's fault, if it has met it. */
  hit?: FailureKind;
  response?: ResponseEvent;
  end?: EndEvent;
  /** The request that it `repeats`, and the one that repeats it. */
  previous?: Request;
  next?: Request;
}

export interface PolicyRun extends Origin {
  id: string;
  name?: string;
  time: number;
  within?: AttemptId;
  attempts: Map<number, Attempt>;
  end?: RunRecord;
}

/** The application may well stop reading an answer. But a stream's headers are none, and neither is a blank. */
export function hasAnswer({ response, end, isStream, hit }: Request): boolean {
  if (hit || response?.result.status !== "success" || end?.result.status === "failed") return false;
  if (end?.result.status === "success") return !end.result.kind || end.hasContent !== false;
  return !isStream || end?.hasContent === true;
}

/** Whether it is under way, or has failed so lately that a retry may still come. */
export function mayGoOn(request: Request, now: number): boolean {
  const { end, previous, time, next, process } = request;
  if (next || hasAnswer(request) || !isRunning(process.pid)) return false;
  if (!end) return true;
  const lastWaitMs = time - (previous?.end?.time ?? time);
  return (
    now < end.time + (end.result.retryAfterMs ?? 0) + Math.max(LEAST_QUIET_MS, BACKOFF_GROWTH * lastWaitMs)
  );
}

/** All that the command's processes have told so far. */
export class Trace {
  /** In the order in which each process has made them. */
  readonly requests: Map<string, Request> = new Map();
  readonly policyRuns: Map<string, PolicyRun> = new Map();
  readonly unseen: UnseenEvent[] = [];
  processes = 0;

  add(event: TraceEvent): void {
    if (event.type === "loaded") this.processes++;
    else if (event.type === "unseen") this.unseen.push(event);
    else if (event.type === "policy") this.#addRecord(event);
    else if (event.type === "request") {
      const previous = this.requests.get(event.repeats ?? "");
      const request = { ...event, previous };
      if (previous) previous.next = request;
      this.requests.set(event.id, request);
    } else {
      const request = this.requests.get(event.id);
      if (!request) return;
      if (event.type === "hit") request.hit = event.kind;
      else if (event.type === "response") request.response = event;
      else request.end = event;
    }
  }

  /** The command is over. A response that it has not read stands as it began, but for a stream's, which is cut off. */
  close(): void {
    for (const request of this.requests.values()) {
      const { response, isStream } = request;
      if (response && !(isStream && response.result.status === "success"))
        request.end ??= { ...response, type: "end" };
    }
  }

  #addRecord({ record, origin, within }: PolicyEvent): void {
    if (!("runId" in record)) return;
    const { runId: id, name, time } = record;
    if (origin) this.policyRuns.set(id, { id, name, time, within, ...origin, attempts: new Map() });
    const run = this.policyRuns.get(id);
    if (record.type === "attempt") run?.attempts.set(record.number, record);
    else if (run && record.type === "run") run.end = record;
  }
}
