import { isObject } from "../shape.js";
import { type Evidence, gatherEvidence, headerOf } from "./evidence.js";
import { type Failure, type FailureKind, isTransient, kindOfStatus, PERMANENT } from "./kinds.js";
import { retryAfterMs } from "./retry-after.js";
import {
  FINISH_REASONS,
  LOCAL_CODES,
  matchKind,
  SPECIFIC_CODES,
  STATUSLESS_CODES,
  STATUSLESS_WORDING,
  WORDING,
} from "./rules.js";

function kindOf({
  codes,
  text,
  status = 0,
  quotedStatus,
  finishReason,
  hidesErrorBody,
}: Evidence): FailureKind | undefined {
  const hasErrorStatus = status >= 400;
  const local = hasErrorStatus || hidesErrorBody ? undefined : matchKind(LOCAL_CODES, codes);
  if (local) return matchKind(FINISH_REASONS, finishReason) ?? local;

  const stated = matchKind(SPECIFIC_CODES, codes) ?? matchKind(WORDING, text + codes);
  if (stated) return stated;
  if (hasErrorStatus) return kindOfStatus(status);
  if (quotedStatus) return kindOfStatus(quotedStatus);
  return (
    matchKind(STATUSLESS_CODES, codes) ??
    matchKind(STATUSLESS_WORDING, text) ??
    (hidesErrorBody ? "server" : undefined)
  );
}

export function failureOf(kind: FailureKind): Failure {
  return { kind, retryable: isTransient(kind) };
}

/** `classify`, with the time for an HTTP date and the kind to assume when nothing is recognised. */
export function classifyAt(error: unknown, now: number, otherwise: FailureKind = "unknown"): Failure {
  try {
    if (isObject(error) && error.name === "RecourseError") {
      const failure = failureOf(error.kind);
      // Sending again would repeat what the reader already has.
      if (error.code === "STREAM_INTERRUPTED") failure.retryable = false;
      return failure;
    }
    const evidence = gatherEvidence(error);
    const failure = failureOf(kindOf(evidence) ?? otherwise);
    const httpStatus = evidence.status ?? evidence.quotedStatus;
    if (httpStatus) failure.httpStatus = httpStatus;
    // Gemini sends a short hint with a quota that lasts all day.
    const hint = failure.retryable ? retryAfterMs(evidence, now) : undefined;
    if (hint !== undefined) failure.retryAfterMs = hint;
    if (headerOf(evidence.headers, "x-should-retry") === "false") failure.retryable = false;
    return failure;
  } catch {
    // A getter or a proxy threw.
    return failureOf(otherwise);
  }
}

/** Says what kind of failure any thrown value is. It never throws, and does not read a `Response`'s body. */
export function classify(error: unknown): Failure {
  return classifyAt(error, Date.now());
}

/** True for a rate limit, an overload, a server error, a network error or a timeout. */
export function isRetryable(error: unknown): boolean {
  return classify(error).retryable;
}

/** True for auth, quota, not found, bad request, content policy and abort. False for an unknown error. */
export function isPermanent(error: unknown): boolean {
  return PERMANENT.includes(classify(error).kind);
}
