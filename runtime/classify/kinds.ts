export type FailureKind =
  | "rate_limit"
  | "overloaded"
  | "server"
  | "network"
  | "timeout"
  | "format"
  | "incomplete_output"
  | "token_limit"
  | "auth"
  | "quota"
  | "not_found"
  | "bad_request"
  | "content_policy"
  | "aborted"
  | "unknown";

export interface Failure {
  kind: FailureKind;
  /** Whether sending the same request again can help. */
  retryable: boolean;
  httpStatus?: number;
  /** How long the provider asked us to wait. */
  retryAfterMs?: number;
}

/** A failure as callbacks see it. Neither `error` nor `value` is ever logged. */
export interface RunFailure<T = unknown> extends Failure {
  /** What was thrown. */
  error?: unknown;
  /** What came back and was rejected, such as an answer that was cut short. */
  value?: T;
  /** It is about this request's size, file or history, and says nothing against the key or the model. */
  isAboutRequest?: boolean;
  /** The request allowed more output than this, which is the model's most. */
  outputCeiling?: number;
}

/** What the providers' SDKs give any failure that they retry. No default here may be lower. */
export const SDK_ATTEMPTS = 3;

/** The kinds that pass by themselves. */
const TRANSIENT: readonly FailureKind[] = ["rate_limit", "overloaded", "server", "network", "timeout"];

/** The kinds that only a changed request, or another sample, can cure. */
export const ADAPTABLE: readonly FailureKind[] = ["format", "incomplete_output", "token_limit"];

export const PERMANENT: readonly FailureKind[] = [
  "auth",
  "quota",
  "not_found",
  "bad_request",
  "content_policy",
  "aborted",
];

export const KINDS: readonly FailureKind[] = [...TRANSIENT, ...ADAPTABLE, ...PERMANENT, "unknown"];

export function isTransient(kind: FailureKind): boolean {
  return TRANSIENT.includes(kind);
}

/** Whether the kind says that the target is unwell, which is what a breaker counts. */
export function isOutage(kind: FailureKind): boolean {
  return kind !== "rate_limit" && isTransient(kind);
}

const STATUS_KINDS: Record<number, FailureKind> = {
  401: "auth",
  402: "quota",
  403: "auth",
  404: "not_found",
  407: "auth",
  408: "timeout",
  409: "server",
  410: "not_found",
  413: "token_limit",
  424: "server",
  425: "server",
  429: "rate_limit",
  498: "overloaded",
  503: "overloaded",
  504: "timeout",
  524: "timeout",
  529: "overloaded",
};

export function kindOfStatus(status: number): FailureKind {
  return STATUS_KINDS[status] ?? (status >= 500 ? "server" : status >= 400 ? "bad_request" : "unknown");
}
