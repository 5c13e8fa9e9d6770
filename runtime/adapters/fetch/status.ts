import type { RunStatus } from "../../log/records.js";

const STATUS_HEADER = "x-recourse-status";

/** Says who gave the response, if that was not the model asked for. Its headers must be open to change. */
export function withStatus(response: Response, status: RunStatus): Response {
  const { headers } = response;
  if (status === "fallback" || status === "degraded") headers.set(STATUS_HEADER, status);
  else headers.delete(STATUS_HEADER);
  return response;
}
