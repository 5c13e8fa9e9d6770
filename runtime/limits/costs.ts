import type { Demand } from "./demand.js";

/** The latest answer has at least this share in an average. */
const WEIGHT = 0.1;
/** Until an answer has come, a cap on the output is believed up to this. SDKs set caps that no answer nears. */
const FIRST_OUTPUT_TOKENS = 1000;
/** Anthropic keeps a prompt in its cache for this long after its last use. */
const CACHED_MS = 300_000;

class Average {
  #count = 0;
  value: number | undefined;

  add(sample: number): void {
    const { value = 0 } = this;
    this.value = value + (sample - value) * Math.max(WEIGHT, 1 / ++this.#count);
  }
}

/** Foresees a request's tokens, from its own estimate and from what a target's answers have cost. */
export class Costs {
  readonly #input = new Average();
  readonly #output = new Average();
  /** Of the requests that had an estimate: that, and how far it fell short. */
  readonly #estimated = new Average();
  readonly #shortfall = new Average();
  #unknownTokens: number;
  /** The beginnings of prompts that the provider has lately been asked to cache, and so will not count again. */
  readonly #cached = new Map<string, number>();

  /** A request with no estimate counts as a tenth of `limit`, until the first answer. */
  constructor(limit: number) {
    this.#unknownTokens = limit < Infinity ? limit / 10 : 0;
  }

  of(demand: Demand): number {
    const estimate = this.#estimateOf(demand);
    if (estimate === undefined) return (this.#input.value ?? this.#unknownTokens) + this.#outputOf(demand);
    // An estimate that is too high is put right by its own answer. One that is too low would be refused first.
    const shortBy = (this.#shortfall.value ?? 0) / (this.#estimated.value ?? 1);
    return estimate * (1 + 2 * Math.min(1, shortBy));
  }

  sent({ guess }: Demand, now: number): void {
    for (const [id, sentAt] of this.#cached) {
      if (now - sentAt < CACHED_MS) break;
      this.#cached.delete(id);
    }
    for (const { id } of guess?.cacheable?.() ?? []) {
      this.#cached.delete(id);
      this.#cached.set(id, now);
    }
  }

  /** Takes an answer's usage, and gives what it has cost, if either that or the request tells. */
  learn(demand: Demand, inputTokens?: number, outputTokens?: number): number | undefined {
    const estimate = this.#estimateOf(demand);
    this.#unknownTokens = 0;
    if ((inputTokens ?? outputTokens) === undefined) return estimate;
    const tokens = (inputTokens ?? 0) + (outputTokens ?? 0);
    this.#input.add(inputTokens ?? 0);
    this.#output.add(outputTokens ?? 0);
    // Its own prompt has been cached since it was estimated.
    if (!estimate || demand.guess?.cacheable) return tokens;
    this.#estimated.add(estimate);
    this.#shortfall.add(Math.max(0, tokens - estimate));
    return tokens;
  }

  #outputOf({ guess }: Demand): number {
    const cap = guess?.maxOutputTokens;
    return Math.min(cap ?? Infinity, this.#output.value ?? (cap ? FIRST_OUTPUT_TOKENS : 0));
  }

  #estimateOf(demand: Demand): number | undefined {
    const { tokens, guess } = demand;
    if (tokens !== undefined || !guess) return tokens;
    const cachedTokens = guess.cacheable?.().findLast(({ id }) => this.#cached.has(id))?.tokens ?? 0;
    return Math.max(0, guess.inputTokens - cachedTokens) + this.#outputOf(demand);
  }
}
