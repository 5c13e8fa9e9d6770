import { withMethods } from "../check.js";
import { type Around, AROUND } from "../log/listeners.js";
import type { LogRecord } from "../log/records.js";
import type { Loose } from "../shape.js";
import { Metrics } from "./otel/metrics.js";
import { Spans } from "./otel/spans.js";

/** `import * as api from "@opentelemetry/api"`, or these parts of it. It is described by shape. */
export interface OpenTelemetryApi {
  trace: { getTracer(name: string): unknown; setSpan(context: never, span: never): unknown };
  context: { active(): unknown; with?(context: never, call: never): unknown };
  /** Without it, nothing is counted. */
  metrics?: { getMeter(name: string): unknown };
}

const SCOPE = "llm-recourse";

/**
 * An `onEvent` listener that makes spans and metrics. An attempt's span is active during its call.
 * An SDK's instrumentation may record the same two `gen_ai` histograms. Ours have the scope "llm-recourse".
 */
export function otelListener(api: OpenTelemetryApi): (record: LogRecord) => void {
  withMethods("getTracer", "setSpan")(api?.trace, "the `trace` of the API given to otelListener");
  withMethods("active")(api.context, "the `context` of the API given to otelListener");
  const spans = new Spans(api, SCOPE);
  const metrics = api.metrics && new Metrics(() => api.metrics!.getMeter(SCOPE) as Loose);
  const around: Around = (runId, attempt, call) => spans.around(runId, attempt, call);
  function listener(record: LogRecord): void {
    spans.take(record);
    metrics?.take(record);
  }
  return Object.assign(listener, { [AROUND]: around });
}
