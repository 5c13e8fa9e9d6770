import { textOf } from "../text-size.js";

/** The size of a request as an adapter judges it from its text. */
export interface Guess {
  inputTokens: number;
  maxOutputTokens?: number;
}

/** What a call's next request asks of a target. */
export interface Demand {
  /** The attempts that it has made on this target. */
  attemptsMade: number;
  /** The run's `tokens`. */
  tokens?: number;
  /** An adapter's requests have one. They are also the ones whose responses are sure to show their headers. */
  guess?: Guess;
  /** How often the provider's limit had no room for it, although we thought so. */
  shortfalls: number;
}

export const NO_DEMAND: Demand = { attemptsMade: 0, tokens: 0, shortfalls: 0 };

/** The rule of thumb that providers give. In bytes, it holds roughly for other scripts too. */
const BYTES_PER_TOKEN = 4;

export function guessSize(request: unknown, maxOutputTokens: unknown): Guess {
  const inputTokens = Math.ceil(new TextEncoder().encode(textOf(request)).length / BYTES_PER_TOKEN);
  return typeof maxOutputTokens === "number" ? { inputTokens, maxOutputTokens } : { inputTokens };
}
