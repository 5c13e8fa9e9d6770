// `node:http` and `node:https`, as axios, got and node-fetch use them. Nearly every request asks an agent for its socket.
import http, { type ClientRequest, type IncomingMessage, type RequestOptions } from "node:http";
import type { Socket } from "node:net";
import { classify } from "../../runtime/classify/classify.js";
import type { Loose } from "../../runtime/shape.js";
import { Cut } from "./cut.js";
import { type Exchange, LATENCY_MS } from "./exchange.js";
import type { Exchanges } from "./exchanges.js";
import { connectionReset, FailingSocket } from "./failing-socket.js";
import { setImmediate, setTimeout } from "./real-time.js";
import { llmRequestOf, mayAskModel } from "./request.js";
import { after, currentStep, type Step } from "./trail.js";

function urlOf(request: ClientRequest): URL | undefined {
  // The path is a whole URL when the request goes through a proxy.
  const base = `${request.protocol}//${String(request.getHeader("host") ?? request.host)}`;
  return URL.canParse(request.path, base) ? new URL(request.path, base) : undefined;
}

function headersOf(given: http.OutgoingHttpHeaders): Headers {
  return new Headers(Object.entries(given).map(([name, value]): [string, string] => [name, String(value)]));
}

/** Lets `see` have the arguments of each call of an object's method first. A listener would change what Node does. */
function tap(object: Loose, method: string, see: (...args: never[]) => void): void {
  const original = object[method];
  object[method] = function (...args: never[]): unknown {
    see(...args);
    return original.apply(this, args);
  };
}

/** Calls `use` with the body, once it is whole. One that is streamed is not waited for, since it waits for a socket. */
function withBody(request: ClientRequest, use: (body: string) => void): void {
  let chunks: Uint8Array[] | undefined = [];
  const keep = (chunk: unknown): void => {
    if (typeof chunk === "string" || ArrayBuffer.isView(chunk)) chunks?.push(Buffer.from(chunk as string));
  };
  const finish = (): void => {
    const body = chunks && Buffer.concat(chunks).toString();
    chunks = undefined;
    if (body !== undefined) use(body);
  };
  tap(request, "write", keep);
  tap(request, "end", (chunk) => {
    keep(chunk);
    finish();
  });
  setImmediate(finish);
}

function cutOff(response: IncomingMessage, exchange: Exchange): void {
  const { push } = response;
  let cut: Cut | undefined = new Cut();
  response.push = (chunk: Buffer | null) => {
    const part = cut?.take(chunk ?? undefined);
    if (!part) return true;
    cut = undefined;
    exchange.hit();
    setTimeout(() => {
      // The parser may have seen the real end.
      response.complete = false;
      response.destroy(connectionReset("aborted"));
    }, LATENCY_MS);
    return push.call(response, part);
  };
}

function follow(response: IncomingMessage, exchange: Exchange): void {
  const { statusCode: status = 0, headers } = response;
  exchange.respond({ status, headers: headersOf(headers), encoding: headers["content-encoding"] });
  tap(response, "push", (chunk: Buffer | null) => void (chunk ? exchange.receive(chunk) : exchange.end()));
  tap(
    response,
    "destroy",
    (error) =>
      void (error && classify(error).kind === "network" ? exchange.end("network") : exchange.cancel(error)),
  );
  if (exchange.isToBeCut) cutOff(response, exchange);
}

function observe(request: ClientRequest, exchange: Exchange, step: Step | undefined): void {
  const { emit } = request;
  let isIdle = false;
  // A kept connection has the trail of whoever used it last, and a listener may follow a redirect.
  request.emit = (event: string, ...args: unknown[]) => after(step, () => emit.call(request, event, ...args));
  tap(request, "emit", (event, argument) => {
    if (event === "response") follow(argument, exchange);
    else if (event === "error") void exchange.end(classify(argument).kind);
    // A listener may give the request up, and need not say why.
    else if (event === "timeout") isIdle = true;
  });
  tap(request, "destroy", (error) => void (isIdle ? exchange.end("timeout") : exchange.cancel(error)));
}

/** `send` lets the request have its socket. */
function intercept(
  request: ClientRequest,
  options: RequestOptions,
  send: () => void,
  exchanges: Exchanges,
): void {
  const url = request.method === "POST" ? urlOf(request) : undefined;
  if (!url || !mayAskModel(request.method, url) || !exchanges.recorder.isOn) return send();

  const step = currentStep();
  withBody(request, (body) => {
    const asked = !request.destroyed && llmRequestOf(url, headersOf(request.getHeaders()), body);
    const exchange = asked && exchanges.begin(asked, step);
    if (exchange) observe(request, exchange, step);
    if (!exchanges.isDrill) return;
    if (!exchange || exchange.isSent) return send();
    request.onSocket(new FailingSocket(exchange, request, options) as Socket);
  });
  // Only a drill has to see the body first.
  if (!exchanges.isDrill) send();
}

export function interceptHttp(exchanges: Exchanges): void {
  const hooked = new WeakSet<object>();
  const seen = new WeakSet<ClientRequest>();

  function hook(agent: Loose): void {
    const { addRequest } = agent;
    function value(this: unknown, request: ClientRequest, options: RequestOptions, ...rest: unknown[]): void {
      const send = (): void => addRequest.call(this, request, options, ...rest);
      // One agent may hand the request on to another.
      if (seen.has(request)) return send();
      seen.add(request);
      intercept(request, options, send, exchanges);
    }
    Reflect.defineProperty(agent, "addRequest", { value, writable: true, configurable: true });
    hooked.add(agent);
  }

  // A proxy's agent need not descend from Node's, so each is taken as a request is given it.
  Object.defineProperty(http.ClientRequest.prototype, "agent", {
    configurable: true,
    set(value: Loose | undefined) {
      Object.defineProperty(this, "agent", { value, writable: true, configurable: true, enumerable: true });
      if (value?.addRequest && !hooked.has(value)) hook(value);
    },
  });
}
