// The AI SDK's types are described by shape, since the package depends on nothing and they change each major.
import type { RunFailure } from "../../classify/kinds.js";
import type { FallbackModels, Model } from "../../fallback-models.js";
import type { Awaitable, CacheOptions, RunOptions } from "../../run/types.js";
import type { Validator } from "../../run/validate.js";

export type { Model };

/** One request to the wrapped model. A call with tools makes several. */
export interface Step {
  model: Model;
  params: { abortSignal?: AbortSignal };
}

/** By media type, the URLs that a model fetches by itself. The AI SDK downloads any other. */
export type SupportedUrls = Record<string, RegExp[]>;

/** What makes a model of an id, such as the AI SDK's `gateway`. */
export interface ModelProvider {
  languageModel(id: never): unknown;
}

export interface PolicyMiddleware {
  /** A language model under this middleware, which needs no `maxRetries: 0`. `ids` is for a model that may be an id. */
  wrap<M>(model: M, ids?: ModelProvider): M;
  readonly specificationVersion: never;
  wrapGenerate<R>(step: Step & { doGenerate(): PromiseLike<R> }): Promise<R>;
  wrapStream<R>(step: Step & { doStream(): PromiseLike<R> }): Promise<R>;
  wrapEmbed<R>(step: Step & { doEmbed(): PromiseLike<R> }): Promise<R>;
  overrideSupportedUrls?(wrapped: { model: Model }): Promise<SupportedUrls>;
}

export interface PolicyMiddlewareOptions extends Pick<
  RunOptions<unknown>,
  "name" | "maxAttempts" | "backoff" | "timeout" | "reject" | "onWait" | "hedgeAfterMs"
> {
  /** Provider models to try in order when the wrapped one fails. Only those of its own sort are used. Default: the policy's. */
  fallbackModels?: FallbackModels;
  /** For requests that have a `cacheKey`: keeps each text answer, and serves it when every model has failed. */
  cache?: Omit<CacheOptions, "key">;
  /** The text of last resort. `failure.value` is a text that was rejected. */
  degrade?: (failure: RunFailure<string>) => Awaitable<string>;
  /** Gets the text of each step that calls no tool. A stream's text has been delivered by then. */
  validate?: Validator<string>;
  /** Whose health the requests share. Default: that of the model's endpoint and key. */
  target?: string;
}
