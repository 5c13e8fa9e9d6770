import type { RunStatus } from "../../log/records.js";
import { withOwnHeaders } from "../../run/response-body.js";

const STATUS_HEADER = "x-recourse-status";

export function setStatus({ headers }: Response, status: RunStatus): void {
  if (status === "fallback" || status === "degraded") headers.set(STATUS_HEADER, status);
  else headers.delete(STATUS_HEADER);
}

/** A response that says who gave it, if that was not the model asked for. */
export function withStatus(response: Response, status: RunStatus): Response {
  const marked = withOwnHeaders(response);
  setStatus(marked, status);
  return marked;
}
