import { headerOf } from "../classify/evidence.js";
import type { Loose } from "../shape.js";

export const KEY_HEADERS: readonly string[] = ["authorization", "x-api-key", "api-key", "x-goog-api-key"];

/** Where a request goes, and as whom. A client, a URL and a request each show some of it. */
export interface Address {
  host?: string;
  /** The path that comes before the API's own, as a gateway has. */
  base?: string;
  key?: string;
  model?: string;
  /** The vendor whose SDK sends it. */
  sdk?: string;
  /** A further part of the target's name. */
  label?: string;
  /** Its name in shared health v1, which differs from route to route. Absent if it means nothing to other processes. */
  storedName?: string;
}

/** Marks a `fetch` that `protectedFetch` has made. */
export const PROTECTED: unique symbol = Symbol.for("llm-recourse.protected");

const RESOURCE =
  /\/(chat|completions|responses|messages|embeddings|models?|deployments|interactions|audio|images)(\/.*)?$/;
/** Some SDKs have these in their base URL, and others add them to it. */
const API_ROOT = /(\/(v\d\w*|api|openai))*\/?$/;
const MODEL_IN_PATH = /\/(?:models?|deployments)\/([^/:]+)/;

/** Forty bits of two FNV-1a hashes: enough to tell keys apart, and far too few to rebuild one. */
export function fingerprint(text: string): string {
  const hash = (seed: number): string => {
    for (const character of text) seed = Math.imul(seed ^ character.codePointAt(0)!, 0x01000193);
    return (seed >>> 12).toString(16).padStart(5, "0");
  };
  return hash(0x811c9dc5) + hash(0x9e3779b9);
}

/** A client's base URL and the URL of its request to a model give the same host and base. */
export function addressAt({ host, pathname, searchParams }: URL): Address {
  const model = MODEL_IN_PATH.exec(pathname)?.[1];
  return {
    host,
    base: pathname.replace(RESOURCE, "").replace(API_ROOT, ""),
    model,
    key: searchParams.get("key") ?? undefined,
  };
}

export function keyIn(headers: Loose | undefined): string | undefined {
  const key = KEY_HEADERS.map((name) => headerOf(headers, name)).find(Boolean);
  // An AWS signature is new for each request; the access key in it is not.
  return key && (/Credential=(\w+)/.exec(key)?.[1] ?? key);
}

/** Without a key on show, two addresses may differ in what cannot be seen. */
export function isSameTarget(one: Address, other: Address): boolean {
  const bare = (key: string | undefined): string | undefined => key?.replace(/^Bearer /i, "");
  const isSamePlace = one.host === other.host && one.base === other.base && one.model === other.model;
  return isSamePlace && one.key !== undefined && bare(one.key) === bare(other.key);
}

/** An AI SDK model's URL is not part of its interface, but the official providers keep it in `config`. */
export function baseUrlOf({ config }: Loose): unknown {
  try {
    return config?.baseURL ?? config?.baseUrl?.() ?? config?.url?.({ path: "", modelId: "" });
  } catch {
    return undefined;
  }
}

export function modelAddress(model: Loose, headers: Loose | undefined): Address {
  const [url, sdk] = [String(baseUrlOf(model)), String(model.provider).split(".")[0]];
  const place = URL.canParse(url) ? addressAt(new URL(url)) : { host: sdk };
  return { ...place, key: keyIn(headers), model: model.modelId, sdk };
}

/** A run round a protected client is kept apart from that client's own runs, which would wait for its place. */
export function apartIfProtected(address: Address, client: Loose): Address {
  const { config, clientConfig, clientOptions, httpOptions, _options } = client;
  const holders = [config, clientConfig, clientOptions, httpOptions, _options];
  return holders.some((holder) => holder?.fetch?.[PROTECTED])
    ? { ...address, base: `${address.base} above` }
    : address;
}

/** What shared health v1 calls an adapter's target. */
export function storedNameOf(provider: string, model: string | undefined, key: string | undefined): string {
  return [provider, model, key && `#${fingerprint(key)}`].filter(Boolean).join(" ");
}
