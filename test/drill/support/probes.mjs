// Makes LLM requests in many ways, and prints as JSON all that an app could notice about each.
/* global AbortController, AbortSignal, Blob, Buffer, Request, Response */
import { createHash } from "node:crypto";
import { once } from "node:events";
import http, { request as namedRequest } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { gzipSync } from "node:zlib";

const { SERVER_URL } = process.env;
const CHAT = "v1/chat/completions";
const BODY = JSON.stringify({ model: "m", messages: [{ role: "user", content: "Grüße 👋" }] });
const STREAM_BODY = BODY.replace("{", '{"stream":true,');
const BYTES = Buffer.from(Array.from({ length: 100_000 }, (_, index) => index * 3));
const headers = { "Content-Type": "application/json", Authorization: "Bearer fake", "X-Odd-Case": "x" };

const at = (reply, path = CHAT) => `${SERVER_URL}/${reply}/${path}`;
const control = async (name) => (await fetch(`${SERVER_URL}/control/${name}`)).json();
const digest = (bytes) => createHash("sha256").update(Buffer.from(bytes)).digest("hex");
const failure = (error) => ({
  class: error.constructor.name,
  name: error.name,
  message: error.message,
  code: error.code,
  cause: error.cause?.code,
});
const failureOf = (promise) => promise.then(() => "no error", failure);

const post = (url, init) => fetch(url, { method: "POST", headers, body: BODY, ...init });

async function fieldsOf(pending) {
  const response = await pending;
  const { status, statusText, ok, url, redirected, type, bodyUsed } = response;
  const copy = response.clone();
  return {
    ...{ status, statusText, ok, url, redirected, type, bodyUsed },
    isResponse: response instanceof Response,
    hasBody: response.body !== null,
    headers: [...response.headers],
    changingHeaders: await failureOf((async () => response.headers.set("a", "b"))()),
    bytes: digest(await response.arrayBuffer()),
    copy: [copy.url, digest(await copy.arrayBuffer())],
    secondRead: await failureOf(response.text()),
  };
}

async function openStream(init) {
  const reader = (await post(at("stream"), { body: STREAM_BODY, ...init })).body.getReader();
  const read = async () => Buffer.from((await reader.read()).value ?? "the end").toString();
  return { reader, read, first: await read() };
}

function send(url, { parts = [BODY], ...options } = {}) {
  const request = http.request(url, { method: "POST", headers, ...options });
  for (const part of parts.slice(0, -1)) request.write(part);
  return request.end(parts.at(-1));
}

async function messageOf(request) {
  const [response] = await once(request, "response");
  const bytes = digest(await buffer(response));
  const { statusCode, statusMessage, httpVersion, rawHeaders, complete } = response;
  const classes = [request instanceof http.ClientRequest, response instanceof http.IncomingMessage];
  return { statusCode, statusMessage, httpVersion, rawHeaders, complete, classes, bytes };
}

async function openHttpStream() {
  const request = send(at("stream"), { parts: [STREAM_BODY] });
  const [response] = await once(request, "response");
  const chunks = response[Symbol.asyncIterator]();
  const read = async () => String((await chunks.next()).value ?? "the end");
  return { response, read, first: await read() };
}

/** The server sends a chunk only once the last has been read, so a stream that is held back never ends. */
async function chunkByChunk({ read, first }) {
  const chunks = [first];
  for (const step of ["more", "more", "end"]) chunks.push(await control(step).then(read));
  return [...chunks, await read()];
}

async function brokenOff({ read }) {
  const failed = failureOf(read());
  await control("break");
  return failed;
}

/** Aborts a request once the server has it. */
async function whileWaiting(begin) {
  const controller = new AbortController();
  await control("expect");
  const failed = failureOf(begin(controller.signal));
  await control("arrived");
  controller.abort();
  return [await failed, await control("closed")];
}

