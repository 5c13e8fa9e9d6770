import type { RunFailure } from "../../classify/kinds.js";
import { REFUSALS, SIMULATED_HEADER } from "../../faults.js";

/** A simulated failure as `fetch` would give it, so that the SDK above makes its own error of it. */
export function asFetchFailure(failure: RunFailure): RunFailure {
  const { kind, error } = failure;
  if (kind === "network") return { ...failure, error: new TypeError("fetch failed", { cause: error }) };
  const refusal = REFUSALS[kind];
  if (!refusal) return failure;
  const { status, code } = refusal;
  const body = { type: "error", error: { type: code, code, message: (error as Error).message } };
  const response = new Response(JSON.stringify(body), {
    status,
    headers: { "content-type": "application/json", [SIMULATED_HEADER]: "true" },
  });
  return { ...failure, value: response, error: response };
}
