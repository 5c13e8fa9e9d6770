import { headerOf } from "../classify/evidence.js";
import type { SteadyClock } from "../clock.js";
import { ignore, parseJson } from "../shape.js";
import { settle } from "./settle.js";

/** An error's body is not waited for beyond these. Some quote the whole request, and so are large. */
const MAX_ERROR_BYTES = 4 * 2 ** 20;
const ERROR_BODY_MS = 2000;
/** So much of it is enough to classify it. */
const MAX_ERROR_TEXT = 65_536;
/** A larger answer is handed over unexamined. */
const MAX_JSON_BYTES = 32 * 2 ** 20;

type Bytes = Uint8Array<ArrayBuffer>;

// Some releases of Node's fetch cancel a response's body when its copy is collected.
const copies = new WeakMap<Response, Response>();
const wholeResponses = new WeakSet<Response>();

/** Whether all of the body has arrived, so that it no longer holds a connection. */
export function isWhole(response: Response): boolean {
  return wholeResponses.has(response);
}

function copyOf(response: Response): Response | undefined {
  // node-fetch's copy stalls once its unread twin has buffered a few kilobytes.
  if (response.bodyUsed || !response.body?.getReader) return undefined;
  const copy = response.clone();
  copies.set(response, copy);
  return copy;
}

/** The constructor takes none of these, or refuses a status text that is not Latin-1. */
function withOriginOf(original: Response, response: Response): Response {
  const { statusText, url, redirected, type } = original;
  const clone = (): Response => withOriginOf(original, Response.prototype.clone.call(response));
  for (const [name, value] of Object.entries({ statusText, url, redirected, type, clone }))
    Object.defineProperty(response, name, { value, configurable: true });
  return response;
}

/** A response like `original`, with another body. */
export function responseLike(original: Response, body: Blob | ReadableStream | null): Response {
  return withOriginOf(original, new Response(body, { status: original.status, headers: original.headers }));
}

/** A response like `original` whose headers can be changed. Those of node-fetch's, which has no web stream, already can. */
export function withOwnHeaders(original: Response): Response {
  return original.body && !original.body.getReader ? original : responseLike(original, original.body);
}

/** Says whether the body ended within `maxBytes`. What came is put into `chunks`, even if the read fails. */
async function readUpTo(
  maxBytes: number,
  reader: ReadableStreamDefaultReader<Bytes>,
  chunks: Bytes[],
): Promise<boolean> {
  for (let bytes = 0; bytes <= maxBytes;) {
    const { done, value } = await reader.read();
    if (done) return true;
    chunks.push(value);
    bytes += value.length;
  }
  return false;
}

export function isJson({ headers }: Response): boolean {
  return /(\/|(?<!stream)\+)json(?![\w-])/.test(headerOf(headers, "content-type") ?? "");
}

/** A body that claims to be JSON and is not. */
export const NOT_JSON: unique symbol = Symbol();

/** Some servers give a JSON type to server-sent events. */
function startsWithEvent([first]: Bytes[]): boolean {
  return /^\s*(data|event|id|retry)?:/.test(new TextDecoder().decode(first?.subarray(0, 16)));
}

/**
 * The body of a JSON response, read from a copy, or "" if it has none. Any other, and one that is too large, is
 * left to stream.
 */
export async function readJson(response: Response): Promise<unknown> {
  const reader = isJson(response) && copyOf(response)?.body?.getReader();
  if (!reader) return undefined;
  const chunks: Bytes[] = [];
  await readUpTo(0, reader, chunks);
  if (startsWithEvent(chunks) || !(await readUpTo(MAX_JSON_BYTES, reader, chunks)))
    return void reader.cancel().catch(ignore);
  wholeResponses.add(response);
  // A `Blob` would be slower.
  const decoder = new TextDecoder();
  const text = chunks.reduce((read, chunk) => read + decoder.decode(chunk, { stream: true }), "").trim();
  const json = text && parseJson(text);
  if (json !== undefined) return json;
  // Servers give this type to JSON lines too.
  return parseJson(text.split("\n", 1)[0]!) === undefined ? NOT_JSON : undefined;
}

/**
 * Reads a failing response's body from a copy. If that stalls or has no end, the request is cancelled, and a
 * response with the part that came stands in for it.
 */
export async function readErrorBody(
  response: Response,
  clock: SteadyClock,
): Promise<{ response: Response; text?: string }> {
  const reader = copyOf(response)?.body?.getReader();
  if (!reader) return { response };
  const chunks: Bytes[] = [];
  const readToEnd = (): Promise<boolean> => readUpTo(MAX_ERROR_BYTES, reader, chunks);
  const read = await settle(readToEnd, { clock, limitMs: ERROR_BODY_MS, signal: undefined });
  const body = new Blob(chunks);
  const isCutOff = read.ending === "timeout" || (read.ending === "returned" && !read.value);
  if (isCutOff) Promise.all([reader.cancel(), response.body?.cancel()]).catch(ignore);

  const kept = isCutOff ? responseLike(response, body) : response;
  wholeResponses.add(kept);
  return { response: kept, text: await body.slice(0, MAX_ERROR_TEXT).text() };
}
