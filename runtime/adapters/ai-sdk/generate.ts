import type { Policy } from "../../policy.js";
import type { Loose } from "../../shape.js";
import { markOf, type StandIn, standInResult, withMark } from "./answer.js";
import { resultIn, specOf } from "./spec.js";
import type { StepRun } from "./step-run.js";
import type { Model } from "./types.js";

/** A step of `generateText`. */
export async function generateStep(llm: Policy, step: StepRun): Promise<Loose> {
  const authors = new WeakMap<Loose, Model>();
  async function send(model: Model, params: Loose): Promise<Loose> {
    const given = (await model.doGenerate!(params as never)) as Loose;
    const result = Object.is(specOf(model), step.spec) ? given : resultIn(step.spec, given);
    authors.set(result, model);
    return result;
  }
  const [call, options] = await step.plan(
    send,
    step.textHooks((result) => authors.get(result)!),
  );
  const { status, value, error } = await llm.track(call, { ...options, ...(await step.textOptions()) });
  if (!value) throw error;

  const author = authors.get(value);
  if (!author) return withMark(standInResult(step.spec, value as StandIn), markOf(status, value));
  const { modelId: model, provider } = author;
  const response =
    status === "fallback" ? { ...value.response, modelId: value.response?.modelId ?? model } : value.response;
  return withMark({ ...value, response }, markOf(status, { model, provider }));
}

/** A request of `embed` or `embedMany`. Whoever stores a fallback's vectors has to know whose they are. */
export async function embedStep(llm: Policy, step: StepRun): Promise<Loose> {
  async function send(model: Model & Loose, params: Loose): Promise<Loose> {
    const result = { warnings: [], ...(await inBatches(model, params)) };
    return model === step.wrapped
      ? result
      : withMark(result, markOf("fallback", { model: model.modelId, provider: model.provider }));
  }
  /** The AI SDK has sized the batch for the wrapped model. */
  async function inBatches(model: Model & Loose, params: Loose): Promise<Loose> {
    const size = model === step.wrapped ? Infinity : ((await model.maxEmbeddingsPerCall) ?? Infinity);
    const embed = (values: unknown[]) => model.doEmbed!({ ...params, values } as never) as PromiseLike<Loose>;
    let result = await embed(params.values.slice(0, size));
    for (let from = size; from < params.values.length; from += size) {
      const { embeddings, usage } = await embed(params.values.slice(from, from + size));
      const tokens = result.usage?.tokens + usage?.tokens;
      result = { ...result, embeddings: [...result.embeddings, ...embeddings], usage: usage && { tokens } };
    }
    return result;
  }
  return llm.run(...(await step.plan(send)));
}

/** A request of `generateImage`. Its `response` already names the model. */
export async function imageStep(llm: Policy, step: StepRun): Promise<unknown> {
  return llm.run(...(await step.plan((model, params) => model.doGenerate!(params as never))));
}
