import type { LlmCall } from "../analysis/calls/llm-call.js";
import type { Analysis } from "../analysis/index.js";
import { contains } from "../analysis/ast.js";
import type { Retry } from "../analysis/retries/retry.js";
import { setOptions } from "./call-options.js";
import { Draft } from "./draft.js";
import { type Offer, Unsafe } from "./edit.js";
import { retriesOff } from "./wrap.js";

/** Leaves the outer retry as the only one, by turning the SDK's own off at each call written inside it. */
export function turnSdkRetriesOff(analysis: Analysis, retry: Retry, calls: readonly LlmCall[]): Offer {
  const draft = new Draft(analysis);
  for (const call of calls) {
    const isInside =
      contains(retry.written?.scope ?? retry.node, call.node) && analysis.llmCalls.includes(call);
    if (!isInside || !call.sdk.options)
      throw new Unsafe("the SDK's retries are set elsewhere, where other callers may rely on them");
    draft.edits.push(...setOptions(draft, call.node, call.sdk.options.argument, retriesOff(analysis, call)));
  }
  return draft.offer("Turn the SDK's own retries off");
}
