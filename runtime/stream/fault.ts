import { isTransient, type RunFailure } from "../classify/kinds.js";
import { recourseError } from "../errors.js";
import type { Run } from "../run/run.js";
import type { Findings } from "./source.js";

/** The failure in what a stream has shown: an error event, a cut, or a finish reason that reports a failure. */
export function faultIn(run: Run, { reported, flaw }: Findings): RunFailure | undefined {
  if (reported) return { ...run.classify(reported, { isReported: true }), error: reported };
  if (!flaw || !isTransient(flaw)) return undefined;
  const how =
    flaw === "network"
      ? "without its finish marker. If this server never sends one, give the policy requireFinishMarker: false"
      : "with a failure as its finish reason";
  const error = recourseError("STREAM_INTERRUPTED", flaw, `the stream ended ${how}`);
  // It may be retried before content, although the same error may not be once it has reached the caller.
  return { ...run.classify(error), retryable: true, error };
}
