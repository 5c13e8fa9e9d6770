import { type Check, expecting, listOf } from "./check.js";
import { isObject, type Loose } from "./shape.js";

/** An AI SDK provider's language, embedding or image model. */
export interface Model {
  readonly provider: string;
  readonly modelId: string;
  doGenerate?(params: never): PromiseLike<unknown>;
  doStream?(params: never): PromiseLike<unknown>;
  doEmbed?(params: never): PromiseLike<unknown>;
}

/** Fallbacks in order, or a function from the requested model's id to them. */
export type FallbackModels<E = Model> = readonly E[] | ((modelId: string) => readonly E[] | undefined);

/** Where a policy keeps its own, and its way to warn once. A symbol, since the middleware is bundled apart from the policy. */
export const FALLBACK_MODELS: unique symbol = Symbol.for("llm-recourse.fallbackModels");

export const aLanguageModel: Check = expecting(
  'a language model of a provider for AI SDK 5, 6 or 7, such as anthropic("claude-sonnet-4-5")',
  (model) =>
    isObject(model) && typeof model.doStream === "function" && /^v[234]$/.test(model.specificationVersion),
);

export function fallbacksOf(entry: Check): Check {
  const aList = listOf(entry);
  return (value, path) => typeof value === "function" || aList(value, path);
}

/** A function is asked for every request, so that a wrong entry shows before the outage does. */
export function fallbacksFor<E>(
  given: FallbackModels<E> | undefined,
  modelId: string,
  entry: Check,
): readonly E[] {
  if (typeof given !== "function") return given ?? [];
  const list = given(modelId) ?? [];
  listOf(entry)(list, "the result of fallbackModels");
  return list;
}

const COVERED = Symbol.for("llm-recourse.covered");

/**
 * Marks the signal of a request whose run has fallbacks. A model may itself be under the policy, and would otherwise
 * try those again, or even itself without end.
 */
export function covered(signal: AbortSignal): AbortSignal {
  return Object.defineProperty(signal, COVERED, { value: true });
}

export function isCovered(signal: AbortSignal | null | undefined): boolean {
  return Boolean((signal as Loose | undefined)?.[COVERED]);
}
