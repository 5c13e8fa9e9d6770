import type { FailureKind, RunFailure } from "../classify/kinds.js";
import type { Guess } from "../limits/demand.js";
import type { RunParts } from "./run.js";
import type { Outcome } from "./types.js";

/** The key of `AdapterHooks` among a run's options. A symbol, since adapters are bundled apart from the policy. */
export const ADAPTER: unique symbol = Symbol.for("llm-recourse.adapter");

/** What an adapter may tell a run, beyond the public options. */
export interface AdapterHooks {
  /** When the run must be over, in milliseconds since the epoch. */
  deadline?: number;
  /** Each tier's model, for the log. */
  models?: readonly string[];
  /** The model that the request names, where no tier does. */
  requestModel?: string;
  guess?: Guess;
  /** Gives a simulated failure the form that a real one has on this route. */
  disguise?(failure: RunFailure): RunFailure;
  /** The request reads something that is stored. A job in its answer may have failed, but the request has not. */
  isLookup?: boolean;
  /** Puts a stream's chunks together. The result is then judged and cached like the answer of any other run. */
  wholeOf?(chunks: unknown[]): unknown;
  /** A flaw that shows only to one who knows the request. */
  flawOf?(answer: unknown): FailureKind | undefined;
  /** What the cache is to keep of an answer, if anything. */
  toCache?(answer: unknown): unknown;
  /** Takes the place of `runToEnd`. */
  carryOut?(parts: RunParts): Promise<Outcome<unknown>>;
}

export function hooksOf(options: object): AdapterHooks {
  return (options as { [ADAPTER]?: AdapterHooks })[ADAPTER] ?? {};
}
