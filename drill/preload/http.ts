// `node:http` and `node:https`, as axios, got and node-fetch use them. Nearly every request asks an agent for its socket.
import http, { type ClientRequest, type IncomingMessage, type RequestOptions } from "node:http";
import { AsyncResource } from "node:async_hooks";
import type { Socket } from "node:net";
import { abortError } from "../../runtime/run/abort.js";
import type { Loose } from "../../runtime/shape.js";
import { Cut } from "./cut.js";
import { type Exchange, LATENCY_MS } from "./exchange.js";
import type { Exchanges } from "./exchanges.js";
import { connectionReset, FailingSocket } from "./failing-socket.js";
import { setImmediate, setTimeout } from "./real-time.js";
import { llmRequestOf, mayAskModel } from "./request.js";
import { currentStep } from "./trail.js";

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
  const finish = AsyncResource.bind(() => {
    const body = chunks && Buffer.concat(chunks).toString();
    chunks = undefined;
    if (body !== undefined) use(body);
  });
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
  tap(response, "push", (chunk: Buffer | null) => (chunk ? exchange.receive(chunk) : void exchange.end()));
  tap(response, "destroy", (error) => void exchange.end(error ?? abortError("the answer was discarded")));
  if (exchange.isToBeCut) cutOff(response, exchange);
}

function observe(request: ClientRequest, exchange: Exchange): void {
  tap(request, "emit", (event, argument) => {
    if (event === "response") follow(argument, exchange);
    else if (event === "error") void exchange.end(argument);
  });
  tap(request, "destroy", () => void exchange.end(abortError("the request was destroyed")));
}

export function interceptHttp(exchanges: Exchanges): void {
  const agents = http.Agent.prototype as Loose;
  const { addRequest } = agents;
  agents.addRequest = function (request: ClientRequest, ...rest: [RequestOptions]): void {
    const send = (): void => addRequest.call(this, request, ...rest);
    const url = request.method === "POST" ? urlOf(request) : undefined;
    if (!url || !mayAskModel(request.method, url) || !exchanges.recorder.isOn) return send();

    const step = currentStep();
    // Only a drill has to see the body before the request may have a socket.
    const isHeld = exchanges.plan.faults.length > 0;
    withBody(request, (body) => {
      const asked = !request.destroyed && llmRequestOf(url, headersOf(request.getHeaders()), body);
      const exchange = asked && exchanges.begin(asked, step);
      if (exchange) observe(request, exchange);
      if (!isHeld) return;
      if (!exchange || exchange.isSent) return send();
      request.onSocket(new FailingSocket(exchange, request, rest[0]) as Socket);
    });
    if (!isHeld) send();
  };
}
