import { memoize } from "../../analysis/ast.js";
import { abilitiesOf } from "../../analysis/calls/abilities.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { returnsFailures } from "../../analysis/calls/settings.js";
import { runsTools } from "../../analysis/calls/tools.js";
import type { Analysis } from "../../analysis/index.js";
import { isProtected } from "../../analysis/protection/is-protected.js";
import { Draft } from "../draft.js";
import { attempt, attemptOnce, isOffer, type Offer, type Outcome } from "../edit.js";
import { protectClient, protectRequest, takesProtectedFetch } from "./client-fetch.js";
import { type Client, editableClient } from "./clients.js";
import { addMiddleware } from "./middleware.js";
import { offPerCall, offPerClient, turnOffOnClient } from "./retry-switch.js";
import { iteratedStream } from "./streams.js";
import { wrapCall } from "./wrap.js";

const WRAP = "Wrap the call in a retry policy";
const WRAP_STREAM = "Wrap the stream in a retry policy";

const retriedCalls = memoize(
  (analysis: Analysis) =>
    new Set(analysis.retries.flatMap((retry) => retry.llmCalls().map(({ node }) => node))),
);

/**
 * Where only the client can be told not to retry, none of its calls may be left without a retry.
 * Absent if other code, or a call that is not wrapped, may rely on the client's own retries.
 */
function wrapAllCalls(analysis: Analysis, { origins, calls, isShared }: Client): Offer | undefined {
  if (isShared) return undefined;
  const draft = new Draft(analysis, origins[0]!);
  const bare = calls.filter((call) => !retriedCalls(analysis).has(call.node));
  if (bare.some((call) => isProtected(analysis.project, call))) return undefined;
  if (bare.length < calls.length) draft.check("the client's other calls can do without its own retries");
  turnOffOnClient(draft, calls[0]!, origins);
  for (const call of bare) wrapCall(draft, call, []);
  return draft.offer(bare.length > 1 ? `Wrap this client's ${bare.length} calls in a retry policy` : WRAP);
}

function buildWrap(analysis: Analysis, call: LlmCall): Outcome {
  const off = offPerCall(analysis, call);
  const draft = new Draft(analysis, call.node);
  // Even where the client has to be edited, this call's own hazards come first.
  wrapCall(draft, call, off ?? []);
  if (off) return draft.offer(WRAP);
  const whole = attempt(() => attemptOnce(analysis, wrapAllCalls, editableClient(analysis, call)));
  if (isOffer(whole)) return whole;
  // The client is out of reach, so half of the change is the author's.
  const [setting] = offPerClient(call);
  draft.check(`its client is made with \`${setting!.join(": ")}\`, or the two retries multiply`);
  return draft.offer(WRAP);
}

export function wrapInPolicy(analysis: Analysis, call: LlmCall): Outcome {
  return attemptOnce(analysis, buildWrap, call);
}

/** `llm.stream` sees more failures than a run round the stream's opening, and throws where the SDK would not. */
function wrapWholeStream(analysis: Analysis, call: LlmCall): Outcome {
  const stream = iteratedStream(analysis.project, call);
  const off = stream && offPerCall(analysis, call);
  if (!off) return undefined;
  const draft = new Draft(analysis, call.node);
  draft.check("the loop may throw after an abort, or if the stream ends with no finish marker");
  wrapCall(draft, call, off, stream);
  return draft.offer(WRAP_STREAM);
}

function takesMiddleware({ sdk, method }: LlmCall): boolean {
  return Boolean(sdk.takesMiddleware?.test(method));
}

function needsMiddleware({ project }: Analysis, call: LlmCall): boolean {
  return (
    takesMiddleware(call) &&
    (call.shape === "agent" || call.shape === "quiet-stream" || runsTools(project, call))
  );
}

/** The edit that puts the retry below the SDK, where it repeats no tool and the policy's fallback reaches it. */
export function routeOffer(analysis: Analysis, call: LlmCall): Outcome {
  if (takesMiddleware(call)) return attemptOnce(analysis, addMiddleware, call);
  if (call.sdk.hasNoClient) return undefined;
  return attemptOnce(analysis, call.sdk.http ? protectRequest : protectClient, call);
}

/** The ways to protect a call. Of those that are automatic, the first is the one to take. */
export function offersFor(analysis: Analysis, call: LlmCall): Outcome[] {
  const route = routeOffer(analysis, call);
  if (needsMiddleware(analysis, call)) return [route];
  const wraps = [wrapInPolicy(analysis, call), attempt(() => wrapWholeStream(analysis, call))];
  // The first refusal is the one that is shown, and the wrap's is about the call itself.
  const isForClient =
    /agent|helper/.test(call.shape) &&
    call.origins.some((made) => abilitiesOf(analysis.project, made)?.fetch);
  return isOffer(route) || isForClient ? [route, ...wraps] : [...wraps, route];
}

/** What the message tells the author to do, whether or not there is an edit for it. */
export function remedyFor(analysis: Analysis, call: LlmCall): string {
  const { keepsFailures } = call.sdk;
  if (keepsFailures && returnsFailures(analysis.project, call))
    return `Remove \`${keepsFailures.option}: ${keepsFailures.value}\`, and wrap it in a retry policy.`;
  const isRouted = isOffer(routeOffer(analysis, call));
  if (isRouted && call.sdk.http) return "Send it with `protectedFetch`.";
  if (call.sdk.remedy && !isOffer(wrapInPolicy(analysis, call))) return call.sdk.remedy;
  if (needsMiddleware(analysis, call) || (isRouted && takesMiddleware(call)))
    return "Give its model `policyMiddleware`.";
  if (takesProtectedFetch(analysis, call) || call.shape === "agent" || call.shape === "helper")
    return "Give its client `protectedFetch`, which retries each request by itself.";
  const [off] = offPerClient(call);
  const isPerClient = off && call.sdk.attempts && !offPerCall(analysis, call);
  return isPerClient
    ? `Set \`${off.join(": ")}\` on its client, and wrap each of the client's calls in a retry policy.`
    : "Wrap it in a retry policy.";
}
