import { isObject, isResponse, type Loose, own } from "../shape.js";
import { contentOf, holdsContent } from "./content.js";
import { endsTurn, finishReasonOf, flawOfReason, isJob } from "./finish-reasons.js";
import type { FailureKind } from "./kinds.js";

/** The provider's answer inside the wrappers of axios, `withResponse()` and the older Google SDK. */
export function answerIn(result: Loose): Loose {
  const isWrapped = isObject(own(result, "data")) && (result.config ?? result.response);
  return isWrapped
    ? result.data
    : typeof result.response?.text === "function" && !isResponse(result.response)
      ? result.response
      : result;
}

/** It is in a known shape, and the model has said nothing in it. */
export function isBlank(answer: Loose): boolean {
  const content = contentOf(answer);
  return content !== undefined && !holdsContent(content);
}

function isEmpty(answer: Loose, finishReason: unknown): boolean {
  if (answer.object === "chat.completion" && answer.choices?.length === 0) return true;
  return endsTurn(finishReason) && isBlank(answer);
}

/** What is wrong with an answer that arrived as a 200: cut short, refused, malformed or empty. */
export function flawOf(answer: Loose): FailureKind | undefined {
  const reason = finishReasonOf(answer);
  return flawOfReason(reason) ?? (isEmpty(answer, reason) ? "incomplete_output" : undefined);
}

/**
 * Whether a returned value is a provider's error envelope. The test is narrow, because a call may also
 * return the application's own data, in which `error` can be an ordinary field.
 */
export function isErrorBody(answer: Loose): boolean {
  const { error, object } = answer;
  if (isJob(answer)) return answer.status === "failed";
  if (!isObject(error)) return object === "error";
  return (
    typeof error.message === "string" &&
    Boolean(error.code ?? error.type) &&
    Object.keys(answer).every((key) => /^(error|type|id|user_id|request_id|sdkHttpResponse)$/.test(key))
  );
}
