import type { FailureKind, RunFailure } from "../classify/kinds.js";
import type { RecourseError } from "../errors.js";
import type { Guess } from "../limits/demand.js";
import type { Tier } from "./tiers.js";

/** The key of `AdapterHooks` among a run's options. A symbol, since adapters are bundled apart from the policy. */
export const ADAPTER: unique symbol = Symbol.for("llm-recourse.adapter");

/** What an adapter may tell a run, beyond the public options. */
export interface AdapterHooks {
  /** In place of the run's call, `models` and `fallbacks`. */
  tiers?: Tier[];
  /** When the run must be over, in milliseconds since the epoch. */
  deadline?: number;
  guess?: Guess;
  /** Throws or returns a simulated failure in the form that a real one has on this route. */
  failWith?(error: RecourseError): unknown;
  /** An SDK above the run that has retries of its own. They are shared with the first tier alone. */
  sdk?: { attemptsMade: number; takesOverWait(ms: number, failure: RunFailure): boolean };
  /** The request reads something that is stored. A job in its answer may have failed, but the request has not. */
  isLookup?: boolean;
  /** Puts a stream's chunks together. The result is then judged and cached like the answer of any other run. */
  wholeOf?(chunks: unknown[]): unknown;
  /** A flaw that shows only to one who knows the request. */
  flawOf?(answer: unknown): FailureKind | undefined;
  /** What the cache is to keep of an answer, if anything. */
  toCache?(answer: unknown): unknown;
}

export function hooksOf(options: object): AdapterHooks {
  return (options as { [ADAPTER]?: AdapterHooks })[ADAPTER] ?? {};
}
