import { aiSdk, aiSdkAgent } from "../../sdks/ai-sdk.js";
import { memoize } from "../../analysis/ast.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { isProtected } from "../../analysis/calls/protection.js";
import type { Analysis } from "../../analysis/index.js";
import { Draft } from "../draft.js";
import { attempt, attemptOnce, isOffer, type Offer, type Outcome, Unsafe } from "../edit.js";
import { protectClient } from "./client-fetch.js";
import { type Client, editableClient } from "./clients.js";
import { runsTools } from "./hazards.js";
import { addMiddleware } from "./middleware.js";
import { offPerCall, offPerClient, turnOffOnClient } from "./retry-switch.js";
import { wrapCall } from "./wrap.js";

const WRAP = "Wrap the call in a retry policy";

const retriedCalls = memoize(
  (analysis: Analysis) => new Set(analysis.retries.flatMap((retry) => retry.llmCalls())),
);

/** Where only the client can be told not to retry, none of its calls may be left without a retry. */
function wrapAllCalls(analysis: Analysis, { origins, calls, isShared }: Client): Offer {
  if (isShared) throw new Unsafe("other code may use its client, and rely on the client's own retries");
  const draft = new Draft(analysis);
  const bare = calls.filter((call) => !retriedCalls(analysis).has(call));
  if (bare.some((call) => isProtected(analysis.project, call)))
    throw new Unsafe("other calls rely on its client's own retries");
  for (const call of bare) wrapCall(draft, call, []);
  turnOffOnClient(draft, calls[0]!, origins);
  return draft.offer(bare.length > 1 ? `Wrap this client's ${bare.length} calls in a retry policy` : WRAP);
}

function buildWrap(analysis: Analysis, call: LlmCall): Outcome {
  const off = offPerCall(analysis, call);
  const draft = new Draft(analysis);
  // Even where the client has to be edited, this call's own hazards come first.
  wrapCall(draft, call, off ?? []);
  return off ? draft.offer(WRAP) : attemptOnce(analysis, wrapAllCalls, editableClient(analysis, call));
}

export function wrapInPolicy(analysis: Analysis, call: LlmCall): Outcome {
  return attemptOnce(analysis, buildWrap, call);
}

/**
 * Wrapping one call and protecting the client for another would stack two policies. So the client's edit is
 * applied unattended only if one of its calls cannot be wrapped, and is then the first choice for all of them.
 */
function clientOffer(analysis: Analysis, client: Client): Outcome {
  const offer = protectClient(analysis, client);
  const needsReview = client.isShared || client.calls.every((call) => isOffer(wrapInPolicy(analysis, call)));
  return offer && { ...offer, needsReview };
}

function needsMiddleware({ project }: Analysis, call: LlmCall): boolean {
  return (
    call.sdk === aiSdkAgent ||
    (call.sdk === aiSdk && (call.shape === "quiet-stream" || runsTools(project, call)))
  );
}

/** The ways to protect a call, the preferred one first. */
export function offersFor(analysis: Analysis, call: LlmCall): Outcome[] {
  if (needsMiddleware(analysis, call)) return [attempt(() => addMiddleware(analysis, call))];
  const wrap = wrapInPolicy(analysis, call);
  const onClient = attempt(() => attemptOnce(analysis, clientOffer, editableClient(analysis, call)));
  return isOffer(onClient) && !onClient.needsReview ? [onClient, wrap] : [wrap, onClient];
}

/** What the message tells the author to do, whether or not there is an edit for it. */
export function remedyFor(analysis: Analysis, call: LlmCall): string {
  if (needsMiddleware(analysis, call)) return "Give its model `policyMiddleware`, with `maxRetries: 0`.";
  if (call.shape === "agent" || call.shape === "helper")
    return "Give its client `protectedFetch`, which retries each request by itself.";
  const [off] = offPerClient(call);
  const isPerClient = off && call.sdk.attempts && !offPerCall(analysis, call);
  return isPerClient
    ? `Set \`${off.join(": ")}\` on its client, and wrap each of the client's calls in a retry policy.`
    : "Wrap it in a retry policy.";
}
