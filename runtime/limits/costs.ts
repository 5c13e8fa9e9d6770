import type { Demand } from "./demand.js";
import { CAUTION_MS, isNearlyUsedUp, type Reading } from "./headers.js";

/** What a request counts against each sort of limit. */
export interface Cost {
  requests: number;
  tokens: number;
  inputTokens: number;
  outputTokens: number;
}

export interface Usage {
  inputTokens?: number;
  outputTokens?: number;
}

/** Each answer moves an average by this share. */
const WEIGHT = 0.1;
/** Until an answer has come, a cap on the output is believed up to this. SDKs set caps that no answer nears. */
const FIRST_OUTPUT_TOKENS = 1000;
const MAX_CORRECTION = 4;
/** An estimate is seldom out by more than this. */
const ROUGHNESS = 1.5;

class Average {
  #count = 0;
  value: number | undefined;

  add(sample: number): void {
    const { value = 0 } = this;
    this.value = value + (sample - value) * Math.max(WEIGHT, 1 / ++this.#count);
  }
}

/** Foresees what a request will cost, from its own estimate and from what a target's answers have cost. */
export class Costs {
  readonly #input = new Average();
  readonly #output = new Average();
  /** Of the requests that had an estimate: that, and how far it fell short. */
  readonly #estimated = new Average();
  readonly #shortfall = new Average();
  #unknownTokens: number;
  /** OpenAI and Azure may count a request's cap on its output, and not what it uses. */
  #countsCapsUntil = -Infinity;

  /** `unknownTokens` stands for a request with no estimate, until the first answer. */
  constructor(unknownTokens: number) {
    this.#unknownTokens = unknownTokens;
  }

  of(demand: Demand, now: number): Cost {
    const outputTokens = this.#outputOf(demand, now);
    const estimate = this.#estimateOf(demand, now);
    const tokens =
      estimate === undefined
        ? (this.#input.value ?? this.#unknownTokens) + outputTokens
        : estimate * this.#margin();
    return { requests: 1, tokens, inputTokens: Math.max(0, tokens - outputTokens), outputTokens };
  }

  /** Takes an answer's usage, and gives what it has cost, if either that or the request tells. */
  learn(demand: Demand, { inputTokens, outputTokens }: Usage, sentAt: number): number | undefined {
    const estimate = this.#estimateOf(demand, sentAt);
    this.#unknownTokens = 0;
    if ((inputTokens ?? outputTokens) === undefined) return estimate;
    const tokens = (inputTokens ?? 0) + (this.#countedCap(demand, sentAt) ?? outputTokens ?? 0);
    this.#input.add(inputTokens ?? 0);
    this.#output.add(outputTokens ?? 0);
    if (estimate) {
      this.#estimated.add(estimate);
      this.#shortfall.add(Math.max(0, tokens - estimate));
    }
    return tokens;
  }

  /** Takes the headers on tokens. If a 429 had ample room for the request but not for its cap, then that is what counts. */
  responded({ guess }: Demand, reading: Reading, isRefused: boolean, now: number): void {
    if (now < this.#countsCapsUntil && isNearlyUsedUp(reading)) this.#countsCapsUntil = now + CAUTION_MS;
    if (!isRefused || !guess?.maxOutputTokens) return;
    const { limit, remaining } = reading;
    const withCap = guess.inputTokens + guess.maxOutputTokens;
    const likely = guess.inputTokens + (this.#output.value ?? 0);
    const isOnlyCapTooMuch = ROUGHNESS * likely < remaining && remaining < withCap && withCap <= limit;
    if (isOnlyCapTooMuch) this.#countsCapsUntil = now + CAUTION_MS;
  }

  /** An estimate that is too high is put right by its own answer. One that is too low would be refused first. */
  #margin(): number {
    const { value: estimated } = this.#estimated;
    return estimated ? Math.min(MAX_CORRECTION, 1 + (2 * this.#shortfall.value!) / estimated) : 1;
  }

  #countedCap({ guess }: Demand, now: number): number | undefined {
    return now < this.#countsCapsUntil ? guess?.maxOutputTokens : undefined;
  }

  #outputOf(demand: Demand, now: number): number {
    const cap = demand.guess?.maxOutputTokens;
    const likely = Math.min(cap ?? Infinity, this.#output.value ?? (cap ? FIRST_OUTPUT_TOKENS : 0));
    return this.#countedCap(demand, now) ?? likely;
  }

  #estimateOf(demand: Demand, now: number): number | undefined {
    return demand.tokens ?? (demand.guess && demand.guess.inputTokens + this.#outputOf(demand, now));
  }
}
