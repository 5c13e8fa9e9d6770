import { muteAbort, stopStream } from "../run/live-value.js";
import { Run, type RunParts } from "../run/run.js";
import { seekAnswer } from "../run/tree.js";
import { isObject } from "../shape.js";
import { Delivery } from "./delivery.js";
import { openStream } from "./open.js";
import { ReaderSignal } from "./reader-signal.js";

/** What the cache or `degrade` gave may be one chunk, several, or a stream of its own. */
function lastResortChunks(value: unknown, reader: ReaderSignal): Iterable<unknown> | AsyncIterable<unknown> {
  if (!isObject(value)) return [value];
  if (value[Symbol.asyncIterator]) {
    muteAbort(value, value);
    reader.signal.addEventListener("abort", () => stopStream(value));
    return value as AsyncIterable<unknown>;
  }
  return value[Symbol.iterator] ? (value as Iterable<unknown>) : [value];
}

async function* chunksOf(parts: RunParts, reader: ReaderSignal): AsyncGenerator<unknown> {
  reader.attach();
  const run = new Run({ ...parts, readerSignal: reader.signal, isStream: true });
  const result = await seekAnswer(run, openStream);
  if ("answer" in result) return yield* new Delivery(run, result, reader).chunks();

  reader.detach();
  if (reader.isClosed) return;
  if ("error" in result) throw result.error;
  yield* lastResortChunks(result.value, reader);
}

/** Nothing is sent until the first chunk is asked for. */
export function runAsStream(parts: RunParts): AsyncGenerator<unknown> {
  const reader = new ReaderSignal(parts.options.signal ?? undefined);
  const chunks = chunksOf(parts, reader);
  // A generator hears of these only once the pending read is over, and that may be many attempts away.
  for (const name of ["return", "throw"] as const) {
    const end = chunks[name].bind(chunks);
    chunks[name] = (value: unknown) => {
      reader.close();
      return end(value);
    };
  }
  return chunks;
}
