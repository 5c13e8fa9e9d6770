import { isObject } from "../shape.js";
import { type Evidence, gatherEvidence, headerOf, SPENT } from "./evidence.js";
import { flawOfReason } from "./finish-reasons.js";
import {
  type Failure,
  type FailureKind,
  isTransient,
  kindOfStatus,
  KINDS,
  PERMANENT,
  type RunFailure,
} from "./kinds.js";
import { outputCeilingIn } from "./output-ceiling.js";
import { LONGEST_HINT_MS, retryAfterMs } from "./retry-after.js";
import {
  ABOUT_REQUEST,
  DAILY_LIMIT,
  LOCAL_CODES,
  matchKind,
  SPECIFIC_CODES,
  STATUSLESS_CODES,
  STATUSLESS_WORDING,
  WORDING,
  WORKERS_AI_CODES,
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
  if (local) return flawOfReason(finishReason) ?? local;

  const numbered = / (InferenceUpstream|Ai)Error /.test(codes)
    ? matchKind(WORKERS_AI_CODES, text)
    : undefined;
  const stated = numbered ?? matchKind(SPECIFIC_CODES, codes) ?? matchKind(WORDING, text + codes);
  if (stated) return stated;
  if (hasErrorStatus) return kindOfStatus(status);
  if (quotedStatus) return kindOfStatus(quotedStatus);
  return matchKind(STATUSLESS_CODES, codes) ?? matchKind(STATUSLESS_WORDING, text);
}

export function failureOf(kind: FailureKind): Failure {
  return { kind, retryable: isTransient(kind) };
}

/**
 * An error that a provider sent inside a 200, and that no rule knows. It is worth another attempt. But a code
 * that is new to us may well be about the request, so it is not held against the provider's health.
 */
function unrecognisedReport({ hasCode }: Evidence): Failure {
  return hasCode ? { kind: "unknown", retryable: true } : failureOf("server");
}

function failureFrom(evidence: Evidence, isReported: boolean): Failure {
  // The AI SDK makes up a 500 for a stream's error whose code it does not know.
  const isInStream = isReported || headerOf(evidence.headers, "content-type")?.includes("event-stream");
  const hasMadeUpStatus = isInStream && evidence.status === 500;
  const status = hasMadeUpStatus ? undefined : evidence.status;

  const kind = kindOf({ ...evidence, status });
  const isInside200 = isReported || hasMadeUpStatus || evidence.hidesErrorBody;
  const failure = !kind && isInside200 ? unrecognisedReport(evidence) : failureOf(kind ?? "unknown");
  const httpStatus = status ?? evidence.quotedStatus;
  if (httpStatus) failure.httpStatus = httpStatus;

  // On a 429 or a 5xx, "true" adds nothing to the status, and the body may know better: a quota stays used up.
  const isRefusal = status !== undefined && status >= 400 && !isTransient(kindOfStatus(status));
  if (isRefusal && headerOf(evidence.headers, "x-should-retry") === "true") failure.retryable = true;
  return failure;
}

function isBriefQuota({ kind, httpStatus }: Failure, { text, codes }: Evidence, hintMs = Infinity): boolean {
  const isDaily =
    kind === "quota" && httpStatus === 429 && !matchKind(SPECIFIC_CODES, codes) && DAILY_LIMIT.test(text);
  return isDaily && hintMs <= LONGEST_HINT_MS;
}

/** `classify`, with the time for an HTTP date. `isReported` says that the provider sent the error inside a 200. */
export function classifyAt(error: unknown, now: number, isReported = false): RunFailure {
  try {
    if (
      isObject(error) &&
      (error.name === "RecourseError" || error.code === "SIMULATED") &&
      KINDS.includes(error.kind)
    ) {
      const failure = failureOf(error.kind);
      if (error.status) failure.httpStatus = error.status;
      // Sending again would repeat what the reader already has.
      if (error.code === "STREAM_INTERRUPTED" || error[SPENT]) failure.retryable = false;
      return failure;
    }
    const evidence = gatherEvidence(error);
    const failure: RunFailure = failureFrom(evidence, isReported);
    const asked = retryAfterMs(evidence, now);
    if (isBriefQuota(failure, evidence, asked)) Object.assign(failure, failureOf("rate_limit"));
    if (PERMANENT.includes(failure.kind) && ABOUT_REQUEST.test(evidence.text)) failure.isAboutRequest = true;
    const ceiling = failure.httpStatus === 400 ? outputCeilingIn(evidence.text) : undefined;
    if (ceiling) failure.outputCeiling = ceiling;
    // Gemini sends a short hint with a quota that lasts all day. A wait in the words of an outage's page is a guess.
    const isGuess = failure.kind !== "rate_limit" && asked !== retryAfterMs({ ...evidence, text: "" }, now);
    const hint = failure.retryable && !isGuess ? asked : undefined;
    if (hint !== undefined) failure.retryAfterMs = hint;
    if (evidence.isSpent || headerOf(evidence.headers, "x-should-retry") === "false")
      failure.retryable = false;
    return failure;
  } catch {
    // A getter or a proxy threw.
    return failureOf(isReported ? "server" : "unknown");
  }
}

/** Says what kind of failure any thrown value is. It never throws, and does not read a `Response`'s body. */
export function classify(error: unknown): Failure {
  const failure = classifyAt(error, Date.now());
  delete failure.isAboutRequest;
  delete failure.outputCeiling;
  return failure;
}

/** True for a rate limit, an overload, a server error, a network error or a timeout. */
export function isRetryable(error: unknown): boolean {
  return classify(error).retryable;
}

/** True for auth, quota, not found, bad request, content policy and abort, unless the provider asks for a retry. */
export function isPermanent(error: unknown): boolean {
  const { kind, retryable } = classify(error);
  return PERMANENT.includes(kind) && !retryable;
}