const PROBES = {
  "fetch: JSON": () => fieldsOf(post(at("json"))),
  "fetch: gzip": () => fieldsOf(post(at("gzip"))),
  "fetch: a binary answer": () => fieldsOf(post(at("binary", "v1/audio/speech"))),
  "fetch: a binary request": () => fieldsOf(post(at("json", "v1/audio/transcriptions"), { body: BYTES })),
  "fetch: a refusal": () => fieldsOf(post(at("refused"))),
  "fetch: no content": () => fieldsOf(post(at("empty"))),
  "fetch: a redirect": () => fieldsOf(post(at("moved"))),
  "fetch: a Request": () => fieldsOf(fetch(new Request(at("json"), { method: "POST", headers, body: BODY }))),
  "fetch: a stream as the body": () =>
    fieldsOf(post(new URL(at("json")), { body: new Blob([BODY]).stream(), duplex: "half" })),
  "fetch: a body that is not JSON": () => fieldsOf(post(at("json"), { body: "{" })),
  "fetch: chunk by chunk": async () => chunkByChunk(await openStream()),
  "fetch: a reader with its own buffer": async () => {
    const reader = (await post(at("stream"), { body: STREAM_BODY })).body.getReader({ mode: "byob" });
    const { value } = await reader.read(new Uint8Array(5));
    await reader.cancel();
    return [...value];
  },
  "fetch: an abort before it is sent": () => failureOf(post(at("json"), { signal: AbortSignal.abort() })),
  "fetch: an abort while it waits": () => whileWaiting((signal) => post(at("silent"), { signal })),
  "fetch: an abort in a stream": async () => {
    const [controller, reason] = [new AbortController(), new Error("Enough")];
    const { read } = await openStream({ signal: controller.signal });
    controller.abort(reason);
    return [await read().catch((error) => [error === reason, failure(error)]), await control("closed")];
  },
  "fetch: a cancelled stream": async () => {
    await (await openStream()).reader.cancel();
    return control("closed");
  },
  "fetch: an abort while nobody reads": async () => {
    const controller = new AbortController();
    const { reader } = await openStream({ signal: controller.signal });
    controller.abort();
    return failureOf(reader.closed);
  },
  "fetch: an abort in a refusal that is slow to come": async () => {
    const controller = new AbortController();
    const { status } = await post(at("stalled"), { signal: controller.signal });
    await sleep(300);
    controller.abort();
    return [status, await control("closed")];
  },
  "fetch: headers that can be read once": () =>
    fieldsOf(post(at("json"), { headers: new Map(Object.entries(headers)).entries() })),
  "fetch: its name": async () => [fetch.name, fetch.length],
  "a promise, as a snapshot shows it": async () => inspect(Promise.resolve().then(() => {})),
  "fetch: a dropped connection": () => failureOf(post(at("dropped"))),
  "fetch: a stream that breaks off": async () => brokenOff(await openStream()),
  "fetch: a wrong argument": () => failureOf(post(at("json"), { headers: { "no spaces": "x" } })),

  "http: JSON": () => messageOf(send(at("json"))),
  "http: gzip both ways": () =>
    messageOf(send(at("gzip"), { parts: [gzipSync(BODY)], headers: { "Content-Encoding": "gzip" } })),
  "http: binary both ways": () => messageOf(send(at("binary", "v1/audio/speech"), { parts: [BYTES] })),
  "http: a body in parts": () =>
    messageOf(send(at("json"), { parts: [BODY.slice(0, 9), Buffer.from(BODY.slice(9)), undefined] })),
  "http: a refusal": () => messageOf(send(at("refused"))),
  "http: a named import, with options alone": () => {
    const { hostname, port, pathname: path } = new URL(at("json"));
    return messageOf(
      namedRequest({ hostname, port, path, method: "POST" }).setHeader("X-Late", "z").end(BODY),
    );
  },
  "http: a response that is read late": async () => {
    const [response] = await once(send(at("json")), "response");
    await control("closed");
    return digest(await buffer(response));
  },
  "http: a kept connection, and the order of events": async () => {
    const [agent, events] = [new http.Agent({ keepAlive: true }), []];
    for (const round of [1, 2]) {
      const request = send(at("json"), { agent });
      for (const name of ["socket", "finish", "response", "close"]) request.on(name, () => events.push(name));
      await Promise.all([messageOf(request), once(request, "close")]);
      events.push(`${round}: ${request.reusedSocket}`);
    }
    return events;
  },
  "http: chunk by chunk": async () => chunkByChunk(await openHttpStream()),
  "http: an abort before it is sent": () =>
    failureOf(messageOf(send(at("json"), { signal: AbortSignal.abort() }))),
  "http: an abort while it waits": () => whileWaiting((signal) => messageOf(send(at("silent"), { signal }))),
  "http: a cancelled stream": async () => {
    (await openHttpStream()).response.destroy();
    return control("closed");
  },
  "http: a dropped connection": () => failureOf(messageOf(send(at("dropped")))),
  "http: a stream that breaks off": async () => brokenOff(await openHttpStream()),

  "another request, by fetch": () => fieldsOf(post(at("json", "orders"), { body: '{"item":1}' })),
  "another request, by http": () => messageOf(send(at("json", "orders"), { parts: ['{"item":1}'] })),
};

const seen = {};
for (const [name, probe] of Object.entries(PROBES)) {
  const stuck = sleep(30_000, { broke: "It never ended" }, { ref: false });
  seen[name] = await Promise.race([probe().catch((error) => ({ broke: error.stack })), stuck]);
}
process.stdout.write(JSON.stringify(seen), () => process.exit());
