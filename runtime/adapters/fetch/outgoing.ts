import { isObject, type Loose, parseJson } from "../../shape.js";
import { type Api, apiAt, type Reading, readRequest } from "../../wire/apis.js";
import { CallIds } from "../../wire/call-ids.js";
import { isMarked } from "../../wire/history.js";
import type { Asked } from "../../wire/write.js";
import { type RequestTraits, traitsOf } from "./request.js";

/** What a request may have in place of its own. */
export interface Changes {
  url?: URL;
  headers?: Headers;
  body?: BodyInit;
}

/** The arguments of one call of `fetch`. That reads them once, so what the caller does to them later reaches no retry. */
export interface Arguments {
  input: RequestInfo | URL;
  init: RequestInit;
  url: URL;
  method: string;
  headers: Headers;
  /** Absent if it is inside a `Request`, and is not JSON. */
  body: BodyInit | undefined;
}

const OTHER_PORTABLE =
  /\/((?<!(chat|fim|agents)\/)completions|embeddings|moderations|messages\/count_tokens|responses\/input_tokens|images\/(generations|edits)|audio\/(speech|transcriptions|translations)|models\/[^/:]+:(embedContent|batchEmbedContents|countTokens))$/;

const requestIn = (input: unknown): Request | undefined =>
  isObject(input) && "clone" in input ? (input as Request) : undefined;

export function urlOf(input: RequestInfo | URL): URL {
  return new URL(requestIn(input)?.url ?? String(input), globalThis.location?.href);
}

function argumentsOf(input: RequestInfo | URL, url: URL, given: RequestInit | undefined): Arguments {
  const request = requestIn(input);
  const headers = new Headers(given?.headers ?? request?.headers);
  const init = { ...given, signal: given?.signal ?? request?.signal };
  if (init.headers) init.headers = Symbol.iterator in init.headers ? headers : { ...init.headers };
  const method = (init.method ?? request?.method ?? "GET").toUpperCase();
  return {
    input: input instanceof URL ? url : input,
    init,
    url,
    method,
    headers,
    body: init.body ?? undefined,
  };
}

/** One request of an SDK's, and what can be told from it. */
export class Outgoing {
  readonly traits: RequestTraits;
  readonly json: Loose | undefined;
  /** Absent unless it asks a model for an answer, in an API that we can read. */
  readonly api: Api | undefined;
  #reading: Reading | undefined;

  static async of(input: RequestInfo | URL, url: URL, init: RequestInit | undefined): Promise<Outgoing> {
    const given = argumentsOf(input, url, init);
    if (given.headers.get("content-type")?.includes("json"))
      given.body ??= await requestIn(input)?.clone().text();
    return new Outgoing(given);
  }

  constructor(readonly given: Arguments) {
    const { url, method, headers, body } = given;
    const json = typeof body === "string" ? parseJson(body) : undefined;
    this.json = isObject(json) ? json : undefined;
    this.traits = traitsOf(
      url,
      method,
      headers,
      body instanceof FormData ? { model: body.get("model") } : this.json,
    );
    this.api = method === "POST" && this.json ? apiAt(url.pathname, this.json) : undefined;
  }

  get request(): Request | undefined {
    return requestIn(this.given.input);
  }

  /** It leaves nothing behind, so any account may answer it. An upload or a batch would be lost at another. */
  get isPortable(): boolean {
    const { method, url } = this.given;
    return this.api !== undefined || (method === "POST" && OTHER_PORTABLE.test(url.pathname));
  }

  /** Its body is a stream, which cannot be read again. */
  get isOneShot(): boolean {
    const body: unknown = this.given.body;
    return isObject(body) && Boolean(body[Symbol.asyncIterator] ?? body.getReader ?? body.pipe);
  }

  get reading(): Reading {
    return (this.#reading ??= readRequest(this.api!, this.json!));
  }

  get asked(): Asked {
    const { asksForStream, streamsJson } = this.traits;
    const framing = streamsJson ? "array" : asksForStream ? "events" : "whole";
    return { writer: this.api!.answer, request: this.json!, framing };
  }

  /** Says who is to read its history, for `isFitId`. */
  get recipient(): string {
    return `${this.given.url.host} ${this.traits.address.model}`;
  }

  /** The body without what a fallback has left in the history, if one has. */
  bodyForItsVendor(): string | undefined {
    const { body } = this.given;
    if (!this.api || !isMarked(body)) return undefined;
    const json = JSON.parse(body as string);
    this.api.history.leaveOut(json, isMarked, new CallIds(this.recipient));
    const text = JSON.stringify(json);
    return text === JSON.stringify(this.json) ? undefined : text;
  }

  /** The arguments for one attempt. */
  with(changes?: Changes): [RequestInfo | URL, RequestInit] {
    const { input, init, url, method, headers, body } = this.given;
    if (!changes) return [this.request?.clone() ?? input, init];
    const changed = new Headers(changes.headers ?? headers);
    changed.delete("content-length");
    return [String(changes.url ?? url), { ...init, method, headers: changed, body: changes.body ?? body }];
  }
}
