import { answerIn, flawOf, isBlank, isErrorBody } from "../classify/answer.js";
import { failureOf } from "../classify/classify.js";
import { isJob } from "../classify/finish-reasons.js";
import { type FailureKind, isTransient, type RunFailure } from "../classify/kinds.js";
import { recourseError } from "../errors.js";
import type { Attempt } from "../log/records.js";
import { noteUsage } from "../log/usage.js";
import { isObject, isResponse } from "../shape.js";
import { remedyFor } from "./decide.js";
import { NOT_JSON, readErrorBody, readJson } from "./response-body.js";
import type { Run } from "./run.js";
import { isSchema, issuesIn } from "./validate.js";

/** Whether the failure is a `Response` or an error body, which `run` returns rather than throws. */
export function isReturned(failure: RunFailure): boolean {
  return "value" in failure && failure.error === failure.value;
}

function returned(failure: RunFailure, value: unknown): RunFailure {
  return { ...failure, value, error: value };
}

function invalidOutput(kind: FailureKind, option: string, cause?: unknown): Error {
  return recourseError("INVALID_OUTPUT", kind, `the answer was rejected (${kind}) by ${option}`, cause);
}

function rejected(kind: FailureKind, value: unknown, error: unknown): RunFailure {
  return { ...failureOf(kind), value, error: error ?? invalidOutput(kind, "validate") };
}

/**
 * A flawed 200 is a failure only if the run asked for that, or if it is empty and would cancel a slower tier.
 * Otherwise it is noted and let through.
 */
export function judgeFlaw(
  { options }: Run,
  attempt: Attempt,
  flaw: FailureKind,
  value: unknown,
  isEmpty: boolean,
): RunFailure | undefined {
  if (isTransient(flaw) && value) return returned(failureOf(flaw), value);
  const option = options.reject?.includes(flaw) ? "reject" : remedyFor(options, flaw) && "adapt";
  if (option || isTransient(flaw) || (isEmpty && attempt.hedged))
    return rejected(flaw, value, invalidOutput(flaw, option ?? "its provider"));
  attempt.kind = flaw;
  return undefined;
}

function judgeBody(run: Run, attempt: Attempt, body: unknown, value: unknown): RunFailure | undefined {
  if (body === "") return judgeFlaw(run, attempt, "incomplete_output", value, true);
  // The fields of a `streamText` result are promises, and reading one consumes the stream.
  if (!isObject(body) || "textStream" in body) return undefined;
  try {
    const answer = answerIn(body);
    noteUsage(attempt, answer);
    if (isErrorBody(answer)) return returned(run.classify(answer, { isReported: true }), value);
    const flaw = flawOf(answer) ?? run.hooks.flawOf?.(answer);
    return flaw && judgeFlaw(run, attempt, flaw, value, isBlank(answer));
  } catch {
    // Some SDK results have getters that throw. They are no reason to lose the answer.
    return undefined;
  }
}

async function judgeResponse(
  run: Run,
  attempt: Attempt,
  response: Response,
): Promise<RunFailure | undefined> {
  const { status, headers } = response;
  attempt.httpStatus = status;
  noteUsage(attempt, response);
  if (response.ok) {
    const body = await readJson(response);
    const isStored = body === "" || (isObject(body) && isJob(body));
    if (isStored && run.hooks.isLookup) return undefined;
    return body === NOT_JSON
      ? returned(failureOf("format"), response)
      : judgeBody(run, attempt, body, response);
  }
  if (status < 400) return returned(failureOf("unknown"), response);
  const read = await readErrorBody(response, run.settings.clock);
  return returned(run.classify({ status, headers, body: read.text }), read.response);
}

/** Says what is wrong with what a call returned, if anything. */
export async function findFailure(
  run: Run,
  attempt: Attempt,
  value: unknown,
): Promise<RunFailure | undefined> {
  const failure = isResponse(value)
    ? await judgeResponse(run, attempt, value)
    : judgeBody(run, attempt, value, value);
  const { validate } = run.options;
  if (failure || !validate) return failure;
  try {
    if (!isSchema(validate))
      return (await validate(value)) === false ? rejected("format", value, undefined) : undefined;
    // Issues may quote the answer, so they stay out of the message, which applications log.
    const issues = await issuesIn(value, validate);
    return issues && rejected("format", value, invalidOutput("format", "validate", { issues }));
  } catch (error) {
    const { kind } = run.classify(error);
    return rejected(kind === "incomplete_output" || kind === "token_limit" ? kind : "format", value, error);
  }
}
