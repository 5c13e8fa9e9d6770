import { isObject, type Loose } from "../shape.js";
import type { FailureKind } from "./kinds.js";
import { matchKind, type Rules } from "./rules.js";

/** Why a model stopped, in every provider's spelling. A reason that is not here is no flaw. */
const FINISH_REASONS: Rules = [
  ["incomplete_output", /^(length|max_(output_)?tokens|max_messages|incomplete|cancelled)$|_exceeded$/i],
  // In capitals only: the AI SDK's "other" stands for any reason that it does not know.
  ["incomplete_output", /^((IMAGE_)?OTHER|NO_IMAGE|CONTINUATION|TOO_MANY_TOOL_CALLS|USER_CANCEL)$/],
  [
    "content_policy",
    /content.filter|refusal|safety|recitation|prohibited|blocklist|spii|guardrail|toxic|armor|^(language|escalation|sensitive|pup_\w+)$/i,
  ],
  ["format", /malformed|schema_enforcement|unexpected_tool/i],
  ["bad_request", /^missing_thought/i],
  ["timeout", /(^|_)timeout$/i],
  ["network", /^interrupted$/],
  ["server", /(^|_)error$|^(failed|abort)$|^insufficient_system_resource$/i],
];
const OUT_OF_CONTEXT = /^model_(length|context)|^ERROR_LIMIT$/;

/** The model has ended its turn, and did not stop for a tool, a pause or a stop sequence. */
const END_OF_TURN = /^(stop|end_turn|completed?)$/i;

export function flawOfReason(reason: unknown): FailureKind | undefined {
  if (reason === "stop" || typeof reason !== "string") return undefined;
  return OUT_OF_CONTEXT.test(reason) ? "token_limit" : matchKind(FINISH_REASONS, reason);
}

export function endsTurn(reason: unknown): boolean {
  return typeof reason === "string" && END_OF_TURN.test(reason);
}

/** The AI SDK keeps the provider's own word beside its own, which may be only "other" or "error". */
function moreTelling(unified: unknown, raw: unknown): unknown {
  if (unified === "interrupted" && raw) return raw;
  return ["other", "unknown", "error"].includes(unified as string) && flawOfReason(raw) ? raw : unified;
}

function hasRefusalPart(item: Loose): boolean {
  return Array.isArray(item?.content) && item.content.some((part: Loose) => part?.type === "refusal");
}

/** An answer of Gemini's Interactions API, which does not always name its `object`. */
function isInteraction({ object, id, status, steps, usage, errors, model, agent }: Loose): boolean {
  if (typeof status !== "string") return false;
  // An application's own record of a job may well have an id, a status, a model and steps.
  const hasItsFields =
    usage?.total_input_tokens !== undefined ||
    steps?.some?.((step: Loose) => /^(model_output|user_input)$/.test(step?.type)) ||
    ((model ?? agent) && errors?.[0]?.code && errors[0].message);
  return object === "interaction" || Boolean(id && hasItsFields);
}

/** An answer of the Responses or the Interactions API, which has a status in place of a finish reason. */
export function isJob(answer: Loose): boolean {
  return answer.object === "response" || isInteraction(answer);
}

function statusOf(answer: Loose): unknown {
  if (!isJob(answer)) return undefined;
  return answer.output?.some?.(hasRefusalPart) ? "refusal" : answer.status;
}

/** The finish reason of an answer or of a stream's chunk, wherever its provider puts it. */
export function finishReasonOf(answer: Loose): unknown {
  const part = answer.choices?.[0] ?? answer.candidates?.[0] ?? answer.response_metadata ?? answer;
  if ((part.message ?? part.delta)?.refusal || answer.promptFeedback?.blockReason) return "refusal";
  const { finishReason } = part;
  if (isObject(finishReason))
    return moreTelling(finishReason.unified, finishReason.raw ?? part.rawFinishReason);
  // The server has stopped on purpose, and the caller, who asked for that, can take it up from there.
  if (part.stop_reason === "server_timeout" && part.stop_details?.resumption?.type === "available")
    return "incomplete";
  return (
    part.finish_reason ??
    (finishReason && moreTelling(finishReason, part.rawFinishReason)) ??
    part.stop_reason ??
    part.stopReason ??
    part.done_reason ??
    part.incomplete_details?.reason ??
    statusOf(part)
  );
}
