import type { Attempt, AttemptRecord, RunRecord, StartRecord } from "../../log/records.js";

/** The GenAI conventions' names for providers, by a target's host or its name in the AI SDK. */
const PROVIDERS: readonly (readonly [name: string, pattern: RegExp])[] = [
  ["azure.ai.openai", /azure/],
  ["aws.bedrock", /bedrock/],
  ["gcp.vertex_ai", /vertex|aiplatform/],
  ["gcp.gemini", /google|gemini/],
  ["openai", /openai/],
  ["anthropic", /anthropic/],
  ["groq", /groq/],
  ["mistral_ai", /mistral/],
  ["cohere", /cohere/],
  ["deepseek", /deepseek/],
  ["perplexity", /perplexity/],
  ["x_ai", /^xai|\bx\.ai/],
];

function providerOf(target = ""): string | undefined {
  const [host] = target.toLowerCase().split(" ");
  return PROVIDERS.find(([, pattern]) => pattern.test(host!))?.[0];
}

/** What both an attempt's span and its metrics say of the request. */
export function requestAttributes({
  model,
  requestModel,
  tier,
  target,
}: Attempt): Record<string, string | undefined> {
  const isRequested = model === tier;
  return {
    // A policy does not see what its call does.
    "gen_ai.operation.name": /embed/i.test(requestModel ?? model ?? "") ? "embeddings" : "chat",
    "gen_ai.provider.name": providerOf(target),
    "gen_ai.request.model": isRequested ? model : requestModel,
    "gen_ai.response.model": isRequested ? undefined : model,
    "llm_recourse.target": target,
    "llm_recourse.tier": tier,
  };
}

export function attemptAttributes(record: AttemptRecord): object {
  return {
    ...requestAttributes(record),
    "gen_ai.usage.input_tokens": record.inputTokens,
    "gen_ai.usage.output_tokens": record.outputTokens,
    "error.type": record.status === "failed" ? record.kind : undefined,
    "http.response.status_code": record.httpStatus,
    "llm_recourse.attempt": record.number,
    "llm_recourse.reason": record.reason,
    "llm_recourse.delay_ms": record.delayMs,
    "llm_recourse.queued_ms": record.queuedMs,
    "llm_recourse.request_id": record.requestId,
    "llm_recourse.simulated": record.simulated,
  };
}

/** Never for metrics, where each new value would start a new series. */
export function labelAttributes({ name, tags = {} }: AttemptRecord | StartRecord): object {
  const ofTags = Object.entries(tags).map(([key, tag]) => [`llm_recourse.tag.${key}`, tag]);
  return { "llm_recourse.name": name, ...Object.fromEntries(ofTags) };
}

export function runAttributes({ policy, status, kind, simulated }: RunRecord): object {
  return {
    "llm_recourse.policy": policy,
    "llm_recourse.outcome": status,
    "llm_recourse.simulated": simulated,
    "error.type": status === "failed" ? kind : undefined,
  };
}
