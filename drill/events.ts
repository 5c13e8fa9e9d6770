// What the preloaded module tells the drill, one JSON line each. These types are an allow-list, as the log's are:
// no field may hold a prompt, an answer, a key or a hash of a prompt.
import type { FailureKind } from "../runtime/classify/kinds.js";
import type { Attempt, LogRecord, ProcessStamp, Site } from "../runtime/log/records.js";

/** Where a request or a policy's run has come from. */
export interface Origin {
  /** The application's lines that led to it, the nearest first. */
  stack: Site[];
  /** A library did the sending, at some point after the first of those lines. */
  isThroughLibrary: boolean;
}

/** An attempt of a policy's run. */
export interface AttemptId {
  runId: string;
  number: number;
}

/** One function has waited at `from` for the failed request `after`, and has then gone on to this request at `to`. */
export interface Fork {
  after: string;
  from: Site;
  to: Site;
  /** This one leaves out some of what that one has asked. */
  isReworded: boolean;
}

export interface RequestEvent extends Origin {
  type: "request";
  id: string;
  /** Milliseconds since the epoch. */
  time: number;
  process: ProcessStamp;
  vendor?: string;
  host: string;
  model?: string;
  target: string;
  isStream: boolean;
  within?: AttemptId;
  /** Those of the drill's selectors that pick it. */
  pickedBy: string[];
  /** The failed request that a library sends again with this one, with no code of the application's in between. */
  repeats?: string;
  /** Failed requests with a like question that it may be the application's own retry or fallback for. */
  forks?: Fork[];
  /** Failed requests whose whole prompt it has, whether or not any trail leads from them to it. */
  resembles?: string[];
}

/** The request has met the drill's fault. */
export interface HitEvent {
  type: "hit";
  id: string;
  kind: FailureKind;
}

/** The response has begun. Its result stands unless an end follows, which the application need not read to. */
export interface ResponseEvent {
  type: "response";
  id: string;
  time: number;
  result: Result;
}

export type Result = Pick<
  Attempt,
  "status" | "kind" | "httpStatus" | "retryAfterMs" | "model" | "requestId" | "inputTokens" | "outputTokens"
>;

export interface EndEvent {
  type: "end";
  id: string;
  time: number;
  result: Result;
  /** Whether the model has said anything, where that can be told. */
  hasContent?: boolean;
  /** The drill has run out of patience with it, and has ended it. */
  wasHung?: boolean;
}

export interface PolicyEvent {
  type: "policy";
  record: LogRecord;
  /** With the record of a run's start. */
  origin?: Origin;
  within?: AttemptId;
}

/** A request has gone by a way that is out of reach. */
export interface UnseenEvent extends Origin {
  type: "unseen";
  way: "HTTP/2" | "the undici package";
  host: string;
}

export type TraceEvent =
  { type: "loaded" } | RequestEvent | HitEvent | ResponseEvent | EndEvent | PolicyEvent | UnseenEvent;
