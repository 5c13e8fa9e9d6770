import { expecting } from "../check.js";
import type { RunFailure } from "../classify/kinds.js";
import { recourseError } from "../errors.js";
import { noteRequestId } from "../log/usage.js";
import type { RequestSignal } from "../run/abort.js";
import type { Judge, Verdict } from "../run/attempt.js";
import { findFailure, judgeFlaw } from "../run/judge.js";
import { muteAbort } from "../run/live-value.js";
import { isJson } from "../run/response-body.js";
import type { Run } from "../run/run.js";
import { detach, isResponse, type Loose, streamOf } from "../shape.js";
import { BodySource } from "./body-source.js";
import { faultIn } from "./fault.js";
import { Source } from "./source.js";

const aStream = expecting("an async iterable", streamOf);

async function earlyFailureOf(run: Run, source: Source): Promise<RunFailure | undefined> {
  const { attempt, earlyFindings } = source;
  const fault = faultIn(run, earlyFindings);
  if (fault?.error instanceof Error) return fault;
  if (fault)
    return {
      ...fault,
      error: recourseError("STREAM_INTERRUPTED", fault.kind, "the stream sent an error", fault.error),
    };
  const { wholeOf } = run.hooks;
  if (wholeOf && source.isDone) return findFailure(run, attempt, wholeOf(source.pending));
  return earlyFindings.flaw && judgeFlaw(run, attempt, earlyFindings.flaw, undefined, !source.hasContent);
}

/** A stream's attempt lasts until its first content. Up to there nothing has been delivered, so it can be retried. */
export async function readToContent(
  run: Run,
  source: Source,
  request: RequestSignal,
): Promise<Verdict<Source>> {
  let failure: RunFailure | undefined;
  source.needsMarker = run.settings.requireFinishMarker ?? true;
  try {
    while (!source.hasContent && !source.isDone && !source.findings.reported) await source.pull();
    if (request.isCancelled) throw request.signal.reason;
    failure = await earlyFailureOf(run, source);
  } catch (error) {
    if (request.isCancelled) throw error;
    failure = { ...run.classify(error), error };
  }
  if (!failure) return { answer: source, isArriving: true };
  source.close();
  return { failure };
}

export const openStream: Judge<Source> = async (run, value, attempt, request) => {
  const refused =
    isResponse(value) && (!value.ok || isJson(value)) && (await findFailure(run, attempt, value));
  if (refused) return { failure: refused };
  aStream(value, "the result of a stream's call");
  const stream = streamOf(value)!;
  muteAbort(value as Loose, stream);
  const { signal } = request;
  const source = isResponse(value)
    ? new BodySource(value, attempt, signal)
    : new Source(stream, attempt, signal);
  try {
    return await readToContent(run, source, request);
  } finally {
    // Not sooner, since an SDK's stream helper is returned before its response has come.
    detach(() => noteRequestId(attempt, value as Loose));
  }
};
