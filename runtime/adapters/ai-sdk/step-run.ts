import { expecting } from "../../check.js";
import type { RunFailure } from "../../classify/kinds.js";
import { recourseError } from "../../errors.js";
import { covered } from "../../fallback-models.js";
import { type Address, isSameTarget } from "../../health/address.js";
import { ADAPTER, type AdapterHooks } from "../../run/adapter.js";
import { OutputLimit } from "../../run/output-limit.js";
import type { Tier } from "../../run/tiers.js";
import type { CallContext, RunOptions } from "../../run/types.js";
import { isSchema, issuesIn, type Validator } from "../../run/validate.js";
import { isObject, type Loose } from "../../shape.js";
import { guessSize } from "../../text-size.js";
import { fitsRequest } from "../../wire/answer-builder.js";
import { callsTool, flawOfResult, isCacheable, type StandIn, textOf } from "./answer.js";
import { cacheKeyOf } from "./cache-key.js";
import { originOf, withOrigin, withOwnHistory } from "./history.js";
import { type RequestSettings, splitRequest } from "./request.js";
import { failAsApiCall } from "./simulated.js";
import { promptIn, specOf } from "./spec.js";
import type { Model, PolicyMiddlewareOptions, Step } from "./types.js";
import { addressOf, headersFor, isSameVendor, storedContextIn } from "./vendor.js";

export type Send<R> = (model: Model, params: Loose) => PromiseLike<R>;
type Call<R> = (context: Pick<CallContext, "signal">) => PromiseLike<R>;
type StepTier<R> = Tier & { call: Call<R>; address: Address };

/** The run's options, without those whose type depends on what a call returns. */
type CommonOptions = Omit<
  RunOptions<unknown, undefined, string>,
  "fallbacks" | "degrade" | "validate" | "adapt"
>;

export interface StepContext {
  fallbacks: readonly Model[];
  site: object;
  warn(message: string): void;
}

const aText = expecting("a string", (text) => typeof text === "string");

/** One step as a run, with a tier for the wrapped model and for each fallback. */
export class StepRun {
  readonly spec: number;
  readonly wrapped: Model;
  readonly signal: AbortSignal | undefined;
  readonly #context: StepContext;
  readonly #origins = new Map<Model, string>();
  readonly #options: PolicyMiddlewareOptions;
  readonly #settings: RequestSettings;
  readonly #params: Loose;

  constructor({ model, params }: Step, options: PolicyMiddlewareOptions, context: StepContext) {
    const request = splitRequest(params);
    this.spec = specOf(model);
    this.wrapped = model;
    this.signal = params.abortSignal;
    this.#context = context;
    this.#options = options;
    this.#settings = request.settings;
    this.#params = request.params;
  }

  /** Whether the model follows another version of the specification than the AI SDK in use. */
  converts(model: Model): boolean {
    return specOf(model) !== this.spec;
  }

