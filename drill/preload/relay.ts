// A response of `fetch`, handed on so that its body is seen as the application reads it.
import { classify } from "../../runtime/classify/classify.js";
import { responseLike } from "../../runtime/run/response-body.js";
import { ignore } from "../../runtime/shape.js";
import { Cut } from "./cut.js";
import { type Exchange, LATENCY_MS } from "./exchange.js";
import { setTimeout } from "./real-time.js";

/** So much of a refusal is read unasked, since it tells the kind and an SDK that retries does not read it. */
const REFUSAL_BYTES = 65_536;

type Reader = ReadableStreamDefaultReader<Uint8Array>;

const aMoment = (): Promise<void> => new Promise((resolve) => setTimeout(resolve, LATENCY_MS));

/** What Node's `fetch` throws when the other side resets the connection. */
export function brokenConnection(message: string): Error {
  const cause = Object.assign(new Error("read ECONNRESET"), { code: "ECONNRESET", syscall: "read" });
  return new TypeError(message, { cause });
}

async function* whole(reader: Reader): AsyncGenerator<Uint8Array, void> {
  for (let read = await reader.read(); !read.done; read = await reader.read())
    if (read.value.length) yield read.value;
}

async function* cutOff(reader: Reader, exchange: Exchange): AsyncGenerator<Uint8Array, void> {
  let part;
  for (const cut = new Cut(); !part;) part = cut.take((await reader.read()).value);
  exchange.hit();
  reader.cancel().catch(ignore);
  if (part.length) yield part;
  await aMoment();
  throw brokenConnection("terminated");
}

function bodyOf({ ok, body }: Response, exchange: Exchange): ReadableStream {
  const reader = body!.getReader();
  const chunks = exchange.isToBeCut ? cutOff(reader, exchange) : whole(reader);
  async function fail(controller: ReadableByteStreamController, error: unknown): Promise<void> {
    await exchange.end(classify(error).kind);
    controller.error(error);
  }

  async function pull(controller: ReadableByteStreamController): Promise<void> {
    const { value: chunk } = await chunks.next();
    if (chunk) {
      await exchange.receive(chunk);
      // The stream takes the buffer over, and the chunk may be a view of a shared one.
      return controller.enqueue(new Uint8Array(chunk));
    }
    await exchange.end();
    controller.close();
    controller.byobRequest?.respond(0);
  }

  return new ReadableStream(
    {
      type: "bytes",
      // An abort or a broken connection shows even while nobody reads.
      start: (controller) => void reader.closed.catch((error: unknown) => fail(controller, error)),
      pull: (controller) => pull(controller).catch((error: unknown) => fail(controller, error)),
      async cancel(reason) {
        if (!ok) await aMoment();
        await Promise.all([exchange.end("aborted"), reader.cancel(reason)]);
      },
    },
    { highWaterMark: ok ? 0 : REFUSAL_BYTES },
  );
}

/** Those of a response from the network cannot be changed, and those of a new one can. */
function withHeaders(headers: Headers, response: Response): Response {
  const { clone } = response;
  return Object.defineProperties(response, {
    headers: { value: headers, configurable: true },
    clone: { value: () => withHeaders(headers, clone()), configurable: true },
  });
}

export function relayed(response: Response, exchange: Exchange): Response {
  exchange.respond(response);
  // The constructor takes no status outside the standard's range.
  if (response.body && response.status < 600)
    return withHeaders(response.headers, responseLike(response, bodyOf(response, exchange)));
  void exchange.end();
  return response;
}
