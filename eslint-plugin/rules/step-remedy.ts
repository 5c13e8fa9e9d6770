import type { LlmCall } from "../analysis/calls/llm-call.js";

/** The sentence that says how to retry each of a call's requests, where the whole call must not be retried. */
export function stepRemedyFor({ sdk }: LlmCall): string {
  if (sdk.remedy) return sdk.remedy;
  if (sdk.takesMiddleware) return "Give its model `policyMiddleware` instead.";
  if (sdk.takesFetch) return "Give its client `protectedFetch` instead.";
  return "Put the retry in its model or its client instead.";
}
