import type { RunFailure } from "../../classify/kinds.js";

/** A simulated failure that passes `APICallError.isInstance`, which goes by these marks and not by class. */
export function asApiCallFailure(failure: RunFailure): RunFailure {
  const { kind, httpStatus = 0, error } = failure;
  if (!httpStatus && kind !== "network") return failure;
  Object.assign(error as Error, {
    name: "AI_APICallError",
    url: "",
    responseHeaders: {},
    isRetryable: kind === "network" || httpStatus === 429 || httpStatus >= 500,
    [Symbol.for("vercel.ai.error")]: true,
    [Symbol.for("vercel.ai.error.AI_APICallError")]: true,
  });
  return failure;
}
