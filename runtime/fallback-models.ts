import { type Check, expectingSecret, listOf } from "./check.js";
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

export const aLanguageModel: Check = expectingSecret(
  'a language model of a provider for AI SDK 5, 6 or 7, such as anthropic("claude-sonnet-4-5")',
  (model) =>
    isObject(model) && typeof model.doStream === "function" && /^v[234]$/.test(model.specificationVersion),
);

const notSameApi = expectingSecret(
  "an AI SDK model. Another model, key or host of the same API goes in protectedFetch's fallbackModels",
  (entry) =>
    !isObject(entry) ||
    !["model", "baseURL", "apiKey", "headers"].some((name) => name in entry) ||
    "modelId" in entry,
);

export const aPolicyFallback: Check = (entry, path) => {
  notSameApi(entry, path);
  aLanguageModel(entry, path);
};

export function listOrFunctionOf(entry: Check): Check {
  const aList = listOf(entry);
  return (value, path) => typeof value === "function" || aList(value, path);
}

/** A function is asked for every request, so that a mistake shows before the outage. It costs no healthy call. */
export function fallbacksFor<E>(
  given: FallbackModels<E> | undefined,
  modelId: string,
  entry: Check,
  warn: (message: string) => void,
): readonly E[] {
  if (typeof given !== "function") return given ?? [];
  try {
    const list = given(modelId) ?? [];
    listOf(entry)(list, "its result");
    return list;
  } catch (error) {
    warn(`there is no fallback, since the function given as fallbackModels has failed. ${error}`);
    return [];
  }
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
