import { responseLike } from "../../run/response-body.js";

/** So much is read ahead of the caller. A run then ends with its response, even if nobody reads that. */
const READ_AHEAD_BYTES = 2 ** 20;

interface Body {
  chunks: AsyncIterator<unknown>;
  cancel(): void;
  signal: AbortSignal | undefined;
}

/** An error waits its turn like any chunk, since a stream that fails drops all that it has queued. */
type Item = { bytes: Uint8Array } | { error: unknown };

function readAhead({ chunks, cancel }: Body): ReadableStream<Item> {
  async function pull(controller: ReadableStreamDefaultController<Item>): Promise<void> {
    try {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue({ bytes: value as Uint8Array });
    } catch (error) {
      controller.enqueue({ error });
    }
  }
  const size = (item: Item): number => ("bytes" in item ? item.bytes.length : 0);
  return new ReadableStream<Item>({ pull, cancel }, { highWaterMark: READ_AHEAD_BYTES, size });
}

/** A response like `original`, with another body. */
export function withBody(original: Response, body: Body): Response {
  const ahead = readAhead(body).getReader();
  async function pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    const { done, value: item } = await ahead.read();
    if (body.signal?.aborted) throw body.signal.reason;
    if (done) controller.close();
    else if ("bytes" in item) controller.enqueue(item.bytes);
    else throw item.error;
  }
  const stream = new ReadableStream({ pull, cancel: () => ahead.cancel() }, { highWaterMark: 0 });
  return responseLike(original, stream);
}
