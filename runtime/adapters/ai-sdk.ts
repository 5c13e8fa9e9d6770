import { aFunction, aName, atLeast, expecting, fields, withMethods } from "../check.js";
import {
  aPolicyFallback,
  FALLBACK_MODELS,
  fallbacksFor,
  listOrFunctionOf,
  isCovered,
} from "../fallback-models.js";
import { siteAbove, siteOption } from "../log/site-key.js";
import type { Policy } from "../policy.js";
import { runChecks } from "../run/options.js";
import { ignore, isObject, type Loose } from "../shape.js";
import { commonUrls } from "./ai-sdk/file-urls.js";
import { generateStep } from "./ai-sdk/generate.js";
import { embedStep, imageStep } from "./ai-sdk/media.js";
import { canStandIn, specOf } from "./ai-sdk/spec.js";
import { StepRun } from "./ai-sdk/step-run.js";
import { streamStep } from "./ai-sdk/stream.js";
import type { Model, PolicyMiddleware, PolicyMiddlewareOptions, Step } from "./ai-sdk/types.js";
import { wrapModel } from "./ai-sdk/wrap.js";

export type { PolicyMiddleware, PolicyMiddlewareOptions };

/** The AI SDK waits 2 s and then 4 s, and jitter takes off up to half. */
const SDK_BASE_MS = 4000;

function sortOf({ doStream, doEmbed }: Model): "language" | "embedding" | "image" {
  if (doStream) return "language";
  return doEmbed ? "embedding" : "image";
}

const aModel = expecting(
  "a provider's model object",
  (model) => isObject(model) && typeof (model.doGenerate ?? model.doEmbed) === "function",
);

function checkOptions(options: PolicyMiddlewareOptions): void {
  const { name, maxAttempts, backoff, timeout, reject, validate, onWait, hedgeAfterMs } = runChecks;
  const cache = fields({ store: withMethods("get", "set"), ttlMs: atLeast(1) }, "store");
  const checks = {
    name,
    maxAttempts,
    backoff,
    timeout,
    reject,
    validate,
    cache,
    degrade: aFunction,
    target: aName,
    onWait,
    hedgeAfterMs,
  };
  fields({ fallbackModels: listOrFunctionOf(aModel), ...checks })(options, "policyMiddleware");
}

/**
 * AI SDK middleware that runs each model step under a policy, so tools never run twice and `streamText` is
 * covered. Give a model to its `wrap`, or give it to `wrapLanguageModel` and the call `maxRetries: 0`.
 */
export function policyMiddleware(llm: Policy, options: PolicyMiddlewareOptions = {}): PolicyMiddleware {
  withMethods("run", "track", "stream")(llm, "the policy given to policyMiddleware");
  checkOptions(options);
  const { models: ofPolicy, warn = ignore, backoff } = (llm as Loose)[FALLBACK_MODELS] ?? {};
  const { fallbackModels = ofPolicy } = options;
  const site = siteOption(siteAbove(llm, policyMiddleware));

  /** A language model is no stand-in for an embedding model, so one middleware can serve both. */
  function standInsFor(wrapped: Model): Model[] {
    const entry = options.fallbackModels ? aModel : aPolicyFallback;
    return fallbacksFor<Model>(fallbackModels, wrapped.modelId, entry, warn).filter((fallback) => {
      if (sortOf(fallback) !== sortOf(wrapped)) return false;
      if (sortOf(wrapped) !== "language" || canStandIn(fallback, wrapped)) return true;
      const versions = `v${specOf(fallback)}, and this AI SDK has v${specOf(wrapped)}`;
      warn(`the fallback ${fallback.modelId} is left out. Its provider follows specification ${versions}`);
      return false;
    });
  }

  function runOf(step: Step, given: PolicyMiddlewareOptions): StepRun {
    const isNested = !options.fallbackModels && isCovered(step.params.abortSignal);
    return new StepRun(step, given, { fallbacks: isNested ? [] : standInsFor(step.model), site, warn });
  }

  function middlewareWith(given: PolicyMiddlewareOptions): Omit<PolicyMiddleware, "wrap"> {
    const steps: Omit<PolicyMiddleware, "wrap"> = {
      specificationVersion: "v3" as never,
      wrapGenerate: async <R>(step: Step) =>
        (sortOf(step.model) === "language" ? generateStep : imageStep)(llm, runOf(step, given)) as Promise<R>,
      wrapStream: async <R>(step: Step) => streamStep(llm, runOf(step, given)) as Promise<R>,
      wrapEmbed: async <R>(step: Step) => embedStep(llm, runOf(step, given)) as Promise<R>,
    };
    if (!fallbackModels) return steps;
    return {
      ...steps,
      overrideSupportedUrls({ model }) {
        const urls = commonUrls(model, standInsFor(model));
        // The AI SDK asks when the model is wrapped, and looks at the answer only once it is called.
        urls.catch(ignore);
        return urls;
      },
    };
  }

  return {
    ...middlewareWith(options),
    wrap(model, ids) {
      const patient = { ...options, backoff: { baseMs: SDK_BASE_MS, ...backoff, ...options.backoff } };
      const wrapped = wrapModel(middlewareWith(patient), model, ids);
      if (!wrapped) warn(`the model ${model} has no policy. For an id, write wrap(id, gateway)`);
      return (wrapped ?? model) as typeof model;
    },
  };
}
