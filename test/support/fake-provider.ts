// The one fake provider: an HTTP server on loopback that answers in the dialect of whichever API is asked.
import http from "node:http";
import http2 from "node:http2";
import type { AddressInfo, Socket } from "node:net";
import { text as readText } from "node:stream/consumers";
import { answerBody, answerChunks, type Chunk, encodeChunk, streamType, wantsStream } from "./dialects.js";

export interface Request {
  path: string;
  headers: http.IncomingHttpHeaders;
  text: string;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  json: any;
  at: number;
  /** Resolves when the connection has closed, with whether that was before the reply had ended. */
  wasCancelled: Promise<boolean>;
}

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  /** A successful answer with this text, streamed if the request asks for that. */
  says?: string;
  body?: unknown;
  /** Changes the chunks of a streamed answer. */
  chunks?: (whole: Chunk[]) => Chunk[];
  /** Replaces the first text with the second, in the answer as it goes over the wire. */
  edit?: [string | RegExp, string];
  /** The connection breaks before any reply. */
  drops?: boolean;
  delayMs?: number;
  gapMs?: number;
  /** What happens after the body. Default: a clean end. */
  ending?: "reset" | "hang";
}

export interface Provider {
  url: string;
  requests: Request[];
  close(): Promise<void>;
}

const MESSAGES: Record<number, string> = {
  401: "Incorrect API key provided.",
  429: "Rate limit reached.",
  503: "Service unavailable.",
};

export function answer(says = "hello", more: Reply = {}): Reply {
  return { says, ...more };
}

export function failure(
  status: number,
  {
    code,
    message = MESSAGES[status] ?? "It failed.",
    ...more
  }: Reply & { code?: string; message?: string } = {},
): Reply {
  return { status, body: { message, error: { message, code } }, ...more };
}

export const noAnswer: Reply = { delayMs: Infinity };

function pause(ms = 0): Promise<void> | undefined {
  return ms ? new Promise((resolve) => Number.isFinite(ms) && setTimeout(resolve, ms).unref()) : undefined;
}

async function send(request: Request, reply: Reply, response: http.ServerResponse): Promise<void> {
  await pause(reply.delayMs);
  if (reply.drops) return void response.destroy();
  const isStream = reply.says !== undefined && wantsStream(request);
  const body = reply.says === undefined ? reply.body : answerBody(request, reply.says);
  const whole = isStream ? answerChunks(request, reply.says!) : [];
  const parts = isStream
    ? (reply.chunks?.(whole) ?? whole).map((chunk) => encodeChunk(request, chunk))
    : [typeof body === "string" ? body : JSON.stringify(body ?? {})];
  response.writeHead(reply.status ?? 200, {
    "content-type": isStream ? streamType(request) : "application/json",
    "x-request-id": "req_fake",
    ...reply.headers,
  });
  for (const part of parts) {
    response.write(reply.edit && typeof part === "string" ? part.replace(...reply.edit) : part);
    await pause(reply.gapMs);
  }
  if (!reply.ending) response.end();
  // The pause lets what has been written arrive first.
  else if (reply.ending === "reset") setTimeout(() => response.destroy(new Error("reset")), 30);
}

/** `script` is a list of replies, whose last one repeats, or a function. Bedrock's client speaks HTTP/2. */
export async function startProvider(
  script: Reply[] | ((request: Request) => Reply),
  protocol: "http1" | "http2" = "http1",
): Promise<Provider> {
  const requests: Request[] = [];
  const sockets = new Set<Socket>();
  const handle = async (incoming: http.IncomingMessage, response: http.ServerResponse): Promise<void> => {
    const text = await readText(incoming).catch(() => undefined);
    if (text === undefined) return;
    const wasCancelled = new Promise<boolean>((resolve) =>
      response.on("close", () => resolve(!response.writableEnded)),
    );
    const request = {
      path: incoming.url!,
      headers: incoming.headers,
      text,
      json: text.startsWith("{") ? JSON.parse(text) : {},
      at: Date.now(),
      wasCancelled,
    };
    requests.push(request);
    await send(
      request,
      Array.isArray(script) ? script[Math.min(requests.length, script.length) - 1]! : script(request),
      response,
    );
  };
  const server = protocol === "http2" ? http2.createServer(handle as never) : http.createServer(handle);
  server.on("connection", (socket: Socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  await new Promise<void>((resolve) => server.listen({ host: "127.0.0.1", port: 0, backlog: 2048 }, resolve));
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        for (const socket of sockets) socket.destroy();
      }),
  };
}
