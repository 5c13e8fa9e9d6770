import { type ClientRequest, type RequestOptions, STATUS_CODES } from "node:http";
import { Socket } from "node:net";
import type { Loose } from "../../runtime/shape.js";
import type { Refusal } from "../../runtime/wire/errors.js";
import type { Exchange } from "./exchange.js";

export function connectionReset(message: string): Error {
  return Object.assign(new Error(message), { code: "ECONNRESET" });
}

function onTheWire({ status, headers, body }: Refusal): string {
  const fields = { ...headers, "content-length": Buffer.byteLength(body), connection: "close" };
  const lines = Object.entries(fields).map(([name, value]) => `${name}: ${value}`);
  return [`HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ""}`, ...lines, "", body].join("\r\n");
}

/** A connection that leads nowhere. It drops what is written, and gives the fault to Node's own parser. */
export class FailingSocket extends Socket {
  constructor(exchange: Exchange, request: ClientRequest, { timeout }: RequestOptions) {
    super();
    // An agent would have set this, from the request's options or its own.
    const idleMs = timeout ?? (request as Loose).agent?.options?.timeout;
    if (idleMs) this.setTimeout(idleMs);
    exchange.fail((reply) => {
      if (!reply) return void this.destroy(connectionReset("read ECONNRESET"));
      this.push(onTheWire(reply));
      this.push(null);
    });
  }

  /** A real one is closed once its last response has been read, which is what ends the request. */
  override destroySoon(): void {
    this.destroy();
  }

  override _read(): void {}

  override _write(_chunk: unknown, _encoding: string, done: () => void): void {
    done();
  }

  override _writev(_chunks: unknown[], done: () => void): void {
    done();
  }
}
