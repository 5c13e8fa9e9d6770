import type { Policy } from "../../policy.js";
import { iteratorOf, type Loose } from "../../shape.js";
import { type Mark, markOf, resultOfParts, type StandIn, standInParts, withMark } from "./answer.js";
import { answerPartIn, endingIn, isKnownIn, specOf } from "./spec.js";
import type { StepRun } from "./step-run.js";
import type { Model } from "./types.js";

/** Where a part came from. */
interface Origin {
  model: Model;
  result: Loose;
}

/**
 * Marks a stream's finish part, which `streamText` reads, and the text of any answer but the wrapped model's,
 * which is where `useChat` keeps metadata. There each part's metadata replaces the last, so that is carried along.
 */
function marker(mark: Mark): (part: Loose) => Loose {
  const metadataOfText = new Map<string, Loose>();
  const begun = new Set<string>();
  return (part) => {
    const { type, id, delta, providerMetadata } = part;
    if (type === "finish") return withMark(part, mark);
    if (mark.status === "success" || !type.startsWith("text-")) return part;
    if (providerMetadata) metadataOfText.set(id, providerMetadata);
    // An empty text with metadata stays in the conversation, and some providers then refuse that.
    const isFirstWord = Boolean(delta) && !begun.has(id);
    if (isFirstWord) begun.add(id);
    return isFirstWord || (providerMetadata && begun.has(id))
      ? withMark(part, mark, metadataOfText.get(id))
      : part;
  };
}

/** The finish part is kept for last, so that a failure that shows only at the end can go before it. */
async function* withLateError(parts: AsyncIterable<Loose>, step: StepRun, mark: Mark): AsyncGenerator<Loose> {
  const marked = marker(mark);
  let finish: Loose | undefined;
  try {
    for await (const part of parts) {
      if (part.type === "finish") finish = part;
      else yield marked(part);
    }
    if (finish) yield marked(finish);
  } catch (error) {
    if (step.signal?.aborted) throw error;
    yield { type: "error", error };
    const { finishReason, usage } = endingIn(step.spec, { finishReason: "error" });
    yield withMark({ type: "finish", usage, ...finish, finishReason }, { ...mark, status: "failed" });
  }
}

async function* concat(head: Loose[], tail: AsyncIterable<Loose>): AsyncGenerator<Loose> {
  yield* head;
  yield* tail;
}

/** A step of `streamText`. A failure before any content is thrown from here, as it is without the middleware. */
export async function streamStep(llm: Policy, step: StepRun): Promise<Loose> {
  const origins = new WeakMap<Loose, Origin>();
  async function send(model: Model, params: Loose): Promise<AsyncIterable<Loose>> {
    const result = (await model.doStream!(params as never)) as Loose;
    const source = iteratorOf(result.stream) as AsyncIterator<Loose>;
    const isConverted = !Object.is(specOf(model), step.spec);
    async function next(): Promise<IteratorResult<Loose>> {
      const read = await source.next();
      if (read.done) return read;
      if (isConverted && !isKnownIn(step.spec, read.value)) return next();
      const value = isConverted ? answerPartIn(step.spec, read.value) : read.value;
      origins.set(value, { model, result });
      return { value };
    }
    // Not a generator, which could not be closed while it waits for a part. The headers give the log its request id.
    const stream = { [Symbol.asyncIterator]: () => ({ next, return: source.return?.bind(source) }) };
    return Object.assign(stream, { headers: result.response?.headers });
  }

  let standInStatus: Mark["status"] = "cached";
  const textOptions = await step.textOptions(() => (standInStatus = "degraded"));
  const wholeOf = (parts: Loose[]): Loose => ({
    ...resultOfParts(parts),
    author: origins.get(parts[0]!)?.model,
  });
  const [call, options] = await step.plan(send, { ...step.textHooks(({ author }) => author), wholeOf });
  const parts = llm.stream(call, { ...options, ...textOptions });
  const first = await parts.next();

  const origin = first.done ? undefined : origins.get(first.value);
  let head: Loose[] = [];
  let mark: Mark = { status: "success" };
  if (origin) {
    const { modelId: model, provider } = origin.model;
    mark = markOf(origin.model === step.wrapped ? "success" : "fallback", { model, provider });
    // Unless the provider goes on to name its model, the AI SDK names the wrapped one.
    head =
      mark.status === "fallback"
        ? [first.value, { type: "response-metadata", modelId: model }]
        : [first.value];
  } else if (!first.done) {
    mark = markOf(standInStatus, first.value);
    head = standInParts(step.spec, first.value as StandIn);
  }

  const output = withLateError(concat(head, parts), step, mark);
  const stream = new ReadableStream({
    async pull(controller) {
      const { done, value } = await output.next();
      return done ? controller.close() : controller.enqueue(value);
    },
    cancel: () => void parts.return?.(),
  });
  return { ...origin?.result, stream };
}
