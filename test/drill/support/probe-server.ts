// The other end of probes.mjs. It notes each request as it came, and replies as the path's first part says.
import { once } from "node:events";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";

const ANSWER = JSON.stringify({
  object: "chat.completion",
  choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content: "Grüße 👋" } }],
});
const JSON_TYPE = { "Content-Type": "application/json" };
const STREAM_TYPE = { "Content-Type": "text/event-stream" };
const event = (content) => `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content } }] })}\n\n`;

export async function startProbeServer() {
  const [requests, latest] = [[], {}];

  /** What a probe can ask about the request that came last, or have done to it. */
  const controls = {
    arrived: () => latest.next.promise,
    closed: () => latest.closed,
    more: () => void latest.response.write(event("more")),
    end: () => void latest.response.end("data: [DONE]\n\n"),
    break: () => void latest.response.destroy(),
  };
  const expectNext = () => {
    const next = (latest.next = {});
    next.promise = new Promise((resolve) => (next.resolve = resolve));
  };

  const replies = {
    json: (response) =>
      response
        .writeHead(200, "Fine", { ...JSON_TYPE, "Set-Cookie": ["a=1", "b=2"], "X-Odd-Case": "y" })
        .end(ANSWER),
    gzip: (response) =>
      response.writeHead(200, { ...JSON_TYPE, "Content-Encoding": "gzip" }).end(gzipSync(ANSWER)),
    binary: (response) =>
      response
        .writeHead(200, { "Content-Type": "audio/mpeg" })
        .end(Buffer.from(Array.from({ length: 300_000 }, (_, index) => index * 7))),
    refused: (response) =>
      response.writeHead(429, { ...JSON_TYPE, "Retry-After": "7" }).end('{"error":{"message":"Slow down"}}'),
    empty: (response) => response.writeHead(204).end(),
    moved: (response) => response.writeHead(307, { Location: "/json/v1/chat/completions" }).end(),
    stream: (response) => response.writeHead(200, STREAM_TYPE).write(event("first")),
    stalled: (response) => response.writeHead(503, JSON_TYPE).write("{"),
    silent: () => {},
    dropped: (response) => response.destroy(),
  };

  const server = http.createServer(async (request, response) => {
    response.sendDate = false;
    const [, first, second] = request.url.split("/");
    if (first === "control") {
      if (second === "expect") expectNext();
      return response.end(JSON.stringify((await controls[second]?.()) ?? null));
    }
    const closed = once(response, "close").then(() => (response.writableEnded ? "ended" : "cancelled"));
    const body = (await buffer(request)).toString("latin1");
    requests.push({ method: request.method, url: request.url, headers: request.rawHeaders, body });
    Object.assign(latest, { response, closed });
    latest.next?.resolve();
    replies[first](response);
  });
  // Or a connection might be closed just as a probe takes it up again.
  server.keepAliveTimeout = 600_000;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** The requests since the last call. */
    take: () => requests.splice(0),
    close: () => (server.close(), server.closeAllConnections()),
  };
}
