import { isObject, type Loose, parseJson } from "../shape.js";
import { headerOf } from "./evidence.js";
import type { FailureKind } from "./kinds.js";
import { FINISH_REASONS, matchKind } from "./rules.js";

/** The finish reason of an answer or of a stream's chunk, wherever its provider puts it. */
export function finishReasonOf(answer: Loose): unknown {
  const part = answer.choices?.[0] ?? answer.candidates?.[0] ?? answer.response_metadata ?? answer;
  if (part.message?.refusal || answer.promptFeedback?.blockReason) return "refusal";
  const reason =
    part.finish_reason ??
    part.finishReason ??
    part.stop_reason ??
    part.stopReason ??
    part.done_reason ??
    part.incomplete_details?.reason;
  return reason?.unified ?? reason;
}

/** What is wrong with an answer that arrived as a 200: cut short, refused or malformed. */
export function flawOf(answer: Loose): FailureKind | undefined {
  const reason = finishReasonOf(answer);
  return reason === "stop" ? undefined : matchKind(FINISH_REASONS, reason);
}

/**
 * Whether a returned value is a provider's error envelope. The test is narrow, because a call may also
 * return the application's own data, in which `error` can be an ordinary field.
 */
export function isErrorBody(answer: Loose): boolean {
  const { error, object } = answer;
  if (!isObject(error)) return object === "error";
  if (object === "response") return answer.status === "failed";
  return (
    typeof error.message === "string" &&
    Boolean(error.code ?? error.type) &&
    Object.keys(answer).every((key) => /^(error|type|id|user_id|request_id|sdkHttpResponse)$/.test(key))
  );
}

const MAX_ERROR_BODY = 65_536;

/** The body of a JSON or error response, read from a copy. Any other body is left to stream. */
export async function readBody(response: Response): Promise<unknown> {
  const isJson = /[/+]json\b/.test(headerOf(response.headers, "content-type") ?? "");
  if (response.bodyUsed || (response.ok && !isJson)) return undefined;
  // node-fetch's copy stalls once its unread twin has buffered a few kilobytes.
  if (response.body && !response.body.getReader) return undefined;
  const text = response.clone().text();
  return response.ok ? parseJson(await text) : (await text.catch(() => "")).slice(0, MAX_ERROR_BODY);
}
