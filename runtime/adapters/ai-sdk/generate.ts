import type { Policy } from "../../policy.js";
import type { Loose } from "../../shape.js";
import { type Mark, markOf, markOfStandIn, type StandIn, standInResult, withMark } from "./answer.js";
import { resultIn } from "./spec.js";
import type { StepRun } from "./step-run.js";
import type { Model } from "./types.js";

/** The texts are marked too, which is what `useChat` gets if other middleware makes a stream of the result. */
function markedResult(result: Loose, mark: Mark): Loose {
  if (mark.status === "success" || !result.content) return withMark(result, mark);
  const content = result.content.map((part: Loose) =>
    part.type === "text" && part.text ? withMark(part, mark) : part,
  );
  // Unless the provider has named its model, the AI SDK names the wrapped one.
  const response = { ...result.response, modelId: result.response?.modelId ?? mark.model };
  return withMark({ ...result, content, response }, mark);
}

/** A step of `generateText`. */
export async function generateStep(llm: Policy, step: StepRun): Promise<Loose> {
  const authors = new WeakMap<Loose, Model>();
  async function send(model: Model, params: Loose): Promise<Loose> {
    const given = (await model.doGenerate!(params as never)) as Loose;
    const result = step.converts(model) ? resultIn(step.spec, given) : given;
    authors.set(result, model);
    return result;
  }
  const hooks = step.textHooks((result) => authors.get(result)!);
  const [call, options] = await step.plan(send, hooks);
  const { status, value, error } = await llm.track(call, { ...options, ...(await step.textOptions()) });
  if (!value) throw error;

  const author = authors.get(value);
  if (author) {
    const content = value.content?.map((part: Loose) => step.withOrigin(part, author));
    return markedResult({ ...value, content }, markOf(status, author));
  }
  return markedResult(standInResult(step.spec, value as StandIn), markOfStandIn(value as StandIn));
}
