// Requests to embedding and image models. The AI SDK has sized each for the wrapped model, and a fallback may take less.
import type { Policy } from "../../policy.js";
import type { Loose } from "../../shape.js";
import { markOf, withMark } from "./answer.js";
import type { StepRun } from "./step-run.js";
import type { Model } from "./types.js";

/** Makes `count` things in requests of up to `size`, and joins the lists in the results' `field`. */
async function inBatches(
  { count, size, field }: { count: number; size: number | undefined; field: string },
  send: (from: number, to: number) => PromiseLike<unknown>,
): Promise<Loose> {
  const results: Loose[] = [];
  const step = size || Infinity;
  for (let from = 0; from < count || !results.length; from += step)
    results.push((await send(from, Math.min(count, from + step))) as Loose);
  const [first, ...others] = results;
  if (!others.length) return first!;

  const usage: Record<string, number> = {};
  for (const [name, tokens] of results.flatMap((result) => Object.entries(result.usage ?? {})))
    if (typeof tokens === "number") usage[name] = (usage[name] ?? 0) + tokens;
  return { ...first, [field]: results.flatMap((result) => result[field]), usage: first!.usage && usage };
}

/** Whoever stores a fallback's vectors has to know whose they are, so they are marked. */
export async function embedStep(llm: Policy, step: StepRun): Promise<unknown> {
  async function send(model: Model & Loose, params: Loose): Promise<unknown> {
    if (model === step.wrapped) return model.doEmbed!(params as never);
    const { values } = params;
    const batches = { count: values.length, size: await model.maxEmbeddingsPerCall, field: "embeddings" };
    const result = await inBatches(batches, (from, to) =>
      model.doEmbed!({ ...params, values: values.slice(from, to) } as never),
    );
    // An older provider gives no warnings.
    return withMark({ warnings: [], ...result }, markOf("fallback", model));
  }
  return llm.run(...(await step.plan(send)));
}

/** An image's `response` already names its model. */
export async function imageStep(llm: Policy, step: StepRun): Promise<unknown> {
  async function send(model: Model & Loose, params: Loose): Promise<unknown> {
    if (model === step.wrapped) return model.doGenerate!(params as never);
    const { maxImagesPerCall: limit, modelId } = model;
    const size = typeof limit === "function" ? await model.maxImagesPerCall({ modelId }) : limit;
    return inBatches({ count: params.n, size: size ?? 1, field: "images" }, (from, to) =>
      model.doGenerate!({ ...params, n: to - from } as never),
    );
  }
  return llm.run(...(await step.plan(send)));
}
