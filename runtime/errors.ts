import { headerOf } from "./classify/evidence.js";
import type { FailureKind } from "./classify/kinds.js";
import { isObject } from "./shape.js";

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

export function isRecourseError(error: unknown): error is RecourseError {
  return isObject(error) && error.name === "RecourseError";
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

/** On a simulated response, and so on the error that an SDK makes of it. */
export const SIMULATED_HEADER = "x-recourse-simulated";
const MAX_CAUSES = 5;

/** Whether an error comes from a simulation further in, as when a run's client uses `protectedFetch`. */
export function comesFromSimulation(error: unknown): boolean {
  for (let depth = 0; isObject(error) && depth < MAX_CAUSES; depth++) {
    const headers = error.headers ?? error.responseHeaders;
    if (error.code === "SIMULATED" || headerOf(headers, SIMULATED_HEADER)) return true;
    // A real attempt's timeout has the failure before it as its cause.
    if (error.code === "TIMEOUT") return false;
    error = error.cause ?? error.lastError;
  }
  return false;
}
