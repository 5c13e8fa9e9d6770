import { finishReasonOf } from "../../classify/finish-reasons.js";
import { isObject, iteratorOf, type Loose } from "../../shape.js";
import { finalCountTest } from "../../stream/chunks.js";
import { answerPartIn, isKnownIn, specOf } from "./spec.js";
import type { Model } from "./types.js";

/** One attempt's stream of parts, as the AI SDK in use expects them. */
export interface PartStream extends AsyncIterable<Loose> {
  model: Model;
  /** The provider's result, with its request and response. */
  result: Loose;
  /** They give the log its request id. */
  headers: Loose | undefined;
}

/** Opens a stream whose parts are converted to version `spec`, and then passed through `mapPart`. */
export async function openParts(
  spec: number,
  model: Model,
  params: Loose,
  mapPart: (part: Loose, stream: PartStream) => Loose = (part) => part,
): Promise<PartStream> {
  // A v2 provider says "unknown" both for a reason that is new to it and for a cut. Its raw chunks tell them apart,
  // as they tell a cut from a chat server that gives no reason.
  const asksForRaw = specOf(model) === 2 || model.provider.endsWith(".chat");
  const result = (await model.doStream!(
    (asksForRaw ? { ...params, includeRawChunks: true } : params) as never,
  )) as Loose;
  const source = iteratorOf(result.stream) as AsyncIterator<Loose>;
  let rawFinishReason: unknown;
  const isFinalCount = finalCountTest();

  function adapted(part: Loose): Loose | undefined {
    if (asksForRaw && part.type === "raw") {
      const { rawValue } = part;
      if (isObject(rawValue))
        rawFinishReason = finishReasonOf(rawValue) ?? finishReasonOf(rawValue.delta ?? {}) ?? rawFinishReason;
      if (isFinalCount(rawValue)) rawFinishReason ??= "stop";
      return params.includeRawChunks ? part : undefined;
    }
    const whole = part.type === "finish" && rawFinishReason ? { ...part, rawFinishReason } : part;
    if (specOf(model) === spec) return whole;
    return isKnownIn(spec, whole) ? answerPartIn(spec, whole) : undefined;
  }

  // Not a generator, which could not be closed while it waits for a part.
  async function next(): Promise<IteratorResult<Loose>> {
    for (;;) {
      const read = await source.next();
      if (read.done) return read;
      const part = adapted(read.value);
      if (part) return { value: mapPart(part, stream) };
    }
  }
  const stream: PartStream = {
    model,
    result,
    headers: result.response?.headers,
    [Symbol.asyncIterator]: () => ({ next, return: source.return?.bind(source) }),
  };
  return stream;
}
