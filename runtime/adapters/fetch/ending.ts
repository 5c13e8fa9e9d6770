import { isTransient } from "../../classify/kinds.js";
import { isRecourseError } from "../../errors.js";
import { isDrilled } from "../../faults.js";
import type { Run } from "../../run/run.js";
import type { Outcome } from "../../run/types.js";
import { isResponse } from "../../shape.js";
import { errorResponse } from "./error-responses.js";
import { type SdkCall, spent, withoutRetry } from "./sdk-retries.js";

/** What `fetch` gives or throws for a run that is over. Whatever is above it is told not to repeat the attempts. */
export function responseOf(outcome: Outcome<unknown>, run: Run, sdk: SdkCall | undefined): Response {
  const { status, error } = outcome;
  const attempts = outcome.attempts.filter(({ tier }) => tier === run.tiers[0]!.name);
  if (status === "aborted") {
    // If that was the SDK's timeout, it has cut short the last attempt or the wait after it. Only the first had its time.
    const at = run.settings.clock.now();
    const last = attempts.at(-1);
    const timeout = { hungAt: last?.status === "aborted" ? at - last.durationMs : undefined };
    sdk?.leave(attempts[0]?.status === "aborted" ? 1 : Math.max(0, attempts.length - 1), { timeout });
    if (sdk?.earlier) run.settings.endedBySdk = { tookMs: at - sdk.earlier.firstTriedAt, at };
    throw error;
  }
  if (status !== "failed") return outcome.value as Response;

  // A run further out has to be told of a simulation. It knows of a drill.
  const isSimulated = run.isSimulated && !isDrilled();
  // Those SDKs would call any error that is thrown a connection error.
  const isOurs = isRecourseError(error) && error.code !== "SIMULATED" && (sdk || isSimulated);
  const refusal = isResponse(error) ? error : undefined;
  const response = isOurs ? errorResponse(error, error.code, isSimulated) : refusal;
  if (sdk?.takenOverMs !== undefined) sdk.leave(attempts.length);
  else if (response) return withoutRetry(response);
  else if (run.lastFailure?.retryable || isTransient(attempts.at(-1)?.kind ?? "unknown") || isSimulated) {
    spent(error);
    sdk?.leave(attempts.length, { thrown: { error } });
  }
  if (response) return response;
  throw error;
}
