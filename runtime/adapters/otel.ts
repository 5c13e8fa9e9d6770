import { withMethods } from "../check.js";
import type { AttemptRecord, LogRecord, RunRecord, StartRecord } from "../log/records.js";
import type { Loose } from "../shape.js";

/** `import * as api from "@opentelemetry/api"`, or these parts of it. It is described by shape. */
export interface OpenTelemetryApi {
  trace: { getTracer(name: string): unknown; setSpan(context: never, span: never): unknown };
  context: { active(): unknown };
  /** Without it, nothing is counted. */
  metrics?: { getMeter(name: string): unknown };
}

const SCOPE = "llm-recourse";
const CLIENT_SPAN = 2;
const ERROR_STATUS = { code: 2 };
/** A stream that is neither read nor closed never ends its run. */
const MAX_OPEN_SPANS = 200_000;

function attemptAttributes(record: AttemptRecord): object {
  const { model, tier, kind, status } = record;
  return {
    [model === tier ? "gen_ai.request.model" : "gen_ai.response.model"]: model,
    "gen_ai.usage.input_tokens": record.inputTokens,
    "gen_ai.usage.output_tokens": record.outputTokens,
    "error.type": status === "failed" ? kind : undefined,
    "http.response.status_code": record.httpStatus,
    "llm_recourse.attempt": record.number,
    "llm_recourse.target": record.target,
    "llm_recourse.tier": tier,
    "llm_recourse.reason": record.reason,
    "llm_recourse.delay_ms": record.delayMs,
    "llm_recourse.queued_ms": record.queuedMs,
    "llm_recourse.request_id": record.requestId,
    "llm_recourse.simulated": record.simulated,
  };
}

/** Never for metrics, where each new value would start a new series. */
function labelAttributes({ name, tags = {} }: AttemptRecord | StartRecord): object {
  const ofTags = Object.entries(tags).map(([key, tag]) => [`llm_recourse.tag.${key}`, tag]);
  return { "llm_recourse.name": name, ...Object.fromEntries(ofTags) };
}

function runAttributes({ policy, status, kind }: RunRecord): object {
  return {
    "llm_recourse.policy": policy,
    "llm_recourse.outcome": status,
    ...(status === "failed" && { "error.type": kind }),
  };
}

/** An `onEvent` listener: a span for each run under the caller's active one, a child for each attempt, and counters. */
export function otelListener(api: OpenTelemetryApi): (record: LogRecord) => void {
  withMethods("getTracer", "setSpan")(api?.trace, "the `trace` of the API given to otelListener");
  withMethods("active")(api.context, "the `context` of the API given to otelListener");
  const { trace, context, metrics } = api as Loose;
  const spans = new Map<string, Loose>();
  // Looked up each time: a meter that is taken before the SDK has started stays a no-op for good.
  const count = (name: string, attributes: object): void =>
    metrics?.getMeter(SCOPE).createCounter(`llm_recourse.${name}`).add(1, attributes);
  const startSpan = (name: string, options: object, parent = context.active()): Loose =>
    trace.getTracer(SCOPE).startSpan(name, options, parent);

  return (record) => {
    const policy = { "llm_recourse.policy": record.policy };
    if (record.type === "breaker")
      return count("breaker.changes", { ...policy, "llm_recourse.state": record.state });
    if (record.type === "start") {
      if (spans.size >= MAX_OPEN_SPANS) spans.delete(spans.keys().next().value!);
      spans.set(
        record.runId,
        startSpan(`run ${record.policy}`, {
          startTime: new Date(record.time),
          attributes: { "llm_recourse.target": record.target, ...labelAttributes(record) },
        }),
      );
      return;
    }
    const run = spans.get(record.runId);
    const isFailed = record.status === "failed";
    if (record.type === "attempt") {
      count("attempts", {
        ...policy,
        "llm_recourse.status": record.status,
        ...(isFailed && { "error.type": record.kind }),
      });
      const options = {
        kind: CLIENT_SPAN,
        startTime: new Date(record.startedAt),
        attributes: { ...attemptAttributes(record), ...labelAttributes(record) },
      };
      const span = run && startSpan(`attempt ${record.tier}`, options, trace.setSpan(context.active(), run));
      if (isFailed) span?.setStatus(ERROR_STATUS);
      span?.end(new Date(record.startedAt + record.durationMs));
      return;
    }
    count("runs", runAttributes(record));
    spans.delete(record.runId);
    run?.setAttributes({
      ...runAttributes(record),
      "llm_recourse.attempts": record.attempts,
      "llm_recourse.cache_age_ms": record.cacheAgeMs,
    });
    if (isFailed) run?.setStatus(ERROR_STATUS);
    run?.end(new Date(record.time));
  };
}
