// Our own failures in the form that an SDK makes its own error of.
import { type RecourseError, SIMULATED_HEADER } from "../../errors.js";
import { REFUSALS } from "../../faults.js";

const GATEWAY_TIMEOUT = 504;

export function errorResponse(
  { kind, message }: RecourseError,
  code: string,
  isSimulated: boolean,
): Response {
  const body = { type: "error", error: { type: code, code, message } };
  return new Response(JSON.stringify(body), {
    status: REFUSALS[kind]?.status ?? GATEWAY_TIMEOUT,
    headers: { "content-type": "application/json", ...(isSimulated && { [SIMULATED_HEADER]: "true" }) },
  });
}

/** Fails as `fetch` would for a real failure of that kind. */
export function failAsFetch(error: RecourseError): Response {
  const refusal = REFUSALS[error.kind];
  if (refusal) return errorResponse(error, refusal.code, true);
  throw error.kind === "network" ? new TypeError("fetch failed", { cause: error }) : error;
}
