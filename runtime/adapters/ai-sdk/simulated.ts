import type { RecourseError } from "../../errors.js";

/** Throws a simulated failure that passes `APICallError.isInstance`, which goes by these marks and not by class. */
export function failAsApiCall(error: RecourseError & { status?: number }): never {
  const { kind, status = 0 } = error;
  if (!status && kind !== "network") throw error;
  throw Object.assign(error, {
    name: "AI_APICallError",
    url: "",
    responseHeaders: {},
    isRetryable: kind === "network" || status === 429 || status >= 500,
    [Symbol.for("vercel.ai.error")]: true,
    [Symbol.for("vercel.ai.error.AI_APICallError")]: true,
  });
}
