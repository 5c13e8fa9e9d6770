import * as api from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { MeterProvider, MetricReader } from "@opentelemetry/sdk-metrics";
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from "@opentelemetry/sdk-trace-base";
import assert from "node:assert/strict";
import { otelListener } from "../../runtime/adapters/otel.js";
import { apiKey, openaiAt, PROMPT, request } from "../support/clients.js";
import { answer, failure } from "../support/fake-provider.js";
import { quick, useProviders } from "../support/policies.js";

class Reader extends MetricReader {
  async onForceFlush() {}
  async onShutdown() {}
}

describe("otelListener, on the OpenTelemetry SDK", () => {
  const provide = useProviders();
  // Made before the SDK starts, as a policy at the top of a module is.
  const llm = quick({ name: "support", onEvent: otelListener(api) });
  let exporter, reader;

  beforeEach(() => {
    [exporter, reader] = [new InMemorySpanExporter(), new Reader()];
    api.context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
    api.trace.setGlobalTracerProvider(
      new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }),
    );
    api.metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
  });
  afterEach(() => [api.context, api.trace, api.metrics].forEach((part) => part.disable()));

  const ask = ({ url }, options) =>
    llm.track(({ signal }) => openaiAt(url).chat.completions.create(request, { signal }), options);
  const inSpan = (name, work) =>
    api.trace.getTracer("app").startActiveSpan(name, (span) => work().finally(() => span.end()));

  it("puts each run under its own caller's span, with a child for each attempt", async () => {
    const [flaky, denied] = [
      await provide([failure(503, { message: `${PROMPT} ${apiKey}` }), answer()]),
      await provide([failure(401)]),
    ];
    await Promise.all([
      inSpan("first", () => ask(flaky, { models: ["large"] })),
      inSpan("second", () => ask(denied)),
    ]);
    const spans = exporter.getFinishedSpans();
    const lineOf = (span) =>
      span
        ? [
            ...lineOf(spans.find((other) => other.spanContext().spanId === span.parentSpanContext?.spanId)),
            span.name,
          ]
        : [];
    const described = spans.map(
      (span) =>
        `${lineOf(span).join(" > ")} ${span.status.code === api.SpanStatusCode.ERROR ? span.attributes["error.type"] : "fine"}`,
    );
    assert.deepEqual(described.sort(), [
      "first > run support > attempt large fine",
      "first > run support > attempt large overloaded",
      "first > run support fine",
      "first fine",
      "second > run support > attempt primary auth",
      "second > run support auth",
      "second fine",
    ]);
    const { attributes } = spans.findLast(({ name }) => name === "attempt large");
    assert.deepEqual(
      Object.entries(attributes).filter(([name]) => name.startsWith("gen_ai.")),
      [
        ["gen_ai.request.model", "large"],
        ["gen_ai.usage.input_tokens", 7],
        ["gen_ai.usage.output_tokens", 3],
      ],
    );
    assert.doesNotMatch(
      JSON.stringify(spans.map(({ attributes, status, events }) => [attributes, status, events])),
      new RegExp(`${PROMPT}|${apiKey}`),
    );
  });

  it("gives a fallback's span its own target, and spans but not metrics the run's name and bounded tags", async () => {
    const provider = await provide([failure(401)]);
    const tags = {
      long: "x".repeat(99),
      key: apiKey,
      absent: undefined,
      ...Array(20)
        .fill(1)
        .reduce((more, one, index) => ({ ...more, [`n${index}`]: one }), {}),
    };
    await ask(provider, {
      name: "title",
      tags,
      target: "first",
      fallbacks: [{ target: "second", call: () => "ok" }],
    });
    const spans = exporter.getFinishedSpans().map(({ attributes }) => attributes);
    assert.deepEqual(
      spans.map((span) => [span["llm_recourse.target"], span["llm_recourse.name"]]),
      [
        ["first", "title"],
        ["second", "title"],
        ["first", "title"],
      ],
    );
    const logged = Object.entries(spans[2]).filter(([name]) => name.includes(".tag."));
    assert.deepEqual([logged.length, logged[0][1].length, logged[1][1]], [10, 64, "***"]);
    assert.doesNotMatch(
      JSON.stringify((await reader.collect()).resourceMetrics.scopeMetrics),
      /title|\.tag\./,
    );
  });

  it("counts outcomes, and names the model that answered", async () => {
    const provider = await provide([answer(), answer(), failure(401)]);
    for (let count = 0; count < 3; count++) await ask(provider, { degrade: () => "later" });
    const [{ metrics }] = (await reader.collect()).resourceMetrics.scopeMetrics;
    const { dataPoints } = metrics.find(({ descriptor }) => descriptor.name === "llm_recourse.runs");
    assert.deepEqual(
      dataPoints.map(({ attributes, value }) => [attributes["llm_recourse.outcome"], value]),
      [
        ["success", 2],
        ["degraded", 1],
      ],
    );
    assert.equal(exporter.getFinishedSpans()[0].attributes["gen_ai.response.model"], "fake");
  });
});
