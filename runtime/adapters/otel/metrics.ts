import type { AttemptRecord, LogRecord } from "../../log/records.js";
import type { Loose } from "../../shape.js";
import { requestAttributes, runAttributes } from "./attributes.js";

/** A target may be a tenant, and a model may be whatever a user typed. Each value starts a series. */
const MAX_VALUES = 100;

const powers = (first: number, factor: number): number[] =>
  Array.from({ length: 14 }, (_, index) => first * factor ** index);

/** As the GenAI conventions give them. */
const HISTOGRAMS = {
  "gen_ai.client.operation.duration": { unit: "s", advice: { explicitBucketBoundaries: powers(0.01, 2) } },
  "gen_ai.client.token.usage": { unit: "{token}", advice: { explicitBucketBoundaries: powers(1, 4) } },
};

function defined(attributes: object): Record<string, unknown> {
  return Object.fromEntries(Object.entries(attributes).filter(([, value]) => value !== undefined));
}

export class Metrics {
  readonly #seen = new Map<string, Set<string>>();

  /** The meter is looked up each time: one that is taken before the SDK has started stays a no-op for good. */
  constructor(readonly meter: () => Loose) {}

  take(record: LogRecord): void {
    if (record.type === "start") return;
    if (record.type === "run") return this.#count("runs", runAttributes(record));
    const common = { "llm_recourse.policy": record.policy, "llm_recourse.simulated": record.simulated };
    if (record.type === "attempt") return this.#takeAttempt(record, common);
    const ofTarget = {
      ...common,
      ...this.#bounded({ "llm_recourse.target": record.target, "llm_recourse.tier": record.tier }),
    };
    if (record.type === "pause") this.#count("pauses", ofTarget);
    else this.#count("breaker.changes", { ...ofTarget, "llm_recourse.state": record.state });
  }

  #takeAttempt(record: AttemptRecord, common: object): void {
    const { status, kind, simulated, durationMs, inputTokens, outputTokens } = record;
    const request = { ...common, ...this.#bounded(requestAttributes(record)) };
    const error = { "error.type": status === "success" ? undefined : kind };
    this.#count("attempts", { ...request, ...(status === "failed" && error), "llm_recourse.status": status });
    if (simulated) return;
    this.#record("gen_ai.client.operation.duration", durationMs / 1000, { ...request, ...error });
    for (const [type, tokens] of Object.entries({ input: inputTokens, output: outputTokens }))
      if (tokens !== undefined)
        this.#record("gen_ai.client.token.usage", tokens, { ...request, "gen_ai.token.type": type });
  }

  /** Leaves out the hash of a key, and gives "other" for each attribute's values after the first hundred. */
  #bounded(attributes: Record<string, string | undefined>): object {
    const entries = Object.entries(defined(attributes)).map(([name, given]) => {
      const value = (given as string).replace(/ #\w{10}\b/g, "");
      const seen = this.#seen.get(name) ?? new Set();
      if (seen.size < MAX_VALUES) this.#seen.set(name, seen.add(value));
      return [name, seen.has(value) ? value : "other"];
    });
    return Object.fromEntries(entries);
  }

  #count(name: string, attributes: object): void {
    this.meter().createCounter(`llm_recourse.${name}`).add(1, defined(attributes));
  }

  #record(name: keyof typeof HISTOGRAMS, value: number, attributes: object): void {
    this.meter().createHistogram(name, HISTOGRAMS[name]).record(value, defined(attributes));
  }
}