  /** The arguments for a policy. `send` makes one attempt on one model. */
  async plan<R>(send: Send<R>, hooks: AdapterHooks = {}): Promise<[Call<R>, CommonOptions]> {
    const { maxAttempts, backoff, timeout, reject, onWait, hedgeAfterMs } = this.#options;
    const { name = this.#options.name, tags, deadline } = this.#settings;
    const tiers = await this.#tiers(send);
    const { prompt, tools, values, maxOutputTokens } = this.#params;
    const guess = guessSize([tools, prompt, values], maxOutputTokens);
    const options = {
      ...this.#context.site,
      name,
      tags,
      maxAttempts,
      backoff,
      timeout,
      reject,
      onWait,
      hedgeAfterMs,
      signal: this.signal,
      [ADAPTER]: { ...hooks, tiers, deadline, guess, failWith: failAsApiCall },
    };
    return [tiers[0]!.call, options];
  }

  /** A part of the model's answer, which will still say whose it is when it comes back in a prompt. */
  withOrigin(part: Loose, model: Model): Loose {
    const origin = this.#origins.get(model)!;
    return origin === this.#origins.get(this.wrapped) ? part : withOrigin(part, origin);
  }

  /** The hooks by which a language model's answer is judged and cached. */
  textHooks(modelOf: (result: Loose) => Model): AdapterHooks {
    return {
      flawOf: (result: Loose) => flawOfResult(result, this.#params),
      toCache(result: Loose): StandIn | undefined {
        if (!isCacheable(result)) return undefined;
        const { modelId: model, provider } = modelOf(result);
        return { text: textOf(result), model, provider };
      },
    };
  }

  /** The options that only a language model has a use for. */
  async textOptions(): Promise<object> {
    const { cache, degrade, validate } = this.#options;
    // Without a key there is no cache, which is no reason to fail the request.
    const key =
      cache && (await cacheKeyOf(this.#settings.cacheKey, this.wrapped, this.#params).catch(() => undefined));
    return {
      cache: key ? { ...cache, key } : undefined,
      degrade: degrade && ((failure: RunFailure) => this.#degraded(failure)),
      validate: validate && validatorOfText(validate),
    };
  }

  async #degraded({ value, ...failure }: RunFailure): Promise<StandIn> {
    const text = await this.#options.degrade!(
      isObject(value) ? { ...failure, value: textOf(value) } : failure,
    );
    aText(text, "the result of policyMiddleware's degrade");
    if (fitsRequest(text, this.#params)) return { text };
    const { error, kind } = failure;
    throw error === value
      ? recourseError("INVALID_OUTPUT", kind, `the answer was rejected (${kind})`)
      : error;
  }

  async #tiers<R>(send: Send<R>): Promise<StepTier<R>[]> {
    const models = [this.wrapped, ...this.#context.fallbacks];
    const [first, ...others] = await Promise.all(
      models.map((model, index) => this.#tier(model, index > 0, send)),
    );
    // The policy's list is for every model, and so may name the wrapped one.
    const isRepeat = ({ address }: StepTier<R>): boolean =>
      !this.#options.fallbackModels && isSameTarget(address, first!.address);
    return [first!, ...others.filter((tier) => !isRepeat(tier))];
  }

  async #tier<R>(model: Model, isFallback: boolean, send: Send<R>): Promise<StepTier<R>> {
    const { headers: given, maxOutputTokens } = this.#params;
    const { fallbacks, warn } = this.#context;
    const headers = isFallback && given ? headersFor(model, this.wrapped, given) : given;
    const address = await addressOf(model, headers, { isFallback, warn });
    const own = originOf(model, address, isFallback);
    this.#origins.set(model, own);

    const limit = new OutputLimit(maxOutputTokens);
    const call: Call<R> = ({ signal }) => {
      const params: Loose = {
        ...withOwnHistory(this.#params, model, { own, wrapped: this.#origins.get(this.wrapped)! }),
        ...(limit.lowered && { maxOutputTokens: limit.lowered }),
        headers,
        abortSignal: fallbacks.length ? covered(signal) : signal,
      };
      if (Array.isArray(params.prompt) && this.converts(model))
        params.prompt = promptIn(specOf(model), params.prompt);
      return send(model, params);
    };
    const { target: named = this.#options.target } = this.#settings;
    const tier = { name: model.modelId, model: model.modelId, call, address, target: named };
    if (!isFallback) return tier;
    return {
      ...tier,
      // Two providers may serve a model under one id, so a fallback's health is kept apart from the named target's.
      target: named && [named, address.storedName],
      uncarried: () => (isSameVendor(this.wrapped, model) ? undefined : storedContextIn(this.#params)),
      mend: limit.mend,
    };
  }
}

function validatorOfText(validate: Validator<string>): Validator<Loose> {
  const answerIn = (result: Loose): string => result.structuredOutputText ?? textOf(result);
  if (!isSchema(validate)) return (result) => callsTool(result) || validate(answerIn(result));
  return {
    "~standard": {
      validate: async (result) => ({
        issues: callsTool(result as Loose) ? undefined : await issuesIn(answerIn(result as Loose), validate),
      }),
    },
  };
}
