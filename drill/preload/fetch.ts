import { STATUS_CODES } from "node:http";
import { classify } from "../../runtime/classify/classify.js";
import { onAbort } from "../../runtime/run/abort.js";
import { isObject } from "../../runtime/shape.js";
import type { Exchange } from "./exchange.js";
import type { Exchanges } from "./exchanges.js";
import { brokenConnection, relayed } from "./relay.js";
import { llmRequestOf, mayAskModel } from "./request.js";
import { currentStep } from "./trail.js";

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

function failing(exchange: Exchange, url: URL, signal: AbortSignal | undefined): Promise<Response> {
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, reject);
    exchange.fail((reply) => {
      stopListening();
      if (!reply) return reject(brokenConnection("fetch failed"));
      const response = new Response(reply.body, { ...reply, statusText: STATUS_CODES[reply.status] });
      resolve(Object.defineProperty(response, "url", { value: url.href }));
    });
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
    // An iterator can be read only once.
    if (isObject(init?.headers) && "next" in init.headers)
      init = { ...init, headers: new Headers(init.headers) };
    const headers = new Headers(init?.headers ?? requestIn(input)?.headers);
    const signal = init?.signal ?? requestIn(input)?.signal;
    const body = bodyOf(input, init?.body, headers);
    const request = llmRequestOf(url, headers, body instanceof Promise ? await body : body);
    if (!request || signal?.aborted) return send(input, init);

    const exchange = exchanges.begin(request, step);
    exchange.untilEnd(onAbort(signal, (reason) => void exchange.cancel(reason)));
    try {
      return relayed(await (exchange.isSent ? send(input, init) : failing(exchange, url, signal)), exchange);
    } catch (error) {
      await exchange.end(classify(error).kind);
      throw error;
    }
  }

  // As a method, it keeps its name in the bundle.
  return {
    fetch(input: RequestInfo | URL, init: RequestInit | undefined = undefined): Promise<Response> {
      const url = modelUrlIn(input, init);
      return url && exchanges.recorder.isOn ? exchanged(url, input, init) : send(input, init);
    },
  }.fetch;
}
