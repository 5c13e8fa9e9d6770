import { STATUS_CODES } from "node:http";
import { abortError } from "../../runtime/run/abort.js";
import { responseLike } from "../../runtime/run/response-body.js";
import { ignore, isObject } from "../../runtime/shape.js";
import { Cut } from "./cut.js";
import { type Exchange, LATENCY_MS } from "./exchange.js";
import type { Exchanges } from "./exchanges.js";
import { clearTimeout, setTimeout } from "./real-time.js";
import { llmRequestOf, mayAskModel } from "./request.js";
import { currentStep } from "./trail.js";

/** A refusal is held back for no longer than this, while its body is read to tell its kind. */
const REFUSAL_MS = 200;

const requestIn = (input: unknown): Request | undefined =>
  isObject(input) && "clone" in input ? (input as Request) : undefined;

/** The URL, if `fetch` would take it and it may be a model's. */
export function modelUrlIn(input: RequestInfo | URL, init: RequestInit | undefined): URL | undefined {
  const request = requestIn(input);
  const method = init?.method ?? request?.method;
  const text = method && (request?.url ?? String(input));
  const url = text && URL.canParse(text) ? new URL(text) : undefined;
  return url && mayAskModel(String(method), url) ? url : undefined;
}

/** A stream is left unread, since it may be long and can be read only once. */
function bodyOf(
  input: RequestInfo | URL,
  body: unknown,
  headers: Headers,
): string | FormData | Promise<string> {
  if (typeof body === "string" || body instanceof FormData) return body;
  if (ArrayBuffer.isView(body)) return new TextDecoder().decode(body);
  const request = body == null && requestIn(input);
  return request && /json|text/.test(headers.get("content-type") ?? "") ? request.clone().text() : "";
}

/** What Node's `fetch` throws when the other side resets the connection. */
function brokenConnection(message: string): Error {
  const cause = Object.assign(new Error("read ECONNRESET"), { code: "ECONNRESET", syscall: "read" });
  return new TypeError(message, { cause });
}

function failing(exchange: Exchange, url: URL, signal: AbortSignal | null | undefined): Promise<Response> {
  return new Promise((resolve, reject) => {
    const onAbort = (): void => reject(signal!.reason);
    signal?.addEventListener("abort", onAbort, { once: true });
    exchange.fail((reply) => {
      signal?.removeEventListener("abort", onAbort);
      if (!reply) return reject(brokenConnection("fetch failed"));
      const response = new Response(reply.body, { ...reply, statusText: STATUS_CODES[reply.status] });
      resolve(Object.defineProperty(response, "url", { value: url.href }));
    });
  });
}

/** An SDK that is going to retry does not read the body, so a copy is read first. */
async function readRefusal(response: Response, exchange: Exchange): Promise<void> {
  const reader = response.clone().body?.getReader();
  const timer = setTimeout(() => void reader?.cancel().catch(ignore), REFUSAL_MS);
  for (let chunk; (chunk = (await reader?.read().catch(ignore))?.value);) exchange.receive(chunk);
  clearTimeout(timer);
  await exchange.end();
}

/** The response's body, which is read only as the application reads it. */
function relayed(response: Response, exchange: Exchange, why: (error: unknown) => unknown): ReadableStream {
  let reader: ReadableStreamDefaultReader<Uint8Array<ArrayBuffer>> | undefined;
  let isCut = false;
  const read = async (): Promise<Uint8Array<ArrayBuffer> | undefined> =>
    (await (reader ??= response.body!.getReader()).read()).value;

  async function readToCut(): Promise<Uint8Array<ArrayBuffer>> {
    if (isCut)
      throw await new Promise((resolve) => setTimeout(resolve, LATENCY_MS, brokenConnection("terminated")));
    let part;
    for (const cut = new Cut(); !part;) part = cut.take(await read());
    isCut = true;
    exchange.hit();
    reader!.cancel().catch(ignore);
    return part.length ? new Uint8Array(part) : readToCut();
  }

  async function pull(controller: ReadableByteStreamController): Promise<void> {
    const chunk = await (exchange.isToBeCut ? readToCut() : read()).catch(async (error: unknown) => {
      await exchange.end(why(error));
      throw error;
    });
    if (chunk?.length === 0) return pull(controller);
    if (chunk) {
      exchange.receive(chunk);
      // The stream takes the buffer over, and the chunk may be a view of a shared one.
      return controller.enqueue(new Uint8Array(chunk));
    }
    await exchange.end();
    controller.close();
    controller.byobRequest?.respond(0);
  }

  async function cancel(reason: unknown): Promise<void> {
    await Promise.all([
      exchange.end(abortError("the answer was discarded")),
      (reader ?? response.body!).cancel(reason),
    ]);
  }
  return new ReadableStream({ type: "bytes", pull, cancel }, { highWaterMark: 0 });
}

/** Those of a response from the network cannot be changed, and those of a new one can. */
function withHeaders(headers: Headers, response: Response): Response {
  const { clone } = response;
  return Object.defineProperties(response, {
    headers: { value: headers, configurable: true },
    clone: { value: () => withHeaders(headers, clone()), configurable: true },
  });
}

/** A `fetch` that does what `send` does, and shows each LLM request to `exchanges`. */
export function interceptFetch(send: typeof fetch, exchanges: Exchanges): typeof fetch {
  async function exchanged(
    url: URL,
    input: RequestInfo | URL,
    init: RequestInit | undefined,
  ): Promise<Response> {
    const step = currentStep();
    const headers = new Headers(init?.headers ?? requestIn(input)?.headers);
    const signal = init?.signal ?? requestIn(input)?.signal;
    const body = bodyOf(input, init?.body, headers);
    const request = llmRequestOf(url, headers, body instanceof Promise ? await body : body);
    if (!request || signal?.aborted) return send(input, init);

    const exchange = exchanges.begin(request, step);
    // A signal may have any reason.
    const why = (error: unknown): unknown =>
      signal?.aborted && signal.reason?.name !== "TimeoutError" ? abortError("aborted") : error;
    const response = await (exchange.isSent ? send(input, init) : failing(exchange, url, signal)).catch(
      async (error: unknown) => {
        await exchange.end(why(error));
        throw error;
      },
    );
    exchange.respond(response);
    if (response.ok && response.body)
      return withHeaders(response.headers, responseLike(response, relayed(response, exchange, why)));
    await readRefusal(response, exchange);
    return response;
  }

  return function fetch(input, init = undefined) {
    const url = modelUrlIn(input, init);
    return url && exchanges.recorder.isOn ? exchanged(url, input, init) : send(input, init);
  };
}
