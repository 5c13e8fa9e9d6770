import { fetchApi } from "../../sdks/http.js";
import { PACKAGE } from "../../settings.js";
import { type Call, callOf } from "../../analysis/ast.js";
import { urlsOf } from "../../analysis/calls/http.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import type { Analysis } from "../../analysis/index.js";
import type { Project } from "../../analysis/project.js";
import { routeOf } from "../../analysis/protecting-calls.js";
import { clientGuardOf } from "../../analysis/protection/client-guards.js";
import { policyOf, yieldsToPolicy } from "../../analysis/retries/policies.js";
import { isSet } from "../../analysis/values/options.js";
import { routeOffer } from "../calls/offers.js";
import { requestOf } from "../calls/request.js";
import { attempt, type Outcome, Unsafe } from "../edit.js";
import { offerAt, placeOf } from "../elsewhere.js";
import { addFallback, hasFallback } from "./model.js";
import type { Fallback } from "./providers.js";

// A policy's fallback reaches a call that asks for text through `protectedFetch` or the middleware.

const CARRIED_API =
  /chat.completions|(^|beta\.|\/)(responses|messages)($|\?|\.(?!compact))|generateContent|sendMessage/i;
/** The commonest of the fields that no other vendor can be given. */
const UNCARRIED_FIELDS = [
  "previous_response_id",
  "conversation",
  "functions",
  "logprobs",
  "config.cachedContent",
];

/** A call, and what stands between it and the fallback: nothing, an edit, or a reason. */
export interface Reach {
  call: LlmCall;
  outcome: Outcome;
}

function whyUncarried(project: Project, call: LlmCall): string | undefined {
  const { sdk, method } = call;
  const names = sdk.http ? urlsOf(project, call) : [method];
  const isFramework = sdk.isRunnable ?? Boolean(sdk.assembly ?? sdk.takesMiddleware?.test(method));
  if (isFramework ? /embed/i.test(method) : !names.some((name) => CARRIED_API.test(name)))
    return "only Chat Completions, Responses, Messages, `generateContent` and the AI SDK's language models fall back";
  const field = UNCARRIED_FIELDS.find((path) => isSet(project, requestOf(call), path));
  return field && `its \`${field}\` cannot be given to another vendor`;
}

function nextStep(analysis: Analysis, call: LlmCall, fallback: Fallback, sentBy?: Call): Outcome {
  const { project } = analysis;
  const reason = whyUncarried(project, call);
  if (reason) return new Unsafe(reason);
  const guard = clientGuardOf(project, call);
  const isOurs = guard !== true && guard?.kind === "external" && guard.module.startsWith(PACKAGE);
  if (guard && !isOurs) return new Unsafe("its client or model has a retry or a fallback of its own");
  const isPlainClient = call.sdk.yieldsToFetch && !call.sdk.assembly && call.origins.length > 0;
  if (isOurs && isPlainClient && !yieldsToPolicy(project, call))
    return new Unsafe("its client may have another `fetch`");
  const route = isOurs ? guard.calls[0] : sentBy;
  if (!route) return routeOffer(analysis, call);
  if (isSet(project, route.arguments[1], "fallbackModels"))
    return new Unsafe("its own `fallbackModels` replace the policy's");
  const policy = policyOf(project, route.arguments[0])?.calls[0];
  if (!policy) return new Unsafe("its policy cannot be traced");
  if (hasFallback(project, policy, fallback)) return undefined;
  const title = `Fall back to ${fallback.model}`;
  return attempt(() =>
    offerAt(analysis, title, [placeOf(policy)], (draft, made) => addFallback(draft, made, fallback)),
  );
}

/** For each of the file's calls to a model, those that are sent with `protectedFetch(llm)(url)` too. */
export function reachOf(analysis: Analysis, fallback: Fallback): Reach[] {
  const sent = analysis.project.file.calls.flatMap((made): Reach | [] => {
    const node = routeOf(made) === "protectedFetch" && callOf(made);
    if (!node) return [];
    const call: LlmCall = { node, sdk: fetchApi, method: "", shape: "promise", origins: [] };
    return { call, outcome: nextStep(analysis, call, fallback, made) };
  });
  return [
    ...analysis.llmCalls.map((call) => ({ call, outcome: nextStep(analysis, call, fallback) })),
    ...sent,
  ];
}
