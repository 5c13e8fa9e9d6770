import type { Policy } from "../../policy.js";
import { ignore, type Loose } from "../../shape.js";
import {
  type Mark,
  markOf,
  markOfStandIn,
  resultOfParts,
  type StandIn,
  standInParts,
  withMark,
} from "./answer.js";
import { openParts, type PartStream } from "./parts.js";
import { endingIn } from "./spec.js";
import type { StepRun } from "./step-run.js";
import type { Model } from "./types.js";

/** So many parts are read ahead, so that a slow reader does not make an answer that has arrived miss its deadline. */
const READ_AHEAD_PARTS = 10_000;

/** The mark of a stream, and the parts that it begins with. */
type Beginning = [Mark, Loose[]];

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
async function* withLateError(
  beginning: Promise<Beginning>,
  rest: AsyncIterable<Loose>,
  step: StepRun,
): AsyncGenerator<Loose> {
  let mark = markOf("failed", step.wrapped);
  let finish: Loose | undefined;
  try {
    const [ownMark, head] = await beginning;
    const marked = marker((mark = ownMark));
    for await (const part of concat(head, rest)) {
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

/** `first` is a model's first part, or else a stand-in. */
function beginningOf(step: StepRun, first: Loose, origin: PartStream | undefined): Beginning {
  if (!origin) return [markOfStandIn(first as StandIn), standInParts(step.spec, first as StandIn)];
  const { model } = origin;
  if (model === step.wrapped) return [markOf("success", model), [first]];
  // Unless the provider goes on to name its model, the AI SDK names the wrapped one.
  return [markOf("fallback", model), [first, { type: "response-metadata", modelId: model.modelId }]];
}

/**
 * A step of `streamText`. It resolves when a model's stream opens, as it does without the middleware, because only
 * then does the AI SDK start its own `firstChunkMs`. Retries and fallbacks go on behind the stream.
 */
export async function streamStep(llm: Policy, step: StepRun): Promise<Loose> {
  const origins = new WeakMap<Loose, PartStream>();
  // Set by the first part, and so before anything is cached.
  let origin: PartStream | undefined = undefined;
  let onOpen = ignore;
  const opened = new Promise<void>((resolve) => (onOpen = resolve));
  async function open(model: Model, params: Loose): Promise<PartStream> {
    // A policy hands over only the parts of the attempt that it accepts, so each has to say whose it is.
    const stream = await openParts(step.spec, model, params, (given, own) => {
      const part = step.withOrigin(given, model);
      origins.set(part, own);
      return part;
    });
    onOpen();
    return stream;
  }
  const hooks = { ...step.textHooks(() => origin!.model), wholeOf: resultOfParts };
  const [call, options] = await step.plan(open, hooks);
  const parts = llm.stream(call, { ...options, ...(await step.textOptions()) });

  // Filled in once it is known who answers. The AI SDK reads them at the end of the step.
  const [request, response] = [{}, {}];
  const beginning = parts.next().then(({ done, value }): Beginning => {
    if (done) return [markOf("success", step.wrapped), []];
    origin = origins.get(value);
    Object.assign(request, origin?.result.request);
    Object.assign(response, origin?.result.response);
    return beginningOf(step, value, origin);
  });
  await Promise.race([opened, beginning]);
  const output = withLateError(beginning, parts, step);
  async function pull(controller: ReadableStreamDefaultController<Loose>): Promise<void> {
    const { done, value } = await output.next();
    return done ? controller.close() : controller.enqueue(value);
  }
  const stream = new ReadableStream(
    { pull, cancel: () => void parts.return?.() },
    { highWaterMark: READ_AHEAD_PARTS },
  );
  return { request, response, stream };
}
