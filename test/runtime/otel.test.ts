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
import { simulate } from "../../runtime/adapters/testing.js";
import { protectedFetch } from "../../runtime/index.js";
import { apiKey, openaiAt, PROMPT, request } from "../support/clients.js";
import { answer, failure } from "../support/fake-provider.js";
import { drain, quick, useProviders } from "../support/policies.js";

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
        ["gen_ai.operation.name", "chat"],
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

  const pointsOf = async (name) => {
    const [{ metrics }] = (await reader.collect()).resourceMetrics.scopeMetrics;
    return metrics.find(({ descriptor }) => descriptor.name === name)?.dataPoints ?? [];
  };

  it("has each attempt's span active during its call, among other listeners and for a lazy stream", async () => {
    const several = quick({ onEvent: [() => {}, otelListener(api)] });
    const http = () => inSpan("http", async () => {});
    await several.run(async ({ attempt }) => {
      await http();
      if (attempt === 1) throw Object.assign(new Error("busy"), { status: 503 });
    });
    await drain(
      several.stream(async function* () {
        await http();
        yield "a";
      }),
    );
    const spans = exporter.getFinishedSpans();
    const parentOf = ({ parentSpanContext }) =>
      spans.find((span) => span.spanContext().spanId === parentSpanContext?.spanId);
    assert.deepEqual(
      spans
        .filter(({ name }) => name === "http")
        .map((span) => parentOf(span).attributes["llm_recourse.attempt"]),
      [1, 2, 1],
    );
  });

  it("still writes an attempt's span when another function calls the listener", async () => {
    const listener = otelListener(api);
    await quick({ onEvent: (record) => listener(record) }).run(() => "a");
    assert.deepEqual(
      exporter.getFinishedSpans().map(({ name }) => name),
      ["attempt primary", "run default"],
    );
  });

  it("records durations and tokens by provider and model, with no key's hash", async () => {
    const provider = await provide([failure(503), answer()]);
    const send = protectedFetch(llm, {
      fetch: (_url, init) => fetch(`${provider.url}/chat/completions`, init),
    });
    // The address only names the target: each request goes to the fake provider.
    await send("https://openai.invalid/v1/chat/completions", {
      method: "POST",
      headers: { authorization: apiKey },
      body: JSON.stringify(request),
    });
    const durations = await pointsOf("gen_ai.client.operation.duration");
    assert.deepEqual(durations[0].attributes, {
      "llm_recourse.policy": "support",
      "llm_recourse.target": "openai.invalid m",
      "llm_recourse.tier": "primary",
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": "openai",
      "gen_ai.request.model": "m",
      "error.type": "overloaded",
    });
    assert.deepEqual([durations.length, durations[0].value.buckets.boundaries.at(-1)], [2, 81.92]);
    const tokens = await pointsOf("gen_ai.client.token.usage");
    assert.deepEqual(
      tokens.map(({ attributes, value }) => [attributes["gen_ai.token.type"], value.sum]),
      [
        ["input", 7],
        ["output", 3],
      ],
    );
  });

  it("keeps tenants from flooding the metrics, and simulated failures out of the histograms", async () => {
    const own = quick({ onEvent: otelListener(api), maxAttempts: 1 });
    simulate(own, { kind: "server", times: 1 });
    for (let tenant = 0; tenant < 300; tenant++) await own.track(() => "a", { target: `tenant-${tenant}` });
    const points = await pointsOf("gen_ai.client.operation.duration");
    assert.deepEqual([points.length, points.at(-1).attributes["llm_recourse.target"]], [100, "other"]);
    assert.equal((await pointsOf("llm_recourse.attempts"))[0].attributes["llm_recourse.simulated"], true);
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
