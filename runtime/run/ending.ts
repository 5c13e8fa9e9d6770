import { failureOf } from "../classify/classify.js";
import { recourseError } from "../errors.js";
import type { Attempt } from "../log/records.js";
import { noteUsage } from "../log/usage.js";
import { detach } from "../shape.js";
import type { Run } from "./run.js";
import type { Ending, Task } from "./task.js";
import type { RunFailure } from "./types.js";

/** Why a hedged tier is cancelled. SDKs expect an abort's reason to be named so. */
export const OUTRUN: Error = /* @__PURE__ */ Object.assign(
  /* @__PURE__ */ new Error("llm-recourse: another tier answered first"),
  {
    name: "AbortError",
  },
);

/** The failure that an attempt's ending amounts to, if any. `earlier` is the tier's last error. */
export function failureAt(
  ending: Ending,
  run: Run,
  task: Task,
  { durationMs }: Attempt,
  earlier: unknown,
): RunFailure | undefined {
  const { result } = task;
  if (ending === "returned") return result as RunFailure | undefined;
  if (ending === "timeout") {
    const error = recourseError("TIMEOUT", "timeout", `no answer in ${durationMs} ms`, earlier);
    task.cancel(error);
    return { ...failureOf("timeout"), error };
  }
  if (ending === "aborted") return run.abortFailure(result, task.callerSignal!);
  const failure = run.classify(result);
  // The call was given our signal and the caller's has not fired: some SDKs report their own timeout so.
  const isSdkTimeout = failure.kind === "aborted" && run.options.signal && task.controller;
  return { ...(isSdkTimeout ? failureOf("timeout") : failure), error: result };
}

export function noteFailure(attempt: Attempt, { kind, httpStatus, retryAfterMs, error }: RunFailure): void {
  attempt.status = kind === "aborted" ? "aborted" : "failed";
  attempt.kind = kind;
  attempt.httpStatus = httpStatus ?? attempt.httpStatus;
  if (retryAfterMs !== undefined) attempt.retryAfterMs = retryAfterMs;
  detach(() => noteUsage(attempt, error));
}
