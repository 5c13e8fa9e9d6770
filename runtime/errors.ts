import type { FailureKind } from "./classify/kinds.js";

export type ErrorCode =
  | "TIMEOUT"
  | "CIRCUIT_OPEN"
  | "QUEUE_FULL"
  | "DISABLED"
  | "TOO_LARGE"
  | "STREAM_INTERRUPTED"
  | "INVALID_OUTPUT"
  | "SIMULATED";

/** An error of our own. Test its `code`: `instanceof` fails across two copies of the library. */
export interface RecourseError extends Error {
  name: "RecourseError";
  code: ErrorCode;
  kind: FailureKind;
}

export function recourseError(
  code: ErrorCode,
  kind: FailureKind,
  message: string,
  cause?: unknown,
): RecourseError {
  const error = new Error(`llm-recourse: ${message}`, cause === undefined ? undefined : { cause });
  return Object.assign(error, { name: "RecourseError" as const, code, kind });
}
